"""What a problem domain is."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from solvers.local.steering import Solution


class ProblemDomain(ABC):
    """An instance of a problem to minimise, with its moves. Those are numbered from 0, through
    the climbers, the mutations and the ruins."""

    climbers: Sequence[str] = ()
    mutations: Sequence[str] = ()
    ruins: Sequence[str] = ()

    @abstractmethod
    def start(self, seed: int) -> Solution: ...

    @abstractmethod
    def cost(self, values: Any) -> float:
        """By the plain definition. Raises ValueError if they are no solution."""

    @property
    def title(self) -> str:
        return type(self).__name__

    def measures(self, values: Any) -> dict[str, float]:
        """Further figures of a solution, for tables."""
        return {}

    def shortfall(self, values: Any) -> str:
        """Why the search may pass through these values, though they are no answer."""
        return ""


def require_each_once(values: Iterable[int], wanted: range, noun: str) -> None:
    if sorted(values) != list(wanted):
        raise ValueError(f"it does not have each {noun} once")


def nearest(points: ArrayLike, count: int) -> list[list[int]]:
    """For each point, up to so many others."""
    tree = KDTree(points)
    ranked = tree.query(tree.data, list(range(1, min(count + 1, tree.n) + 1)))[1]
    return others(ranked, count)


def others(ranked: ArrayLike, count: int) -> list[list[int]]:
    """Each row without its own number, which need not come first where points coincide."""
    rows = np.asarray(ranked)[:, : count + 1].tolist()
    return [[one for one in row if one != own][:count] for own, row in enumerate(rows)]
