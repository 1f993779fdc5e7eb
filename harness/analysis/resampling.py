"""What is resampled: whole families where there are enough, since their instances are alike."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from harness.analysis.grid import Floats, Grid, Ints

ENOUGH_FAMILIES = 10
RESAMPLES = 1000
FLIPS = 8192
CONFIDENCE = 0.95


def generator() -> np.random.Generator:
    """Always the same numbers, so that a report is repeatable."""
    return np.random.default_rng(0)


@dataclass(frozen=True)
class Units:
    """Runs of consecutive instances that count as one independent observation."""

    kind: str
    starts: Ints
    sizes: Ints

    @classmethod
    def of(cls, grid: Grid) -> Self:
        _, starts, sizes = np.unique(grid.families, return_index=True, return_counts=True)
        if len(np.unique(grid.families[grid.counted])) >= ENOUGH_FAMILIES:
            return cls("families", starts, sizes)
        return cls.single(grid)

    @classmethod
    def single(cls, grid: Grid) -> Self:
        count = len(grid.instances)
        return cls("instances", np.arange(count), np.ones(count, np.intp))

    def __len__(self) -> int:
        return len(self.starts)

    def totals(self, values: NDArray[Any]) -> NDArray[Any]:
        """Sums the last axis, of instances, within each unit."""
        if len(self) == values.shape[-1]:
            return values
        return np.add.reduceat(values, self.starts, axis=-1)

    def bootstrap(self) -> NDArray[np.float32]:
        """How often each resample draws each unit."""
        random, count = generator(), len(self)
        draws = (random.integers(count, size=count) for _ in range(RESAMPLES))
        return np.array([np.bincount(drawn, minlength=count) for drawn in draws], np.float32)

    def subsets(self, size: int, count: int) -> NDArray[np.float32]:
        """Which units each of `count` samples takes, without replacement."""
        return (self.shuffles(count) < size).astype(np.float32)

    def shuffles(self, count: int) -> NDArray[np.int32]:
        """Each unit's place in each of `count` random orders."""
        places = np.tile(np.arange(len(self), dtype=np.int32), (count, 1))
        return generator().permuted(places, axis=1, out=places)


def sign_flips(units: int) -> Iterator[Floats]:
    """Blocks of rows of ±1: every such row if they are few enough, else a random draw."""
    if 2**units <= FLIPS:
        yield (np.arange(2**units)[:, None] >> np.arange(units) & 1) * 2.0 - 1
        return
    random, block = generator(), 64
    yield np.ones((1, units))  # what was observed, without which a p-value could be 0
    for _ in range(FLIPS // block):
        bits = np.unpackbits(random.integers(256, size=(block, units // 8 + 1), dtype=np.uint8), 1)
        yield (bits[:, :units].view(np.int8) * 2 - 1).astype(float)


def interval(resampled: Floats) -> Floats:
    """The low and high ends of the percentile interval of each column."""
    return np.quantile(resampled, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2], axis=0)
