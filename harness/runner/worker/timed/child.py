"""What happens inside a run's own process, from the fork on."""

import gc
import os
import pickle
import random
import resource
import signal
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from harness.runner.worker.timed.batch import Batch, take_turns
from harness.runner.worker.timed.incumbent import Incumbent, Kept
from harness.runner.worker.timed.process_tree import die_with_parent
from harness.store.records import Kind, Limits
from harness.suites.sources import Location, load
from solvers.errors import InputError, UnsupportedError
from solvers.model.problem import Problem
from solvers.outcome import Budget, Descent, Outcome, Status, extend_descent

if TYPE_CHECKING:
    from solvers.configuration import Configuration

REPORT = 3  # the descriptor on which a native run pickles its kind, then its outcome


@dataclass(frozen=True)
class Launch:
    """An external command, a native configuration, or a batch."""

    scratch: Path
    limits: Limits
    instance: Location
    seed: int
    command: Sequence[str] = ()
    configuration: "Configuration | None" = None
    batch: Batch | None = None
    # With the folder of the solver's own libraries, it is watched closely: for those, and so that
    # even brief programs are seen.
    watched: Path | None = None
    timeline: bool = False

    @property
    def kept(self) -> Kept:
        """Beside the scratch folder, which is removed before the run is judged."""
        return Kept._make(self.scratch.with_suffix(f".{name}") for name in Kept._fields)


class _LocalProgress:
    """Hears of each new best of local search, and is the `Keeper` of its assignment."""

    def __init__(self, path: Path, size: int, in_time: Callable[[], float | None]) -> None:
        self.descent: Descent = []
        self._kept, self._in_time = Incumbent(path), in_time
        self._kept.open(size)

    def __call__(self, checks: int, violated: int) -> None:
        if (cpu_s := self._in_time()) is not None:
            extend_descent(self.descent, cpu_s, checks, violated)
            self._kept.record(violated, cpu_s, checks)

    def keep(self, indices: Sequence[int], violated: int) -> None:
        self._kept.keep(indices, violated)


def kind_of(problem: Problem) -> Kind:
    if problem.objective is None:
        return "csp"
    return "min" if problem.objective.minimize else "max"


def become(launch: Launch, pipes: Sequence[int], processors: list[int], began: float) -> NoReturn:
    """`pipes` become standard output, standard error and REPORT."""
    code = 1
    try:
        _isolate(launch.scratch, pipes, processors)
        if launch.batch:
            _solve_batch(launch.instance, launch.batch, began)
            code = 0
        elif launch.configuration is None:
            signal.signal(signal.SIGPIPE, signal.SIG_DFL)
            signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
            os.environ["OMP_NUM_THREADS"] = str(launch.limits.cores or 1)
            try:
                os.execv(launch.command[0], list(launch.command))
            except OSError as error:
                print(f"cannot start {launch.command[0]}: {error.strerror}", file=sys.stderr)
        else:
            _solve(launch, launch.configuration, began)
            code = 0
    except InputError as error:  # in a user's class; it names the file and the line
        print(error, file=sys.stderr)
    except BaseException:
        traceback.print_exc()
    finally:
        try:
            sys.stdout.flush()
            sys.stderr.flush()
        finally:
            os._exit(code)


def _isolate(scratch: Path, pipes: Sequence[int], processors: list[int]) -> None:
    signal.set_wakeup_fd(-1)
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGCHLD):
        signal.signal(number, signal.SIG_DFL)
    os.setsid()
    die_with_parent()
    for target, pipe in enumerate(pipes, start=1):
        os.dup2(pipe, target, inheritable=target != REPORT)
    os.closerange(REPORT + 1, 2**16)
    if sys.platform == "linux" and processors:
        os.sched_setaffinity(0, processors)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.chdir(scratch)
    os.environ["TMPDIR"] = os.environ["PWD"] = str(scratch)


def _solve_batch(instance: Location, batch: Batch, began: float) -> None:
    problem, *results = take_turns(instance, batch, began)
    with os.fdopen(REPORT, "wb") as report:
        pickle.dump((kind_of(problem), *results, time.process_time()), report)


def _solve(launch: Launch, configuration: "Configuration", began: float) -> None:
    from solvers.native import solve

    gc.disable()  # a collection after the search could outlast the second of grace
    random.seed(launch.seed)  # for a user's class that draws from the module
    limits = launch.limits
    incumbent, duals = Incumbent(launch.kept.incumbent), Incumbent(launch.kept.duals)
    cpu_end, wall_end = limits.cpu_s or inf, began + (limits.wall_s or inf)

    def in_time() -> float | None:
        """The CPU time, unless a limit has passed."""
        cpu_s = time.process_time()
        return cpu_s if cpu_s <= cpu_end and time.monotonic() <= wall_end else None

    def note(values: Sequence[int], objective: int | None) -> None:
        if objective is not None:
            incumbent.post(values, objective, in_time())

    def note_dual(bound: int) -> None:
        duals.post((), bound, in_time())

    with os.fdopen(REPORT, "wb") as report:
        try:
            problem = load(launch.instance)
        except UnsupportedError as error:
            return pickle.dump(Outcome(Status.UNSUPPORTED, reason=str(error)), report)
        except InputError as error:
            return pickle.dump(InputError(str(error)), report)
        pickle.dump(kind_of(problem), report)
        report.flush()
        budget = Budget(nodes=limits.nodes, checks=limits.checks)
        local = None
        if configuration.is_local:
            local = _LocalProgress(launch.kept.nearest, len(problem.domains), in_time)
        outcome = solve(
            problem,
            configuration,
            seed=launch.seed,
            budget=budget,
            on_solution=note,
            on_dual=note_dual,
            lend=True,
            on_violated=local,
            timeline=launch.timeline,
        )
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # the answer is on its way
        outcome.bounds, outcome.descent = incumbent.bounds(), local.descent if local else []
        outcome.dual_bounds = duals.bounds()
        pickle.dump(outcome, report)
        report.flush()
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)  # freeing a large problem would be charged to the run
