"""Keeping a pool busy."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain, groupby, islice

from harness.entrants import Native
from harness.runner.job import Job, Lost, Pool, Result, Shared
from harness.runner.pool import LocalPool
from harness.runner.worker.timed.batch import MOST_RUNS
from harness.store.records import Ending, Run
from solvers.errors import InputError

TICK = 0.1  # seconds
ATTEMPTS = 3
# A shutdown signals every process in turn, so a solver may die just before we hear of it.
# Endings that a signal can cause are held back this long, and dropped if we are stopped meanwhile.
DOUBT_S = 0.3
DOUBTFUL = (Ending.CRASHED, Ending.GAVE_UP, Ending.WRONG)


def in_batches(work: Iterable[Job]) -> Iterator[Job]:
    """Joins the runs of built-in configurations that follow each other on an instance."""
    for (_, content), group in groupby(work, lambda job: (job.instance, job.hash)):
        while jobs := list(islice(group, MOST_RUNS)):
            yield from (job for job in jobs if not _may_share(job))
            if sharing := list(filter(_may_share, jobs)):
                # The first run finds the caches cold, so that is not always the same entrant's.
                first = int(content[-6:], 16) % len(sharing)
                yield _batch(sharing[first:] + sharing[:first])


def _may_share(job: Job) -> bool:
    """A user's class could leave something behind for the next run."""
    return isinstance(job.entrant, Native) and not job.entrant.configuration.sources


def _batch(jobs: Sequence[Job]) -> Job:
    return replace(jobs[0], followers=tuple(jobs[1:]))


def _split(head: Job, result: Result) -> tuple[list[tuple[Job, Run]], list[Job]]:
    """What a batch has done, and the jobs for the rest. If it did nothing, each goes alone."""
    jobs = [replace(head, followers=()), *head.followers]
    if not isinstance(result, Shared) or not result.runs:
        return [], jobs
    count = len(result.runs)
    alone, rest = jobs[count : count + result.stuck], jobs[count + result.stuck :]
    return list(zip(jobs, result.runs, strict=False)), alone + ([_batch(rest)] if rest else [])


def dispatch(
    pool: Pool, work: Iterable[Job], stop: Callable[[], bool], *, adaptive: bool = False
) -> Iterator[list[tuple[Job, Run | Lost]]]:
    """Yields what has finished, at least every TICK. A lost job is first tried again.

    `adaptive` work depends on the results, so they come before it is asked for more. It may have
    no job now and some later, and is over once it has none while nothing runs.
    """
    fresh = iter(work)
    again: deque[Job] = deque()
    losses: Counter[Job] = Counter()
    held: deque[tuple[float, Job, Run]] = deque()
    flying = 0
    finished: list[tuple[Job, Run | Lost]] = []
    while not stop():
        if adaptive:
            yield finished
            finished = []
            if stop():
                break
        while pool.has_room() and (job := again.popleft() if again else next(fresh, None)):
            pool.submit(job)
            flying += 1
        yield finished  # after refilling: the slots work while the caller stores
        finished = []
        if not flying and not held and pool.has_room():
            return
        for job, result in pool.collect(TICK):
            flying -= 1
            if isinstance(result, Lost) and result.fatal:
                raise InputError(f"{job}: {result.cause}")
            if isinstance(result, Shared) or job.followers:
                done, rest = _split(job, result)
                finished += done
                again += rest
                continue
            if isinstance(result, Lost):
                losses[job] += 1
            if isinstance(result, Lost) and not result.certain and losses[job] < ATTEMPTS:
                again.append(job)
            elif isinstance(result, Run) and result.outcome in DOUBTFUL:
                held.append((time.monotonic() + DOUBT_S, job, result))
            else:
                finished.append((job, result))
        while held and held[0][0] < time.monotonic() and not stop():
            finished.append(held.popleft()[1:])
    yield finished


def run_each(jobs: Sequence[Job]) -> list[Run]:
    """One at a time on this machine, outside any experiment. They have the same `cores`."""
    if not jobs:
        return []
    native = any(isinstance(job.entrant, Native) for job in jobs)
    runs = {}
    with closing(LocalPool(1, native=native, cores=jobs[0].limits.cores)) as pool:
        for job, result in chain.from_iterable(dispatch(pool, jobs, lambda: False)):
            if isinstance(result, Lost):
                raise InputError(f"{job}: {result.cause}")
            runs[job] = result
    return [runs[job] for job in jobs]
