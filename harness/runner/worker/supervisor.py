"""The process behind one job slot. It does all that is not timed: converting, and checking.

Before it has read any instance it forks a monitor, which stays small and forks the runs. Both
adopt orphans, and each cleans up if the other dies. The monitor also watches the runner.
"""

import gc
import os
import re
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe, wait
from pathlib import Path
from typing import NoReturn

from harness.entrants import External, Native, commands, programs
from harness.runner import machine
from harness.runner.job import Job, Lost, LostError, Result, Shared
from harness.runner.worker.judge import judge_batch, judge_external, judge_native
from harness.runner.worker.timed.batch import Batch, batch_limits
from harness.runner.worker.timed.child import Launch
from harness.runner.worker.timed.monitor import Monitor, Trace
from harness.runner.worker.timed.process_tree import ProcessTree, adopt_orphans
from harness.runner.worker.tiny import SATISFIABLE
from harness.runner.worker.untimed import bounded
from harness.store.database.hashes import same_writing, stamp
from harness.store.records import Ending, Run
from harness.suites.generators import Spec
from harness.suites.names import stem
from harness.suites.sources import load
from harness.xcsp import is_xcsp3, read, write
from harness.xcsp.writing.plain import copy_plain
from solvers.errors import InputError, UnsupportedError
from solvers.external import PEERS
from solvers.model.problem import Problem
from solvers.outcome import Status

_ENDING_SIGNALS = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT)
WATCHED_RUNS = 3  # of each command, closely


class Supervisor:
    def __init__(self, monitor: Connection, root: Path, start_up_s: float | None = None) -> None:
        self._monitor = monitor
        self._start_up_s = start_up_s
        self._begun: Counter[tuple[str, ...]] = Counter()
        self._root = root
        self._hash = ""
        self._problem: Problem | Exception | None = None
        self._copies: dict[bool, tuple[Path, str]] = {}

    def run(self, job: Job) -> Run | Shared:
        if job.hash != self._hash:
            self._hash, self._problem, self._copies = job.hash, None, {}
            _remove(self._root / "instance")
        if job.followers:
            return self._batch(job)
        try:
            if isinstance(job.entrant, Native):
                run = self._native(job, job.entrant)
            else:
                run = self._external(job, job.entrant)
        except UnsupportedError as error:
            cause = f"arena cannot check an answer: {error}"
            run = Run(Status.UNSUPPORTED, Ending.UNSUPPORTED, message=cause)
        run.hardware = machine.hardware()
        run.message = run.message.encode(errors="backslashreplace").decode()
        return run

    def _load(self, job: Job) -> Problem:
        if self._problem is None:
            try:
                self._problem = load(job.path)
            except (InputError, UnsupportedError, LostError) as error:
                self._problem = error
        if isinstance(self._problem, Exception):
            raise self._problem.with_traceback(None)
        return self._problem

    def _native(self, job: Job, entrant: Native) -> Run:
        entrant.configuration.prepare()  # compiling a user's class is not part of the run
        launch = Launch(
            self._root / "run",
            job.limits,
            job.path,
            job.seed,
            (),
            entrant.configuration,
            timeline=job.timeline,
        )
        for path in launch.kept:
            path.unlink(missing_ok=True)
        trace = self._timed(launch)
        with bounded("checking the answer", job.limits):
            run = judge_native(trace, launch.kept, lambda: self._load(job))
        run.command, run.start_up_s = _command(job, entrant), self._start_up_s
        return run

    def _batch(self, head: Job) -> Shared:
        jobs = [(j, j.entrant) for j in (head, *head.followers) if isinstance(j.entrant, Native)]
        batch = Batch([(entrant.configuration, job.seed) for job, entrant in jobs], head.limits)
        launch = Launch(self._root / "run", batch_limits(head.limits), head.path, 0, batch=batch)
        trace = self._timed(launch)
        try:
            with bounded("checking the answers", head.limits):
                shared = judge_batch(trace, lambda: self._load(head))
        except UnsupportedError:
            return Shared([], stuck=True)
        for run, (job, entrant) in zip(shared.runs, jobs, strict=False):
            run.command, run.hardware = _command(job, entrant), machine.hardware()
            run.start_up_s = self._start_up_s
        return shared

    def _external(self, job: Job, entrant: External) -> Run:
        try:
            with bounded("reading the instance", job.limits):
                problem = self._load(job)
                path = self._copy(job, problem, entrant.converted)
        except InputError as error:
            return Run(Status.UNKNOWN, Ending.BAD_INSTANCE, message=str(error))
        scratch = self._root / "run"
        heap = max((job.limits.memory_mb or 0) * 85 // 100 - 128, 32)
        values = vars(job.limits) | {"instance": path, "seed": job.seed, "scratch": scratch}
        values |= {"heap_mb": heap, "cores": job.limits.cores or 1}
        command = commands.fill(entrant.template, values, final=True)
        may_wrap = not entrant.peer or bool(entrant.program)  # an adapter knows its peer's version
        self._begun[entrant.template] += 1
        closely = may_wrap and self._begun[entrant.template] <= WATCHED_RUNS
        watched = entrant.base.resolve() if closely else None
        began = time.time_ns()
        trace = self._timed(Launch(scratch, job.limits, path, job.seed, command, watched=watched))
        inner = self._inner_programs(trace, entrant, began) if may_wrap else {}
        with bounded("checking the answer", job.limits):
            run = judge_external(trace, problem)
        run.command, run.programs = command, inner
        if trace.client and not run.message:
            run.message = (
                f"its work through {trace.client} cannot be followed: charged its wall time"
            )
        if entrant.peer:
            vars(run).update(PEERS[entrant.peer].counters(trace.log))
        return run

    def _inner_programs(self, trace: Trace, entrant: External, began: int) -> dict[str, str]:
        """The hashes of those that ran, and that the entrant's version does not cover."""
        words = dict.fromkeys(entrant.files, "/")
        for path, seen in trace.programs.items():
            with suppress(OSError):  # a temporary file
                if not path.is_relative_to(self._root.resolve()):
                    if not same_writing(stamp(path), seen.stamp):
                        raise LostError(Lost(f"{path} changed during the run"))
                    words[path] = seen.word
        for path in programs.named_by(words):
            near = any(map(path.is_relative_to, (entrant.base, entrant.base.resolve())))
            with suppress(OSError):
                if near and path.stat().st_ctime_ns < began:  # not one that the run has written
                    words[path] = "/"
        return programs.identify(words, entrant.base, but=entrant.files)

    def _copy(self, job: Job, problem: Problem, converted: bool) -> Path:
        """A solver never sees the user's own file, which it could change."""
        with suppress(KeyError, OSError):
            path, made = self._copies[converted]
            if stamp(path) == made:
                return path
        as_it_is = isinstance(job.path, Path) and not converted
        name = job.path.name if as_it_is else f"{stem(job.path.name)}.xml"
        path = (
            self._root
            / "instance"
            / str(int(converted))
            / re.sub(r"[^\w.-]|^-", "_", name, flags=re.A)
        )
        _remove(path.parent)
        path.parent.mkdir(parents=True)
        if not isinstance(job.path, Path):
            write(problem, path)
        elif not converted:
            shutil.copyfile(job.path, path)
        elif is_xcsp3(job.path):
            copy_plain(job.path, path)
        else:
            write(problem, path)
        self._copies[converted] = path, stamp(path)
        return path

    def _timed(self, launch: Launch) -> Trace:
        launch.scratch.mkdir(parents=True)
        try:
            self._monitor.send(launch)
            trace: Trace = self._monitor.recv()
        except (EOFError, ConnectionError):
            raise SystemExit from None
        full = trace.exit and shutil.disk_usage(self._root).free < machine.MB
        _remove(launch.scratch)
        if full and not trace.stopped_by:
            raise OSError(f"{self._root.parent} is full; make room, or set TMPDIR")
        if trace.paused:
            raise LostError(Lost("the machine, or its batch job, was suspended meanwhile"))
        return trace


def _command(job: Job, entrant: Native) -> list[str]:
    command = ["arena", "solve", str(job.path), *entrant.words, "--seed", str(job.seed)]
    for flag, limit in ("check", job.limits.checks), ("node", job.limits.nodes):
        command += [f"--{flag}-limit", str(limit)] if limit else []
    return command


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():  # a solver made part of it read-only
        folder.chmod(0o700)
        for parent, children, _ in os.walk(folder):
            for child in (Path(parent, name) for name in children):
                if not child.is_symlink():
                    child.chmod(0o700)
        shutil.rmtree(folder, ignore_errors=True)


def _monitor(supervisor: Connection, lifeline: int, root: Path, processors: list[int]) -> NoReturn:
    parent = os.getppid()
    try:
        for number in _ENDING_SIGNALS:
            signal.signal(number, lambda *_: sys.exit())
        adopt_orphans()
        monitor = Monitor([lifeline, supervisor.fileno()], processors)
        gc.freeze()
        while lifeline not in wait([supervisor, lifeline]):
            supervisor.send(monitor.run(supervisor.recv()))
    finally:
        try:
            for number in _ENDING_SIGNALS:
                signal.signal(number, signal.SIG_IGN)
            ProcessTree().kill()
            if os.getppid() == parent:
                os.kill(parent, signal.SIGKILL)  # it may be minutes into reading an instance
            _remove(root)
        finally:
            os._exit(0)


def _warm_up(root: Path) -> None:
    """So that no run pays for imports."""
    import solvers.native.selection  # noqa: F401
    from solvers.configuration import configure
    from solvers.native import solve

    (root / "warm.xml").write_text(SATISFIABLE)
    solve(read(root / "warm.xml"), configure("default"))
    solve(Spec.parse("F-n=4-m=3-p1=1-p2=0.2-0").problem(), configure("kappa+mnc", "classic"))


def main(
    channel: int, lifeline: int, native: bool, cores: int, place: int | None, start_up_s: float
) -> None:
    """Serves jobs on `channel` until `lifeline` closes."""
    runner = Connection(channel)
    adopt_orphans()
    root = Path(tempfile.mkdtemp(prefix="arena-"))
    try:
        if native:
            _warm_up(root)
        processors = machine.claim_processors(cores, place) if cores else []
        ours, theirs = Pipe()
        if not os.fork():
            ours.close()
            _monitor(theirs, lifeline, root, processors)
        theirs.close()
        supervisor = Supervisor(ours, root, round(start_up_s, 6))
        with suppress(EOFError, ConnectionError):
            while True:
                runner.send(_attempt(supervisor, runner.recv()))
    except Exception as error:
        with suppress(ConnectionError):
            runner.send(Lost(f"its supervisor failed: {error!r}", fatal=True))
    finally:
        ProcessTree().kill()
        _remove(root)


def _attempt(supervisor: Supervisor, job: Job) -> Result:
    try:
        return supervisor.run(job)
    except LostError as error:
        return error.lost
    except (OSError, InputError) as error:
        return Lost(str(error), fatal=True)
    except Exception as error:
        return Lost(f"arena failed to check it: {error!r}")
