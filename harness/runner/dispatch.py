"""Keeping a pool busy."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator

from harness.runner.job import Job, Lost, Pool
from harness.store.records import Ending, Run
from solvers.errors import InputError

TICK = 0.1  # seconds
ATTEMPTS = 3
# A shutdown signals every process in turn, so a solver may die just before we hear of it.
# Endings that a signal can cause are held back this long, and dropped if we are stopped meanwhile.
DOUBT_S = 0.3
DOUBTFUL = (Ending.CRASHED, Ending.GAVE_UP, Ending.WRONG)


def dispatch(
    pool: Pool, work: Iterable[Job], stop: Callable[[], bool]
) -> Iterator[list[tuple[Job, Run | Lost]]]:
    """Yields what has finished, at least every TICK. A lost job is first tried again."""
    fresh = iter(work)
    again: deque[Job] = deque()
    losses: Counter[Job] = Counter()
    held: deque[tuple[float, Job, Run]] = deque()
    flying = 0
    finished: list[tuple[Job, Run | Lost]] = []
    while not stop():
        while pool.has_room() and (job := again.popleft() if again else next(fresh, None)):
            pool.submit(job)
            flying += 1
        yield finished  # after refilling: the slots work while the caller stores
        finished = []
        if not flying and not held and pool.has_room():
            return
        for job, result in pool.collect(TICK):
            flying -= 1
            if isinstance(result, Lost):
                if result.fatal:
                    raise InputError(f"{job}: {result.cause}")
                losses[job] += 1
            if isinstance(result, Lost) and losses[job] < ATTEMPTS:
                again.append(job)
            elif isinstance(result, Run) and result.outcome in DOUBTFUL:
                held.append((time.monotonic() + DOUBT_S, job, result))
            else:
                finished.append((job, result))
        while held and held[0][0] < time.monotonic() and not stop():
            finished.append(held.popleft()[1:])
    yield finished
