"""The moves of the permutation flow shop."""

from collections.abc import Sequence
from typing import Final, final

from librt.random import Random
from librt.vecs import vec
from mypy_extensions import i64

CLIMBERS: Final = ("insertion", "adjacent swaps")
MUTATIONS: Final = ("swap", "shift")
RUINS: Final = ("iterated greedy", "rebuild a block")
SCATTERED: Final[i64] = 4  # jobs that each ruin takes out
BLOCK: Final[i64] = 6
NEVER: Final[i64] = 1 << 62


@final
class JobOrder:
    """A `Solution`, whose cost is the makespan. `times` has a row for each job. It starts as the
    order of Nawaz, Enscore and Ham.

    Row r of the heads says when each machine has done the first r jobs, and row r of the tails
    how long the last r take from there. With them, all places for a job are tried in the time of
    one makespan (Taillard's acceleration). A row is worked out only once it is needed.
    """

    def __init__(self, times: Sequence[Sequence[int]], seed: i64) -> None:
        self.jobs: Final[i64] = len(times)
        self.machines: Final[i64] = len(times[0])
        self.random: Final = Random(seed)
        self.cost: i64 = 0
        self._times: Final = vec[i64]([time for row in times for time in row])
        self._heads: Final = vec[i64]([0] * (len(self._times) + self.machines))
        self._tails: Final = self._heads[:]
        self._known_heads: i64 = 0
        self._known_tails: i64 = 0
        self._order = vec[i64]([0] * self.jobs)
        self._size: i64 = 0
        self._removed: Final = vec[i64]([0] * BLOCK)
        self._settled = False  # no insertion improves it
        for _, job in sorted([(-sum(row), job) for job, row in enumerate(times)]):
            self._insert(job, self._best_place(job, NEVER))
        self._accepted = self._order[:]
        self._accepted_cost = self.cost
        self._accepted_settled = False

    def apply(self, move: i64) -> None:
        if move >= 2:
            self._settled = False
            if move < 4:
                self._mutate(move == 2)
            else:
                self._rebuild(move == 5)
        elif not self._settled:
            if move == 0:
                self._climb_by_insertion()
            else:
                self._climb_by_swaps()

    def accept(self) -> None:
        self._accepted = self._order[:]
        self._accepted_cost, self._accepted_settled = self.cost, self._settled

    def reject(self) -> None:
        self._order = self._accepted[:]
        self.cost, self._settled = self._accepted_cost, self._accepted_settled
        self._known_heads = self._known_tails = 0

    def values(self) -> list[int]:
        return memoryview(self._order).tolist()

    def _climb_by_insertion(self) -> None:
        idle: i64 = 0
        place = self.random.randrange(self.jobs)
        while idle < self.jobs:
            place = (place + 1) % self.jobs
            job = self._remove(place)
            best = self._best_place(job, self.cost - 1)
            self._insert(job, place if best < 0 else best)
            idle = idle + 1 if best < 0 else i64(0)
        self._settled = True

    def _climb_by_swaps(self) -> None:
        idle: i64 = 0
        place = self.random.randrange(self.jobs)
        while idle < self.jobs - 1:
            place = (place + 1) % (self.jobs - 1)
            job = self._remove(place)
            self._know(place + 1, self._size - place - 1)
            makespan = self._makespan(job, place + 1, self.cost)
            self._insert(job, place + i64(makespan < self.cost))
            idle = i64(0) if makespan < self.cost else idle + 1
            self.cost = min(self.cost, makespan)

    def _mutate(self, swap: bool) -> None:
        first, second = self.random.randrange(self.jobs), self.random.randrange(self.jobs)
        if swap:
            self._order[first], self._order[second] = self._order[second], self._order[first]
            self._outdate(min(first, second), self.jobs - 1 - max(first, second))
        job = self._remove(second if swap else first)
        self._know(second, self._size - second)
        self.cost = self._makespan(job, second, NEVER)
        self._insert(job, second)

    def _rebuild(self, block: bool) -> None:
        count = min(BLOCK if block else SCATTERED, self.jobs)
        start = self.random.randrange(self.jobs - count + 1)
        for at in range(count):
            place = self.random.randrange(self._size)
            if block:
                place = start + self.random.randrange(count - at)
            self._removed[at] = self._remove(place)
        for at in range(count):
            job = self._removed[at]
            self._insert(job, self._best_place(job, NEVER))

    def _best_place(self, job: i64, most: i64) -> i64:
        """Ties at random, and its makespan becomes the cost. -1 if all are above `most`."""
        self._know(self._size, self._size)
        best: i64 = -1
        ties: i64 = 0
        for place in range(self._size + 1):
            makespan = self._makespan(job, place, most)
            if makespan <= most:
                ties = ties + 1 if makespan == most else i64(1)
                self.cost = most = makespan
                if ties == 1 or self.random.randrange(ties) == 0:
                    best = place
        return best

    def _makespan(self, job: i64, place: i64, most: i64) -> i64:
        """With the job put there. It gives up above `most`."""
        m, times, heads, tails = self.machines, self._times, self._heads, self._tails
        own, head, tail = job * m, place * m, (self._size - place) * m
        done: i64 = 0
        makespan: i64 = 0
        for k in range(m):
            done = max(done, heads[head + k]) + times[own + k]
            makespan = max(makespan, done + tails[tail + k])
            if makespan > most:
                break
        return makespan

    def _know(self, first: i64, last: i64) -> None:
        """The heads of so many first jobs, and the tails of so many last."""
        m, times, heads, tails = self.machines, self._times, self._heads, self._tails
        for row in range(self._known_heads, first):
            own, at = self._order[row] * m, row * m
            done: i64 = 0
            for k in range(m):
                done = max(done, heads[at + k]) + times[own + k]
                heads[at + m + k] = done
        for row in range(self._known_tails, last):
            place = self._size - 1 - row
            own, at, done = self._order[place] * m, row * m, 0
            for k in range(m - 1, i64(-1), -1):
                done = max(done, tails[at + k]) + times[own + k]
                tails[at + m + k] = done
        self._known_heads = max(self._known_heads, first)
        self._known_tails = max(self._known_tails, last)

    def _outdate(self, first: i64, last: i64) -> None:
        """Only so many first and last jobs are as they were."""
        self._known_heads = min(self._known_heads, first)
        self._known_tails = min(self._known_tails, last)

    def _remove(self, place: i64) -> i64:
        order = self._order
        job = order[place]
        self._size -= 1
        for at in range(place, self._size):
            order[at] = order[at + 1]
        self._outdate(place, self._size - place)
        return job

    def _insert(self, job: i64, place: i64) -> None:
        order = self._order
        self._outdate(place, self._size - place)
        for at in range(self._size, place, -1):
            order[at] = order[at - 1]
        order[place] = job
        self._size += 1
