"""Solves a problem with our own engine."""

import gc
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from time import process_time

from solvers.configuration import Configuration
from solvers.engine.meter import NO_LIMIT, Meter, StoppedError
from solvers.engine.queue import Queue
from solvers.errors import UnsupportedError
from solvers.limits import STOP_SIGNALS, Watch, handling
from solvers.model.problem import Problem
from solvers.outcome import Budget, Outcome, Status
from solvers.posting import build
from solvers.runs import OnSolution, Runs

_UNLIMITED = Budget()


def solve(
    problem: Problem,
    configuration: Configuration,
    *,
    seed: int = 0,
    budget: Budget = _UNLIMITED,
    all_solutions: bool = False,
    on_solution: OnSolution | None = None,
) -> Outcome:
    """Returns the best so far at a limit, and on SIGTERM, SIGXCPU or SIGINT.

    `on_solution(values, objective)` hears of each solution. `all_solutions` counts them all, with
    no restarts, no sampling and no bound on the objective. Times are CPU seconds since the call.
    """
    configuration.prepare()
    watch = Watch(budget)
    meter = Meter(watch, _limit(budget.checks))
    outcome = Outcome(Status.UNKNOWN, nodes=0, fails=0, restarts=0)
    runs = None
    with ExitStack() as stack:
        stack.enter_context(handling(STOP_SIGNALS, watch.note_signal))
        stack.enter_context(_no_collection())
        try:
            network = build(problem, Queue(meter))
            outcome.load_s = process_time() - watch.began
            if configuration.sources:
                from solvers.configuration.users import blaming

                stack.enter_context(blaming(configuration.sources))
            if network.start():
                runs = Runs(network, configuration, seed, all_solutions, on_solution)
                runs.search.node_limit = _limit(budget.nodes)
                runs.finish()
            else:
                outcome.fails = 1
            outcome.status = Status.UNSAT
        except StoppedError as stop:
            outcome.stopped_by = stop.args[0]
        except UnsupportedError as error:
            outcome.status, outcome.reason = Status.UNSUPPORTED, str(error)
        spent = process_time() - watch.began
        outcome.load_s = spent if outcome.load_s is None else outcome.load_s
        outcome.search_s, outcome.checks = spent - outcome.load_s, meter.checks
        if runs:
            _report(runs, watch.began, outcome)
    return outcome


def _report(runs: Runs, began: float, outcome: Outcome) -> None:
    outcome.nodes, outcome.fails = runs.state.nodes, runs.state.failures
    outcome.restarts, outcome.plays = runs.restarts, dict(runs.portfolio.plays)
    outcome.solutions, outcome.solution = runs.solutions, runs.solution()
    outcome.bounds = [(time - began, bound) for time, bound in runs.bounds]
    outcome.objective = runs.bounds[-1][1] if runs.bounds else None
    if runs.solutions:
        proved = runs.bounds and outcome.stopped_by is None
        outcome.status = Status.OPTIMUM if proved else Status.SAT


def _limit(count: int | None) -> int:
    return NO_LIMIT if count is None else min(count, NO_LIMIT)


@contextmanager
def _no_collection() -> Iterator[None]:
    """A network is millions of objects that all stay alive: looking for garbage is wasted time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
