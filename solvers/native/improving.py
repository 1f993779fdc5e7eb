"""Branch and bound: what one search does with the solutions that it finds."""

from collections.abc import Mapping
from random import Random

from librt.vecs import vec
from mypy_extensions import i64

from solvers.configuration.options import Options
from solvers.search.incumbent import Guided
from solvers.search.tree import Arm, Search

STILL_GREEDY = 0.25  # what is left of `greedy` while it is stuck


class Improver:
    """`cost` is that of the search's solution: its objective, negated if that is to be maximised.
    `slopes` is positive for the variables that make it grow, and negative for the opposite."""

    def __init__(
        self, search: Search, slopes: Mapping[int, int], options: Options, random: Random
    ) -> None:
        assert search.objective is not None
        self.search, self.options, self.random = search, options, random
        self.objective, self.sign = search.objective, 1 if search.minimize else -1
        self.cost: int | None = None
        self.afresh = False  # the next search ignores the solution, since it aims far from it
        self.step = self._streak = 0
        self.stuck = False  # a first solution is hard to find
        self._guide, self._generous = (Guided(search, self._signs(slopes, way)) for way in (1, -1))

    def guided(self, arm: Arm) -> Arm:
        """The arm for the next round, with the objective's say in its values. While it is stuck,
        the terms' worse bounds leave the most room for a solution."""
        draw, greedy = self.random.random(), self.options.greedy
        guide = self._generous if self.stuck and draw > STILL_GREEDY * greedy else self._guide
        guide.greedy = draw < greedy
        guide.saving = self.options.saving and self.cost is not None and not self.afresh
        guide.order = arm.values
        return Arm(arm.variables, guide, list(arm.owners), list(arm.learners), arm.clauses)

    def _signs(self, slopes: Mapping[int, int], way: int) -> vec[i64]:
        signs = vec[i64]([0] * len(self.search.solution))
        for number, slope in slopes.items():
            signs[number] = way if slope > 0 else -way
        return signs

    def found(self) -> None:
        """The search has a new solution, and must now do better."""
        cost = self.sign * self.search.solution[self.objective.id]
        gain = 1 if self.cost is None else self.cost - cost
        self.cost, self.stuck, self._generous.greedy = cost, False, False
        self._guide.saving = self._generous.saving = self.options.saving
        self._streak = self._streak + 1 if gain >= self.step else 0
        self.step = 2 * max(0, gain) if 0 < self.options.leap <= self._streak else 0
        self.require(cost - 1)

    def require(self, cost: int) -> None:
        self.search.require(self.sign * cost)

    def leap(self) -> None:
        """Asks first for a solution better by the whole step. Being a decision, that can be
        refuted like any other, so the search stays complete."""
        assert self.cost is not None
        x = self.objective
        self.step = min(self.step, (x.hi - x.lo) // 2)
        target = self.sign * (self.cost - self.step)
        if x.lo < target < x.hi:
            self.search.assume(x, *((x.lo, target) if self.sign > 0 else (target, x.hi)))

    def end_streak(self) -> None:
        self._streak = self.step = 0
