"""The runs of a race, done by the runner on its workers and kept in a results folder."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from math import ceil, floor, inf, log10
from pathlib import Path
from typing import Any, Protocol, Self

from harness.entrants import Entrant, programs
from harness.experiment import Experiment
from harness.experiment.plan import Plan
from harness.experiment.resume import Ledger
from harness.runner.dispatch import dispatch
from harness.runner.job import Job, Lost, Pool
from harness.runner.session.interruption import deferred_signals
from harness.runner.session.running import open_pool, storing
from harness.store.records import Limits, Run
from harness.store.writer import Writer
from harness.tuning.candidates import Candidates
from harness.tuning.costs import Seen, seen_of
from harness.tuning.race import Request
from harness.tuning.record import DEFAULT, Candidate
from solvers.errors import InputError


class Tuner(Protocol):
    def next(self) -> Request | None: ...

    def hear(self, request: Request, seen: Seen) -> None: ...


class Lab:
    """`plan` gives the training instances, the limits and the number of jobs, and `clock` names
    the limit that costs are measured on."""

    def __init__(
        self,
        experiment: Experiment,
        plan: Plan,
        candidates: Candidates,
        clock: str,
        folder: Path,
        scheduler: str | None = None,
    ) -> None:
        default = candidates.entrant({})
        self._experiment, self._scheduler = experiment, scheduler
        self._plan = replace(plan, entrants=[default], pending=[(plan.instances[0], default, 0)])
        self._candidates, self._clock = candidates, clock
        self._pool: Pool | None = None
        with ExitStack() as stack:
            self._writer = writer = stack.enter_context(Writer(folder))
            writer.begin(
                [one.facts for one in plan.instances],
                [],
                plan.seeds,
                plan.limits,
                changed=lambda seen: programs.changed(seen, experiment.base),
            )
            # It is a new row once the default's code has changed, or a program that it starts.
            self.default_row = writer.admit(default.facts)
            self._ledger = Ledger(writer, plan.limits)
            self._ledger.catch_up()
            self._open = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        self._open.__exit__(*error)

    def serve(
        self,
        tuner: Tuner,
        watch: Callable[[Job, Run], None] = lambda *_: None,
        at_end: Callable[[], None] = lambda: None,
    ) -> None:
        """Does the tuner's runs until it wants no more. A stored run is not done again.
        `at_end` is called whatever ends it, and before a signal takes effect."""
        requests: dict[Job, Request] = {}
        rows: dict[str, int] = {}

        def next_job() -> Job | None:
            while not signals and (request := tuner.next()):
                entrant, instance = (
                    self._entrant(request.candidate),
                    plan.instances[request.instance],
                )
                if entrant.facts.name not in rows:
                    rows[entrant.facts.name] = self._writer.admit(entrant.facts)
                if stored := self._ledger.find(rows[entrant.facts.name], instance, request.seed):
                    tuner.hear(request, seen_of(stored, self._clock))
                    continue
                facts, limits = instance.facts, self._capped(request)
                job = Job(facts.name, instance.path, facts.hash, entrant, request.seed, limits)
                requests[job] = request
                return job
            return None

        plan = self._plan
        with deferred_signals() as signals, ExitStack() as stack:
            stack.callback(at_end)
            if (first := next_job()) is None:  # and so no worker is started
                return
            if self._pool is None:
                pool = open_pool(self._experiment, plan, self._scheduler, self._writer.folder)
                self._pool = self._open.enter_context(closing(pool))
            work = _Work(first, next_job)
            dispatched = dispatch(self._pool, work, lambda: bool(signals), adaptive=True)
            with closing(storing(plan, dispatched, self._writer)) as ends:
                for job, run in ends:
                    if isinstance(run, Lost):
                        raise InputError(f"{job}: {run.cause}; tune again to go on")
                    hit = run.stopped_by
                    capped = bool(hit and getattr(job.limits, hit) != getattr(plan.limits, hit))
                    tuner.hear(requests.pop(job), seen_of(run, self._clock, capped=capped))
                    watch(job, run)

    def _entrant(self, candidate: Candidate) -> Entrant:
        return self._candidates.entrant({} if candidate.key == DEFAULT else candidate.values)

    def _capped(self, request: Request) -> Limits:
        limits = self._plan.limits
        for name, cap, way in (self._clock, request.cap, ceil), ("cpu_s", request.cpu_s, floor):
            if cap < inf and (cap := _rounded(cap, way)) < (getattr(limits, name) or inf):
                lower: dict[str, Any] = {name: cap if name.endswith("_s") else ceil(cap)}
                limits = replace(limits, **lower)
        return limits


class _Work(Iterator[Job]):
    """Unlike a generator, it may have a job again after it had none."""

    def __init__(self, first: Job, more: Callable[[], Job | None]) -> None:
        self._waiting, self._more = deque([first]), more

    def __next__(self) -> Job:
        if job := self._waiting.pop() if self._waiting else self._more():
            return job
        raise StopIteration


def _rounded(amount: float, way: Callable[[float], int]) -> float:
    """To two digits, since the folder has a row for each set of limits."""
    unit = 10.0 ** (floor(log10(amount)) - 1)
    return round(way(amount / unit) * unit, 12)
