"""A batch: short native runs, one after another in one process, on one loaded instance.

It keeps only runs that end by themselves within a short slice. Any other is done again in a process
of its own, so a batch never decides a timeout, a lack of memory or a crash.
"""

import gc
import signal
from collections.abc import Sequence
from dataclasses import replace
from time import monotonic, process_time
from typing import TYPE_CHECKING, NamedTuple

from harness.runner.worker.timed.capture import add_bound
from harness.store.records import Limits
from harness.suites.sources import Location, load
from solvers.model.problem import Problem
from solvers.outcome import Budget, Outcome

if TYPE_CHECKING:
    from solvers.configuration import Configuration

MOST_RUNS = 128
SLICE_S = 0.25  # of CPU time for a run, loading included
REHEARSAL_NODES = 8
BATCH_S = 1.0  # of wall time, after which no further run starts


class Batch(NamedTuple):
    turns: Sequence[tuple["Configuration", int]]  # each with its seed
    limits: Limits  # of each run


class Finished(NamedTuple):
    """The times include all the loading and set-up that the run shared."""

    outcome: Outcome
    cpu_s: float
    wall_s: float


def batch_limits(limits: Limits) -> Limits:
    """For the whole process; they matter only if it hangs or swells."""
    return Limits(cpu_s=4 * BATCH_S, wall_s=30 * BATCH_S, memory_mb=limits.memory_mb)


def take_turns(
    instance: Location, batch: Batch, began: float
) -> tuple[Problem, list[Finished], bool, float]:
    """The first runs, whether the one after them has to run alone, and the seconds that a run
    saves by finding the process warm. Call it in a new process."""
    from solvers.native import Prepared, solve

    turns, limits = batch
    gc.disable()
    signal.setitimer(signal.ITIMER_PROF, SLICE_S)  # a long load ends the process
    problem = load(instance)
    signal.setitimer(signal.ITIMER_PROF, 0)
    prepared, finished = Prepared(problem), list[Finished]()
    load_cpu_s, load_wall_s = process_time(), monotonic() - began
    budget = Budget(cpu_s=SLICE_S - load_cpu_s, nodes=limits.nodes, checks=limits.checks)
    # A new process is slow to touch its memory, which the first run alone would pay for.
    rehearsal = replace(budget, nodes=REHEARSAL_NODES)
    spent = []
    for _ in "cold", "warm":
        cpu_began = process_time()
        outcome = solve(prepared, turns[0][0], budget=rehearsal)
        spent.append(outcome.reused_s + process_time() - cpu_began)
        if outcome.stopped_by in ("time", "signal"):
            return problem, finished, True, 0.0
        gc.collect(0)
    saved_s = max(spent[0] - spent[1], 0.0)
    for configuration, seed in turns:
        cpu_began, wall_began = process_time(), monotonic()
        if finished and wall_began - began > BATCH_S:
            break
        outcome = solve(prepared, configuration, seed=seed, budget=budget)
        cpu_s = load_cpu_s + outcome.reused_s + process_time() - cpu_began
        wall_s = load_wall_s + outcome.reused_s + monotonic() - wall_began
        if outcome.stopped_by in ("time", "signal") or limits.passed(cpu_s=cpu_s, wall_s=wall_s):
            return problem, finished, True, saved_s
        before = load_cpu_s + outcome.reused_s
        for bounds in outcome.bounds, outcome.dual_bounds:
            found, bounds[:] = bounds[:], []
            for time, objective in found:
                add_bound(bounds, before + time, objective)
        outcome.descent = [(round(before + p[0], 4), *p[1:]) for p in outcome.descent]
        finished.append(Finished(outcome, round(cpu_s, 6), round(wall_s, 6)))
        gc.collect(0)  # or the next run would pay for this one's garbage
    return problem, finished, False, saved_s
