"""From what a run said and spent to how it ended. Every solution goes through the checker."""

import io
import pickle
import re
import signal
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from harness.runner.job import Shared
from harness.runner.worker.timed.capture import LOGGED_SOLUTION
from harness.runner.worker.timed.child import kind_of
from harness.runner.worker.timed.incumbent import Kept, left_behind, read_kept
from harness.runner.worker.timed.monitor import Trace
from harness.store.records import FAILURES, Ending, Limit, Run
from harness.verify import check_answer, verify, verify_violated
from harness.xcsp.answers import STATUS_LINES, format_instantiation, parse_output
from solvers.errors import InputError, UnsupportedError
from solvers.model.domain import Domain
from solvers.model.problem import Problem
from solvers.outcome import Outcome, Status

_ENDINGS: dict[Limit, Ending] = {
    "cpu_s": Ending.TIMEOUT,
    "wall_s": Ending.TIMEOUT,
    "memory_mb": Ending.MEMORY,
    "checks": Ending.CHECKS,
    "nodes": Ending.NODES,
}
_NO_MEMORY = re.compile(r"MemoryError|std::bad_alloc|Cannot allocate memory")


class _WrongError(Exception):
    pass


def judge_external(trace: Trace, problem: Problem) -> Run:
    if answer := _before_lingering(trace):
        run = _judge_output(answer, problem)
        if run.outcome == Ending.SOLVED:
            run.message = "answered in time, but did not end by itself within the limit"
            return run
    return _judge_output(trace, problem)


def _before_lingering(trace: Trace) -> Trace | None:
    """A run that passed a time limit, as if it had ended with its last timely word."""
    late = trace.stopped_by in ("cpu_s", "wall_s")
    if not (late and trace.timely_verdicts and trace.answered):
        return None
    if trace.solution != trace.timely_solution:  # it had more to say
        return None
    cpu_s, wall_s = trace.answered
    verdicts = trace.timely_verdicts
    return replace(trace, exit=0, stopped_by=None, cpu_s=cpu_s, wall_s=wall_s, verdicts=verdicts)


def _judge_output(trace: Trace, problem: Problem) -> Run:
    run = _measured(trace)
    run.kind, run.bounds = kind_of(problem), trace.bounds
    answers = (parse_output(line.decode(errors="replace")) for line in trace.verdicts)
    said = {answer.status for answer in answers if answer.status}
    claims = said - {Status.UNKNOWN, Status.SAT if Status.OPTIMUM in said else None}
    claim = min(claims, default=Status.UNKNOWN)
    # A late solution counts only as the proof of a bound that was announced in time.
    late = trace.stopped_by is not None
    text = trace.solution if not late or (problem.objective and trace.bounds) else b""
    text = text or (trace.timely_solution if problem.objective else b"")
    try:
        if len(claims) > 1 and not late:
            raise _WrongError(f"answered both {' and '.join(sorted(claims))}")
        if text:
            verdict = check_answer(problem, parse_output(text.decode(errors="replace")))
            if verdict.fault or verdict.values is None:
                raise _WrongError(verdict.fault)
            _accept(run, problem, verdict.values, timely=text == trace.timely_solution)
        _conclude(run, claim, trace)
    except _WrongError as error:
        run.status, run.outcome, run.message = claim, Ending.WRONG, str(error)
    if run.outcome == Ending.GAVE_UP and not said:
        run.message = "printed no valid `s` line"
    run.dual_bounds = _dual_bounds(run, trace)
    return run


def _dual_bounds(run: Run, trace: Trace) -> list[tuple[float, int]]:
    """Each tighter bound from the other side, unless the run's own solution refutes it."""
    sign, announced = (1, trace.lows) if run.kind == "min" else (-1, trace.highs)
    kept: list[tuple[float, int]] = []
    for cpu_s, bound in announced if run.kind != "csp" else ():
        tighter = not kept or sign * bound > sign * kept[-1][1]
        if tighter and (run.objective is None or sign * bound <= sign * run.objective):
            kept.append((cpu_s, bound))
    return kept


def judge_native(trace: Trace, kept: Kept, load: Callable[[], Problem]) -> Run:
    """`load` is called only if there is a solution to check."""
    run = _measured(trace)
    outcome: Outcome | None = None
    report = io.BytesIO(trace.report)
    with suppress(EOFError, pickle.UnpicklingError):  # a killed run leaves it unfinished
        while True:
            match pickle.load(report):
                case InputError() as error:
                    run.outcome, run.message, run.stopped_by = Ending.BAD_INSTANCE, str(error), None
                    return run
                case Outcome() as outcome:
                    break
                case kind:
                    run.kind = kind
    if outcome is None:
        solution, bounds = left_behind(kept.incumbent)
        outcome = Outcome(Status.UNKNOWN, solution, bounds=bounds)
        outcome.dual_bounds = left_behind(kept.duals)[1]
        indices, violated, outcome.descent = read_kept(kept.nearest)
        if indices is not None:
            chosen = zip(load().domains, indices, strict=True)
            outcome.assignment = [_value_at(domain, index) for domain, index in chosen]
            outcome.violated = violated
    return _judge_outcome(run, outcome, trace, load)


def _value_at(domain: Domain, index: int) -> int:
    """An index past the end gives a value outside the domain, which the checker refuses."""
    for low, high in domain.ranges:
        if index <= high - low:
            return low + index
        index -= high - low + 1
    return domain.high + 1


def judge_batch(trace: Trace, load: Callable[[], Problem]) -> Shared:
    """Whatever did not go well is left to be done again, alone."""
    if trace.exit or trace.stopped_by:
        return Shared([], stuck=True)
    kind, finished, stuck, saved_s, reported_at = pickle.loads(trace.report)
    saved_s += max(trace.cpu_s - reported_at, 0)  # a run alone pays for its process's end too
    runs: list[Run] = []
    for outcome, cpu_s, wall_s in finished:
        trace.cpu_s, trace.wall_s = cpu_s, wall_s
        run = _measured(trace)
        run.kind, run.saved_s = kind, round(saved_s, 6)
        if _judge_outcome(run, outcome, trace, load).outcome in FAILURES:
            return Shared(runs, stuck=True)
        runs.append(run)
    return Shared(runs, stuck)


def _judge_outcome(run: Run, outcome: Outcome, trace: Trace, load: Callable[[], Problem]) -> Run:
    run.nodes, run.fails, run.checks = outcome.nodes, outcome.fails, outcome.checks
    run.restarts, run.plays, run.bounds = outcome.restarts, outcome.plays, outcome.bounds
    run.clauses, run.timeline = outcome.clauses, outcome.timeline
    run.dual_bounds = outcome.dual_bounds
    run.clause_length, run.clause_lbd = outcome.clause_length, outcome.clause_lbd
    if run.stopped_by is None and outcome.stopped_by in ("nodes", "checks"):
        run.stopped_by = "nodes" if outcome.stopped_by == "nodes" else "checks"
    elif outcome.stopped_by == "signal":
        trace.exit = -signal.SIGTERM
    try:
        if outcome.assignment is not None and outcome.violated is not None and outcome.descent:
            if violation := verify_violated(load(), outcome.assignment, outcome.violated):
                raise _WrongError(violation)
            # What it reached in time, as far as the verified assignment bears that out.
            run.violated = max(outcome.violated, outcome.descent[-1][2])
            run.descent = [point for point in outcome.descent if point[2] >= run.violated]
        if outcome.solution is not None and (trace.stopped_by is None or run.bounds):
            problem = load()
            run.log += f"v {format_instantiation(problem, outcome.solution)[:LOGGED_SOLUTION]}\n"
            if violation := verify(problem, outcome.solution):
                raise _WrongError(violation)
            _accept(run, problem, outcome.solution, timely=trace.stopped_by is None)
        _conclude(run, outcome.status, trace)
    except _WrongError as error:
        run.status, run.outcome, run.message = outcome.status, Ending.WRONG, str(error)
    run.log += f"s {STATUS_LINES[outcome.status]}\n"
    run.message = outcome.reason or run.message
    return run


def _measured(trace: Trace) -> Run:
    return Run(
        Status.UNKNOWN,
        Ending.GAVE_UP,
        cpu_s=trace.cpu_s,
        wall_s=trace.wall_s,
        memory_mb=trace.memory_mb,
        stopped_by=trace.stopped_by,
        log=trace.log,
    )


def _accept(run: Run, problem: Problem, values: Sequence[int], *, timely: bool) -> None:
    run.verified = True
    if problem.objective is None:
        return
    cost = problem.objective.value(values)
    if abs(cost) >= 2**63:
        raise UnsupportedError(f"the objective {cost} does not fit in 64 bits")
    worse = max if problem.objective.minimize else min
    run.status = Status.SAT
    run.objective = cost if timely else worse(cost, run.bounds[-1][1])


def _conclude(run: Run, claim: Status, trace: Trace) -> None:
    """Sets the status and the outcome, or raises _WrongError."""
    decided = claim in (Status.SAT, Status.UNSAT, Status.OPTIMUM)
    if run.stopped_by:
        run.outcome = _ENDINGS[run.stopped_by]
        if decided and (claim != Status.SAT or run.kind == "csp"):
            run.message = f"answered {claim}, but not wholly within the limit"
    elif claim == Status.UNSUPPORTED:
        run.status, run.outcome, run.message = claim, Ending.UNSUPPORTED, _last_words(trace)
    elif decided and (trace.exit >= 0 or (run.verified and run.kind == "csp")):
        _require_consistent(run, claim)
        run.status = Status.SAT if run.verified and run.kind == "csp" else claim
        if run.kind == "csp" or claim != Status.SAT:
            run.outcome = Ending.SOLVED
    if run.outcome == Ending.GAVE_UP:
        if _NO_MEMORY.search(trace.log[-8192:]):
            run.outcome, run.stopped_by = Ending.MEMORY, "memory_mb"
        elif trace.exit < 0 or (trace.exit and not decided):
            run.outcome, run.message = Ending.CRASHED, _cause(trace)
    if run.objective is None:
        run.bounds = []
    else:  # only as far as the verified solution bears them out
        sign = 1 if run.kind == "min" else -1
        run.bounds = [bound for bound in run.bounds if sign * bound[1] >= sign * run.objective]
        if not run.bounds or run.bounds[-1][1] != run.objective:
            run.bounds.append((trace.cpu_s, run.objective))


def _require_consistent(run: Run, claim: Status) -> None:
    if claim == Status.UNSAT:
        if run.verified:
            raise _WrongError("claimed UNSAT, and printed a valid solution")
    elif not run.verified:
        raise _WrongError(f"claimed {claim}, but printed no whole solution")
    elif run.objective is not None and run.bounds:
        # A solver that stopped by itself may have lost the solution of its last bound.
        announced = [bound for _, bound in run.bounds[-1 if claim == Status.OPTIMUM else 0 :]]
        if run.objective not in announced:
            raise _WrongError(f"announced {announced[-1]}, but its solution costs {run.objective}")


def _cause(trace: Trace) -> str:
    how = f"exit code {trace.exit}"
    if trace.exit < 0:
        how = f"killed by signal {-trace.exit} ({signal.strsignal(-trace.exit)})"
    return ": ".join(filter(None, [how, _last_words(trace)]))


def _last_words(trace: Trace) -> str:
    lines = [line.strip() for line in trace.log[-4096:].splitlines()]
    said = [line for line in lines if line and not line.startswith(("at ", "... ", "s ", "v "))]
    return said[-1].removeprefix("c ")[:300] if said else ""
