"""An experiment from start to end: plan it, try its entrants, run it, store it."""

import platform
import time
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from math import inf
from pathlib import Path

from harness.entrants import Entrant, External, Native, programs
from harness.experiment.entrants import resolve_entrants
from harness.experiment.file import blaming
from harness.experiment.plan import Plan
from harness.experiment.resume import reconcile
from harness.experiment.schema import Experiment
from harness.experiment.shard import Shard
from harness.experiment.suite import Instance, find_sources, prepare
from harness.runner import machine
from harness.runner.dispatch import dispatch, in_batches
from harness.runner.job import Job, Lost, Pool
from harness.runner.pool import LocalPool
from harness.runner.session import consent, trial
from harness.runner.session.display import Display
from harness.runner.session.interruption import deferred_signals
from harness.runner.session.limits import effective_limits, require_walltime
from harness.store.database.connection import MALFORMED, explained
from harness.store.database.hashes import Hashes, digest, same_writing, stamp
from harness.store.records import Ending, Run
from harness.store.writer import Writer
from harness.version import arena_version
from solvers.errors import InputError, unknown
from solvers.external import PEERS

COMMIT_S = 0.4


@dataclass(frozen=True)
class Summary:
    folder: Path
    total: int  # the experiment's runs, or the shard's
    ran: int  # those stored by this call
    remaining: int  # those left by `until` or `budget`, or lost
    lost: int


def plan_experiment(
    experiment: Experiment,
    out: Path | str,
    jobs: int | None = None,
    *,
    scheduler: str | None = None,
    retry: Collection[str] = (),
    keep_stale: bool = False,
    shard: str | None = None,
) -> Plan:
    """What `run_experiment` would do. The folder is neither made nor changed."""
    planned = _planned(experiment, Path(out), jobs, scheduler, retry, keep_stale, shard, dry=True)
    with planned as (plan, _):
        return plan


def run_experiment(
    experiment: Experiment,
    out: Path | str,
    jobs: int | None = None,
    *,
    scheduler: str | None = None,
    retry: Collection[str] = (),
    keep_stale: bool = False,
    shard: str | None = None,
    until: datetime | None = None,
    try_first: bool | None = None,
    quiet: bool = False,
    suite: Sequence[Instance] | None = None,
    budget: float = inf,
) -> Summary:
    """Does the runs that `out` lacks, and makes this the folder's current experiment.

    `retry` names outcomes to run again. `try_first` forces or skips the trial of users' solvers.
    With a `shard` such as "2/8", it does only that part of them.
    `suite` stands in for the experiment's instances, if the caller has them ready.
    It stops, as at `until`, once the runs that it has stored took `budget` CPU seconds.
    A signal to stop is passed on only when the finished runs are stored.
    """
    out, ran, lost = Path(out), 0, 0
    planned = _planned(
        experiment, out, jobs, scheduler, retry, keep_stale, shard, dry=False, suite=suite
    )
    with planned as (plan, writer):
        display = Display(quiet)
        display.announce(experiment, plan)
        if plan.pending and budget > 0:
            with (
                deferred_signals() as signals,
                closing(open_pool(experiment, plan, scheduler, out)) as pool,
            ):

                def stop() -> bool:
                    return bool(signals) or (until is not None and time.time() >= until.timestamp())

                if plan.worst_case_s > trial.LONG_S if try_first is None else try_first:
                    waiting = dict.fromkeys(entrant for _, entrant, _ in plan.pending)
                    trial.try_out(pool, list(waiting), plan.limits, stop)
                ran, lost = execute(plan, experiment.batches, pool, writer, display, stop, budget)
    return Summary(out, plan.total, ran, len(plan.pending) - ran, lost)


@contextmanager
def _planned(
    experiment: Experiment,
    out: Path,
    jobs: int | None,
    scheduler: str | None,
    retry: Collection[str],
    keep_stale: bool,
    shard: str | None,
    *,
    dry: bool,
    suite: Sequence[Instance] | None = None,
) -> Iterator[tuple[Plan, Writer]]:
    endings = [ending.value for ending in Ending]
    retry = {word.replace("-", " ") for word in retry}
    for word in sorted(retry - set(endings)):
        raise InputError(unknown("outcome to retry", word, endings))
    part = None if shard is None else Shard.parse(shard)
    cluster = None if scheduler else experiment.cluster
    local = not scheduler and not cluster
    if not local and jobs is not None:
        raise InputError("--jobs is for local runs: on a cluster, each worker thread does one run")
    machine.require_jobs(jobs)
    limits = effective_limits(experiment, local=local, jobs=jobs)
    if local:
        with blaming(experiment, "limits", "cores"):
            machine.require_cores(jobs, limits.cores)
        with blaming(experiment, "limits", "memory_mb"):
            jobs = machine.fit_jobs(jobs, limits.memory_mb or 0, limits.cores)
    elif cluster:
        with blaming(experiment, "cluster", "walltime"):
            require_walltime(cluster, limits)
        jobs = cluster.jobs * cluster.cores
    entrants = resolve_entrants(experiment, limits)
    sources = {} if suite else find_sources(experiment)
    with Writer(out, scratch=dry) as writer:
        instances = suite or prepare(experiment, sources, Hashes(writer.database))
        writer.commit()  # the hashes are worth keeping even if the trial fails
        plan = Plan(limits, entrants, instances, experiment.seeds, jobs, experiment.unlisted, part)
        settings = experiment.model_dump(mode="json", exclude_defaults=True)
        settings["base"] = str(experiment.base)
        if not dry:
            consent.remember(settings)
        writer.begin(
            [instance.facts for instance in instances],
            [entrant.facts for entrant in entrants],
            experiment.seeds,
            limits,
            file=experiment.text,
            settings=settings,
            versions=_versions(plan),
            changed=lambda seen: programs.changed(seen, experiment.base),
        )
        with explained(out, *MALFORMED):
            reconcile(plan, writer, retry, keep_stale)
        yield plan, writer


def _versions(plan: Plan) -> dict[str, str]:
    versions = {"arena": arena_version(), "python": platform.python_version()}
    for entrant in plan.entrants:
        native = isinstance(entrant, Native)
        name = "engine" if native else entrant.facts.solver
        if versions.setdefault(name, entrant.facts.version) != entrant.facts.version:
            versions[entrant.facts.name] = entrant.facts.version
        if isinstance(entrant, External) and entrant.peer:
            versions |= PEERS[entrant.peer].platform()
    return versions


def open_pool(experiment: Experiment, plan: Plan, scheduler: str | None, out: Path) -> Pool:
    if scheduler or experiment.cluster:
        try:
            from harness.runner.cluster.slots import DaskPool

            return DaskPool(scheduler, experiment.cluster, plan.limits, out)
        except ModuleNotFoundError as missing:
            advice = "install it with: pip install 'csp-arena[cluster]'"
            raise InputError(f"{missing.name} is missing; {advice}") from missing
    native = any(isinstance(entrant, Native) for _, entrant, _ in plan.pending)
    return LocalPool(plan.jobs or 1, native=native, cores=plan.limits.cores)


def jobs_of(plan: Plan) -> Iterator[Job]:
    for instance, entrant, seed in plan.pending:
        facts = instance.facts
        yield Job(facts.name, instance.path, facts.hash, entrant, seed, plan.limits)


def execute(
    plan: Plan,
    batches: bool,
    pool: Pool,
    writer: Writer,
    display: Display,
    stop: Callable[[], bool],
    budget: float = inf,
) -> tuple[int, int]:
    """Returns the numbers of runs stored and lost."""
    ran = lost = 0
    work = in_batches(jobs_of(plan)) if batches else jobs_of(plan)
    dispatched = dispatch(pool, work, lambda: stop() or budget <= 0, adaptive=budget < inf)
    with display.progress(plan), closing(storing(plan, dispatched, writer)) as ends:
        for job, result in ends:
            if isinstance(result, Lost):
                lost += 1
                display.say(f"Not stored: {job}: {result.cause}")
            else:
                ran += 1
                budget -= result.cpu_s or 0
                display.advance(job, result)
    return ran, lost


def storing(
    plan: Plan, dispatched: Iterable[list[tuple[Job, Run | Lost]]], writer: Writer
) -> Generator[tuple[Job, Run | Lost]]:
    """Stores each run and passes it on, as long as its instance and its code have not changed."""
    known = {one.path: (one.stamp, one.facts.hash) for one in plan.instances}

    def know(entrant: Entrant) -> None:
        for path, made in entrant.files.items():
            if path not in known:
                known[path] = made, digest(path)

    for entrant in plan.entrants:
        know(entrant)
    writer.commit()
    committed = time.monotonic()
    try:
        for finished in dispatched:
            for job, result in finished:
                know(job.entrant)
                for path in (job.path, *job.entrant.files):
                    if isinstance(path, Path):
                        known[path] = _unchanged(path, *known[path])
                if isinstance(job.entrant, External):
                    ran_too = {} if isinstance(result, Lost) else result.programs
                    _note_programs(job.entrant, ran_too, writer)
                if not isinstance(result, Lost):
                    own = None if job.limits == plan.limits else job.limits
                    writer.add(job.instance, job.entrant.facts.name, job.seed, result, own)
                yield job, result
            if time.monotonic() - committed > COMMIT_S:
                writer.commit()
                committed = time.monotonic()
    finally:
        writer.commit()


def _note_programs(entrant: External, ran: Mapping[str, str], writer: Writer) -> None:
    """One that only a worker has is left out: no later plan could tell whether it has changed."""
    name, base = entrant.facts.name, entrant.base
    for program in programs.changed(writer.programs(name), base):
        raise _changed(program)
    seen = {key: made for key, made in ran.items() if programs.content(key, base)}
    for program in programs.changed(seen, base):
        raise InputError(
            f"{name} ran a {program} that differs from the one now on this machine; "
            "the runs from before are stored"
        )
    writer.add_programs(name, seen)


def _unchanged(path: Path, made: str, content: str) -> tuple[str, str]:
    """The file's stamp now, and its hash. A new hard link or mode changes only the stamp."""
    now = stamp(path)
    if now != made and not (same_writing(now, made) and digest(path) == content):
        raise _changed(path)
    return now, content


def _changed(file: Path | str) -> InputError:
    return InputError(
        f"{file} changed during the experiment; the runs from before "
        "are stored, and `arena run --dry-run` shows what is now stale"
    )
