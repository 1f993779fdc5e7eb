"""What a solver is allowed to spend, and what it answers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal


class Status(StrEnum):
    """A solver's verdict. An optimisation run with a solution but no proof is SAT."""

    SAT = "SAT"
    UNSAT = "UNSAT"
    OPTIMUM = "OPTIMUM"
    UNKNOWN = "UNKNOWN"
    UNSUPPORTED = "UNSUPPORTED"


@dataclass(frozen=True)
class Budget:
    """Limits that the native solver watches itself. Times run from the call to `solve`."""

    cpu_s: float | None = None
    wall_s: float | None = None
    nodes: int | None = None
    checks: int | None = None


Stop = Literal["time", "nodes", "checks", "signal"]
Descent = list[tuple[float, int, int]]  # CPU seconds, checks, fewest violated constraints so far
OnViolated = Callable[[int, int], None]  # the last two of those
_EXACT_DESCENT = 200
SAMPLING = "(sampling)"  # in a timeline, the arm of the dives before the first round
SCORE = "score "  # and what begins the column of an arm's score


def extend_descent(descent: Descent, cpu_s: float, checks: int, violated: int) -> None:
    """A long descent keeps only its latest point and one for each 1% more checks."""
    if len(descent) > _EXACT_DESCENT and descent[-1][1] < 1.01 * descent[-2][1]:
        descent.pop()
    descent.append((round(cpu_s, 4), checks, violated))


@dataclass
class Outcome:
    """One run's answer, not yet verified. A counter is None if the solver does not report it."""

    status: Status
    solution: list[int] | None = None  # the last or best one, in the order of `Problem.domains`
    objective: int | None = None
    bounds: list[tuple[float, int]] = field(default_factory=list)  # (CPU seconds, objective)
    dual_bounds: list[tuple[float, int]] = field(default_factory=list)  # from the other side
    solutions: int = 0
    nodes: int | None = None
    fails: int | None = None
    checks: int | None = None
    restarts: int | None = None
    clauses: int | None = None  # learnt from failures, with their mean length and LBD
    clause_length: float | None = None
    clause_lbd: float | None = None
    load_s: float | None = None
    search_s: float | None = None
    stopped_by: Stop | None = None
    reason: str = ""  # what is unsupported
    plays: dict[str, int] = field(default_factory=dict)  # rounds, by bandit arm
    met: list[tuple[float, ...]] = field(default_factory=list)  # features at nodes, if traced
    timeline: list[dict[str, Any]] = field(default_factory=list)  # each round, if asked for
    reused_s: float = 0.0  # what earlier runs on a `Prepared` spent on set-up that this one used
    # Local search: its best assignment, which is no solution unless `violated` is 0.
    assignment: list[int] | None = None
    violated: int | None = None
    descent: Descent = field(default_factory=list)
