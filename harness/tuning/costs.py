"""What a run costs: the number that tuning lowers."""

from functools import lru_cache
from typing import Any

import numpy as np
from msgspec import Struct

from harness.analysis.bounds import primal_gap
from harness.store.records import Ending

PENALTY = 2  # as in PAR2
UPKEEP_S = 0.01  # what the budget is charged for arena's own work on a run


class Seen(Struct, frozen=True, array_like=True):
    """What a run came to. A `capped` one was stopped short of the limit, so it has no cost: all
    that is known is that the cost exceeds what it `spent`."""

    outcome: Ending
    spent: float  # on the clock
    cpu_s: float
    found: bool = False  # a verified solution
    objective: int | None = None  # negated where it is maximised
    capped: bool = False

    @property
    def charge(self) -> float:
        return self.cpu_s + UPKEEP_S


def seen_of(run: Any, clock: str, *, capped: bool = False) -> Seen:
    """Of anything with the fields of a `Run`."""
    objective, found = run.objective, bool(run.verified)
    if objective is not None:
        objective = -int(objective) if run.kind == "max" else int(objective)
    elif run.kind == "csp" and run.violated is not None:  # local search; there is no gap to 0
        objective, found = int(run.violated) + 1, True
    spent, cpu_s = float(getattr(run, clock) or 0), float(run.cpu_s or 0)
    return Seen(Ending(run.outcome), spent, cpu_s, found, objective, capped)


class Costs:
    """A solved run costs what it spent, and one with no answer twice the limit. One that has a
    bound and no proof lies between the limit and that, by its gap to the best bound seen."""

    def __init__(self, limit: float) -> None:
        self.limit = limit
        self._best: dict[int, int] = {}  # by instance; 0 for a solution with no objective

    def note(self, instance: int, seen: Seen) -> bool:
        """True if no better solution was known."""
        objective = seen.objective or 0
        if better := seen.found and objective < self._best.get(instance, objective + 1):
            self._best[instance] = objective
        return better

    def is_wrong(self, instance: int, seen: Seen) -> bool:
        """Also if another run's solution refutes its claim of UNSAT, or of an optimum."""
        if seen.outcome == Ending.SOLVED and instance in self._best:
            return not seen.found or self._best[instance] < (seen.objective or 0)
        return seen.outcome == Ending.WRONG

    def gap(self, instance: int, seen: Seen) -> float:
        if self.is_wrong(instance, seen):
            return 1.0
        if seen.outcome == Ending.SOLVED:
            return 0.0
        if seen.objective is None or not seen.found:
            return 1.0
        return _gap(seen.objective, self._best[instance])

    def least(self, instance: int, seen: Seen) -> float:
        """The cost of a run; of a capped one, the least that it can be."""
        if seen.capped or (seen.outcome == Ending.SOLVED and not self.is_wrong(instance, seen)):
            return min(seen.spent, self.limit)
        return self.limit * (1 + (PENALTY - 1) * self.gap(instance, seen))


@lru_cache(maxsize=1 << 16)
def _gap(objective: int, best: int) -> float:
    return float(primal_gap(np.array(objective), np.array(best)))
