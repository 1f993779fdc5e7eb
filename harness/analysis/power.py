"""The chance that the test of `prediction` finds an effect of the paper's size, if it is there.

Across the paper's four pairs, a p that is higher by 0.01 comes with a gain that is higher by 1% of
what the better member solves. That is planted in a world made from the single runs at hand.
"""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Self

import numpy as np

from harness.analysis.complementarity import standard_ranks
from harness.analysis.grid import Flags, Floats, Grid, Ints
from harness.analysis.prediction import mantel
from harness.analysis.resampling import generator
from harness.analysis.significance import ALPHA

WANTED = 0.8
FEWEST, MOST = 4, 6  # entrants: with fewer no p-value is below ALPHA, and the study has six
ASSUMED_LUCK = 0.5
STUDIES, BLOCKS, POOL = 400, 6, 4000
SEEDS = (1, 2, 3, 5, 10, 20)
INSTANCES = (30, 50, 70, 100, 150, 200, 300, 500, 700, 1000, 1500, 2000, 3000, 5000, 10_000)


@dataclass(frozen=True, eq=False)
class World:
    """`chances` are those of a run, by entrant and instance."""

    chances: Floats
    measured: bool = True  # or else the part that luck plays is assumed
    effect: float = 1.0

    @classmethod
    def of(cls, grid: Grid) -> Self:
        """Each observed outcome is drawn towards what the entrant's strength and the instance's
        ease alone would give, until two seeds disagree as often as they were seen to."""
        solved = grid.solved[:, :, grid.solved.any(axis=(0, 1))]
        seen = grid.seed_mean(solved)
        powers = seen.mean(axis=0) ** np.geomspace(1 / 32, 32, 101)[:, None]
        usual = powers[np.abs(powers.sum(axis=1) - seen.sum(axis=1)[:, None]).argmin(axis=1)]
        seeds = grid.own.sum(axis=1)[:, None]
        if not (replicated := grid.replicated).any():
            return cls(seen + ASSUMED_LUCK * (usual - seen), measured=False)
        spread = (seen * (1 - seen) * seeds / np.maximum(seeds - 1, 1))[replicated].sum()
        worlds = (seen + luck * (usual - seen) for luck in np.linspace(0, 1, 51))
        return cls(min(worlds, key=lambda x: abs((x * (1 - x))[replicated].sum() - spread)))

    @cached_property
    def mixes(self) -> Floats:
        """By pair and instance: its better member's chances, with the planted gain or loss on the
        instances where the members differ."""
        a, b = np.triu_indices(len(self.chances), 1)
        sizes = self.chances.sum(axis=1)
        better = self.chances[np.where(sizes[a] >= sizes[b], a, b)]
        worse = self.chances[a] + self.chances[b] - better
        solved, won = np.maximum(sizes[a], sizes[b]), worse * (1 - better)
        p = won.sum(axis=1) / solved.clip(min=1)
        gain = self.effect * (p - p.mean()) * solved
        places = np.where(gain[:, None] > 0, won, better * (1 - worse))
        moved = (gain / places.sum(axis=1).clip(min=1e-9)).clip(-1, 1)
        return np.asarray(better + moved[:, None] * places)

    def draw(self, instances: Ints, random: np.random.Generator) -> tuple[Flags, Flags]:
        """One run of each entrant, and one of each pair, on these instances."""
        alone, mixed = (random.random(x.shape) < x for x in self._chances(instances))
        return alone, mixed

    def _chances(self, instances: Ints) -> tuple[Floats, Floats]:
        return self.chances[:, instances], self.mixes[:, instances]

    @cached_property
    def _noise(self) -> tuple[Floats, Floats, Floats]:
        """What one instance adds to each count that the test reads: the mean; normal draws of how
        instances differ, by study and block; and of how runs do, by seed too."""
        random, (a, b) = generator(), np.triu_indices(len(self.chances), 1)

        def counts(alone: np.ndarray, mixed: np.ndarray) -> Floats:
            return np.vstack([alone, alone[a] * alone[b], mixed]).astype(float)

        def normal(values: Floats, *shape: int) -> Floats:
            variances, axes = np.linalg.eigh(np.cov(values, bias=True))
            scaled = np.sqrt(variances.clip(min=0)) * axes
            return np.asarray(random.standard_normal((*shape, len(values))) @ scaled.T)

        expected = counts(self.chances, self.mixes)
        pool = random.integers(expected.shape[1], size=POOL)
        luck = counts(*self.draw(pool, random)) - expected[:, pool]
        between, within = (
            normal(expected, STUDIES, BLOCKS),
            normal(luck, max(SEEDS), STUDIES, BLOCKS),
        )
        return expected.mean(axis=1), between, within

    def power(self, instances: int, seeds: int) -> float:
        """Counts over blocks of instances are drawn as normal, so any size takes the same time."""
        (mean, between, within), size = self._noise, len(self.chances)
        a, b = np.triu_indices(size, 1)
        each = instances / BLOCKS
        blocks = each * mean + np.sqrt(each) * (between + within[:seeds])
        halves = combinations(range(BLOCKS), BLOCKS // 2)
        halvings = np.array([np.isin(range(BLOCKS), half) for half in halves], float)
        alone, both, _ = np.split(halvings @ blocks, [size, size + len(a)], axis=-1)
        least, most = (pick(alone[..., a], alone[..., b]) for pick in (np.minimum, np.maximum))
        p = ((least - both).clip(min=0) / most.clip(min=1)).mean(axis=0)
        alone, _, mixed = np.split((1 - halvings) @ blocks.mean(axis=0), [size, size + len(a)], -1)
        gain = mixed - np.maximum(alone[..., a], alone[..., b])
        p, gain = (standard_ranks(x.reshape(-1, len(a))).reshape(x.shape) for x in (p, gain))
        rho, p_values = mantel(p, gain, size)
        return float(np.mean((rho > 0) & (p_values < ALPHA)))

    def instances_needed(self, seeds: int) -> int | None:
        at = bisect_left(INSTANCES, WANTED, key=lambda size: self.power(size, seeds))
        return INSTANCES[at] if at < len(INSTANCES) else None

    def seeds_needed(self, instances: int) -> int | None:
        at = bisect_left(SEEDS, WANTED, key=lambda seeds: self.power(instances, seeds))
        return SEEDS[at] if at < len(SEEDS) else None


def power_in_words(grid: Grid, seeds: int, instances: int | None = None) -> Iterator[str]:
    """For a study of the grid's entrants, by default on the instances that they solve."""
    if len(grid.entrants) < FEWEST:
        yield f"Testing whether p predicts a pair's gain takes {FEWEST} or more heuristics."
        return
    if not (grid.solved.any(axis=(0, 1)) & ~grid.solved.all(axis=(0, 1))).any():
        yield "Power: none, since all these entrants solve the same instances."
        return
    world = World.of(grid)
    instances = instances or world.chances.shape[1]
    luck = "measured between seeds" if world.measured else "assumed, for want of a second seed"
    yield (
        f"Power: on {instances:,} instances with {_seeds(seeds)}, a test of whether p predicts the "
        f"gain has a {world.power(instances, seeds):.0%} chance of finding an effect of the "
        f"paper's size (the part of luck is {luck})."
    )
    ways = {(world.instances_needed(one), one) for one in (seeds, max(seeds, 3))}
    ways.add((instances, world.seeds_needed(instances) or 0))
    found = sorted((one, size) for size, one in ways if size and one)
    words = ", or ".join(f"{size:,} such instances with {_seeds(one)}" for one, size in found)
    yield f"For {WANTED:.0%} it takes {words or f'over {INSTANCES[-1]:,} such instances'}."


def _seeds(count: int) -> str:
    return f"{count} seed{'s' * (count != 1)}"
