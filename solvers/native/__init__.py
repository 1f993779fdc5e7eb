"""Solves a problem with our own engine."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from time import process_time
from typing import NamedTuple

from solvers.classic.posting.structure import Prepared, Structure
from solvers.configuration import Configuration, configure
from solvers.engine.meter import NO_LIMIT, Meter, StoppedError
from solvers.engine.state import State
from solvers.errors import InputError, UnsupportedError
from solvers.model.problem import Problem
from solvers.native.limits import Watch, interrupting
from solvers.native.local_search import LocalSearch
from solvers.native.rounds import OnSolution, Rounds
from solvers.native.timeline import Timeline
from solvers.outcome import Budget, OnViolated, Outcome, Status
from solvers.support.garbage import no_collection
from solvers.support.signals import STOP_SIGNALS, handling

__all__ = ["Description", "Prepared", "instance_features", "root_features", "solve"]

_UNLIMITED = Budget()


def solve(
    problem: Problem | Prepared,
    configuration: Configuration,
    *,
    seed: int = 0,
    budget: Budget = _UNLIMITED,
    all_solutions: bool = False,
    on_solution: OnSolution | None = None,
    on_violated: OnViolated | None = None,
    on_dual: Callable[[int], None] | None = None,
    lend: bool = False,
    timeline: bool = False,
) -> Outcome:
    """Returns the best so far at a limit, and on SIGTERM, SIGXCPU or SIGINT.

    `on_solution(values, objective)` hears of each solution. `all_solutions` counts them all, with
    no restarts, no sampling and no bound on the objective. Times are CPU seconds since the call.
    Under local search, `on_violated(checks, violated)` hears of each new fewest.
    `on_dual(bound)` hears of each tighter bound from the other side.
    With `lend`, `values` may be a view of the engine's own words, good only during the call.
    """
    if all_solutions and configuration.is_local:
        raise InputError("local search cannot list all solutions")
    configuration.prepare()
    watch = Watch(budget)
    meter = Meter(watch, _limit(budget.checks))
    outcome = Outcome(Status.UNKNOWN, nodes=0, fails=0, restarts=0)
    structure, rounds, local = Structure(problem, meter), None, None
    with ExitStack() as stack:
        stack.enter_context(handling(STOP_SIGNALS, watch.note_signal))
        stack.enter_context(no_collection())
        try:
            if configuration.is_local:
                with interrupting(watch):
                    local = LocalSearch(structure.problem, configuration, seed, meter)
                outcome.load_s = process_time() - watch.began
                local.node_limit = _limit(budget.nodes)
                local.finish(on_violated)
            else:
                with interrupting(watch):
                    network = structure.network(configuration.options.propagation)
                outcome.load_s = process_time() - watch.began
                if configuration.sources:
                    from solvers.configuration.users import blaming

                    stack.enter_context(blaming(configuration.sources))
                if structure.start(network, configuration.options.congruences):
                    rounds = Rounds(
                        network, structure, configuration, seed, all_solutions, on_solution
                    )
                    rounds.search.node_limit = _limit(budget.nodes)
                    if timeline:
                        rounds.timeline = Timeline(rounds.state, rounds.portfolio, rounds.bounds)
                    if rounds.optimiser:
                        rounds.optimiser.on_dual = on_dual
                    if lend:
                        rounds.lent = memoryview(rounds.search.solution)[: network.declared]
                    rounds.finish()
                    if rounds.optimiser:
                        rounds.optimiser.end()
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
        outcome.reused_s = structure.reused_s
        if rounds:
            _report(rounds, watch.began, outcome)
        if local:
            local.report(watch.began, outcome)
            if on_solution and outcome.solution is not None:
                on_solution(outcome.solution, outcome.objective)
    return outcome


class Description(NamedTuple):
    """Features by name, and what computing them adds to a run."""

    features: dict[str, float]
    checks: int
    cpu_s: float


def instance_features(
    problem: Problem | Prepared,
    configuration: Configuration | None = None,
    names: Sequence[str] | None = None,
    budget: Budget = _UNLIMITED,
) -> Description | None:
    """What an `auto` model sees under this configuration's options; by default under `classic`.

    None if it would see nothing: the root fails, the instance is unsupported, or the budget ends.
    """
    from solvers.native.description import describe
    from solvers.trained import INSTANCE_FEATURES

    options = (configuration or configure(profile="classic")).options
    meter = Meter(Watch(budget), _limit(budget.checks))
    structure = Structure(problem, meter)
    with no_collection():
        try:
            network = structure.network(options.propagation)
            if not structure.start(network, options.congruences):
                return None
            state = State(network, [], 0, False)
            structure.attach(state)
            checks, began = meter.checks, process_time() + structure.reused_s
            features = describe(
                structure.problem, state, INSTANCE_FEATURES if names is None else names
            )
        except (StoppedError, UnsupportedError):
            return None
    return Description(features, meter.checks - checks, process_time() + structure.reused_s - began)


def root_features(
    problem: Problem | Prepared, configuration: Configuration | None = None
) -> dict[str, float] | None:
    """The six features at the first choice, which comes after propagation; None as above."""
    from solvers.trained import NODE_FEATURES

    found = instance_features(problem, configuration, NODE_FEATURES)
    return None if found is None else found.features


def _report(rounds: Rounds, began: float, outcome: Outcome) -> None:
    outcome.nodes, outcome.fails = rounds.state.nodes, rounds.state.failures
    outcome.restarts, outcome.plays = sum(rounds.restarts), dict(rounds.portfolio.plays)
    rounds.portfolio.report_choices(outcome)
    if (memory := rounds.main.memory) and (learner := memory.used):
        outcome.clauses = count = learner.clauses
        if count:
            outcome.clause_length = int(learner.literals) / int(count)
            outcome.clause_lbd = int(learner.levels) / int(count)
    outcome.solutions, outcome.solution = rounds.solutions, rounds.solution()
    outcome.bounds = [(time - began, bound) for time, bound in rounds.bounds]
    if rounds.optimiser:
        outcome.dual_bounds = [(time - began, bound) for time, bound in rounds.optimiser.duals]
    outcome.objective = rounds.bounds[-1][1] if rounds.bounds else None
    if rounds.solutions:
        proved = rounds.bounds and outcome.stopped_by is None
        outcome.status = Status.OPTIMUM if proved else Status.SAT
    if rounds.timeline:
        stop = outcome.stopped_by
        outcome.timeline = rounds.timeline.rows(
            f"stopped by {stop}" if stop else outcome.status.value
        )


def _limit(count: int | None) -> int:
    return NO_LIMIT if count is None else min(count, NO_LIMIT)
