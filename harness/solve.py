"""Solves one instance in this process, and verifies the answer."""

import signal
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from time import monotonic, process_time
from typing import TYPE_CHECKING, Any

from harness.suites.sources import load, locate
from harness.timeline import frame, require_rounds
from harness.verify import verify, verify_violated
from harness.xcsp.answers import STATUS_LINES, format_instantiation
from solvers import native
from solvers.configuration import Configuration, configure
from solvers.errors import InputError, UnsupportedError
from solvers.model.problem import Problem
from solvers.outcome import Budget, Outcome, Status
from solvers.support.build import is_compiled
from solvers.support.signals import STOP_SIGNALS, handling

if TYPE_CHECKING:
    import pandas as pd

_COUNTERS = (
    "solutions",
    "nodes",
    "fails",
    "checks",
    "restarts",
    "clauses",
    "clause_length",
    "clause_lbd",
    "violated",
    "load_s",
    "search_s",
)


@dataclass(frozen=True)
class Result:
    """`instantiation` is the outcome's solution, verified, as XCSP3. Where local search found
    none, `nearest` is the assignment that violates fewest constraints."""

    outcome: Outcome
    instantiation: str | None = None
    nearest: str | None = None

    @property
    def timeline(self) -> "pd.DataFrame":
        """A row for each round, if `solve` was asked for them."""
        return frame(self.outcome.timeline)

    def summary(self) -> dict[str, Any]:
        keys = ("status", "objective", *_COUNTERS, "stopped_by", "reason", "plays")
        found = {key: getattr(self.outcome, key) for key in keys}
        found["dual_bound"] = self.outcome.dual_bounds[-1][1] if self.outcome.dual_bounds else None
        return found | {"solution": self.instantiation, "nearest": self.nearest}

    def lines(self, with_solution: bool = True) -> list[str]:
        """In the competition's protocol."""
        outcome = self.outcome
        lines = [f"c {line}" for line in outcome.reason.splitlines()]
        if outcome.stopped_by:
            lines.append(f"c stopped by: {outcome.stopped_by}")
        lines.append(f"s {STATUS_LINES[outcome.status]}")
        if self.instantiation and with_solution:
            lines.append(f"v {self.instantiation}")
        if self.nearest:
            lines.append(f"c nearest {self.nearest}")
        counters = {key: getattr(outcome, key) for key in _COUNTERS}
        return lines + [
            f"d {key.upper()} {round(value, 3)}"
            for key, value in counters.items()
            if value is not None
        ]


class _Interrupted(BaseException):
    """Not an Exception, so that no reader takes it for a fault of the file."""


def solve(
    file: Path | str,
    configuration: Configuration | None = None,
    *,
    seed: int = 0,
    time_limit: float | None = None,
    check_limit: int | None = None,
    node_limit: int | None = None,
    all_solutions: bool = False,
    on_line: Callable[[str], None] | None = None,
    timeline: bool = False,
) -> Result:
    """The time limit is on the wall clock and includes reading. `on_line` gets an `o` line for
    each improvement and a `d` line for each dual bound, or with `all_solutions` a `v` line for
    each solution."""
    require_positive(time=time_limit, check=check_limit, node=node_limit)
    configuration = configuration or configure()
    configuration.require_effects(counting=all_solutions)
    if timeline:
        require_rounds(configuration, all_solutions)
    began, cpu_began = monotonic(), process_time()
    problem = _read(file, time_limit)
    reading_s = process_time() - cpu_began
    if isinstance(problem, Outcome):
        idle = replace(problem, nodes=0, fails=0, checks=0, restarts=0)
        return Result(_honestly_timed(replace(idle, load_s=reading_s, search_s=0.0)))

    def announce(values: Sequence[int], objective: int | None) -> None:
        if on_line and all_solutions:
            on_line(f"v {_verified(problem, values, objective)}")
        elif on_line and objective is not None:
            on_line(f"o {objective}")

    def descend(checks: int, violated: int) -> None:
        if on_line:
            on_line(f"c violated {violated}")

    left = None if time_limit is None else time_limit - (monotonic() - began)
    # A signal that comes after the search must not cost us the answer.
    with handling(STOP_SIGNALS, lambda _: None):
        outcome = native.solve(
            problem,
            configuration,
            seed=seed,
            budget=Budget(wall_s=left, nodes=node_limit, checks=check_limit),
            all_solutions=all_solutions,
            on_solution=announce if on_line else None,
            on_violated=descend,
            timeline=timeline,
            on_dual=on_line and (lambda bound: on_line(f"d DUAL BOUND {bound}")),
        )
        outcome.load_s = reading_s + (outcome.load_s or 0.0)
        outcome = _honestly_timed(outcome)
        if outcome.assignment is not None and outcome.violated is not None:
            if violation := verify_violated(problem, outcome.assignment, outcome.violated):
                raise RuntimeError(f"local search is wrong: {violation}")
            if outcome.solution is None:
                return Result(outcome, nearest=_nearest(problem, outcome.assignment))
        if outcome.solution is None:
            return Result(outcome)
        return Result(outcome, _verified(problem, outcome.solution, outcome.objective))


def require_positive(**limits: float | None) -> None:
    for name, limit in limits.items():
        if limit is not None and not limit > 0:
            raise InputError(f"the {name} limit must be above 0, not {limit}")


def _honestly_timed(outcome: Outcome) -> Outcome:
    if is_compiled():
        return outcome
    reason = f"{outcome.reason}\nno times are given, as the engine is not compiled".lstrip()
    return replace(outcome, load_s=None, search_s=None, reason=reason)


def _read(file: Path | str, time_limit: float | None) -> Problem | Outcome:
    def interrupt(number: int) -> None:
        raise _Interrupted(number)

    timed = time_limit is not None
    try:
        with handling((*STOP_SIGNALS, signal.SIGALRM) if timed else STOP_SIGNALS, interrupt) as on:
            try:
                if on and time_limit is not None:
                    signal.setitimer(signal.ITIMER_REAL, min(time_limit, 1e8))
                return load(locate(file))
            finally:
                if on and timed:
                    signal.setitimer(signal.ITIMER_REAL, 0)
    except _Interrupted as stop:
        late = stop.args[0] == signal.SIGALRM
        return Outcome(Status.UNKNOWN, stopped_by="time" if late else "signal")
    except UnsupportedError as error:
        return Outcome(Status.UNSUPPORTED, reason=str(error))


def _verified(problem: Problem, values: Sequence[int], objective: int | None) -> str:
    if violation := verify(problem, values):
        raise RuntimeError(f"the engine's solution is wrong: {violation}")
    if problem.objective and problem.objective.value(values) != objective:
        raise RuntimeError(f"the engine's solution does not have the cost {objective}")
    return format_instantiation(problem, values, objective)


def _nearest(problem: Problem, values: list[int]) -> str:
    return format_instantiation(problem, values).replace(' type="solution"', "", 1)
