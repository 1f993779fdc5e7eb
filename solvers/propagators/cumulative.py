"""A resource that tasks share up to its capacity."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from solvers.engine.network import Network
from solvers.engine.propagator import BOUNDS, LINEAR, LOWER, UPPER, Propagator
from solvers.engine.reason import Reason
from solvers.engine.variable import Variable
from solvers.propagators.citing import offer, shed
from solvers.propagators.lazy import Deferrable
from solvers.propagators.tasks import MAX_HOLED, NEVER, EnergyTree, Order, exclude
from solvers.propagators.throttled import Throttled
from solvers.propagators.windows import Windows

# A hint of `TimeTable` has a time, above a task, above what was pruned.
CAPACITY: Final[i64] = 0
START: Final[i64] = 1
LENGTH: Final[i64] = 2
HEIGHT: Final[i64] = 3
TIME_SHIFT: Final[i64] = 24
LATEST: Final[i64] = (1 << 38) - 1


@final
class Resource:
    """At any time, the heights of the running tasks sum to at most the capacity.

    No height or capacity may be negative. A task whose length is not positive never runs.
    """

    def __init__(
        self,
        starts: list[Variable],
        lengths: list[Variable],
        heights: list[Variable],
        capacity: Variable,
    ) -> None:
        self.starts: Final = vec[Variable](starts)
        self.lengths: Final = vec[Variable](lengths)
        self.heights: Final = vec[Variable](heights)
        self.capacity: Final = capacity
        self.sizes: Final = [x for x in lengths + heights if x.size > 1]
        self.scope: Final = [*starts, *self.sizes, capacity]

    def wake(self, propagator: Propagator) -> None:
        for x in self.starts:
            x.watch(propagator, BOUNDS)
        for x in self.sizes:
            x.watch(propagator, LOWER)
        self.capacity.watch(propagator, UPPER)


@final
class TimeTable(Deferrable):
    """Time-tabling: every task fits on top of the others' compulsory parts.

    It prunes starts (inner values too, in a short horizon), lengths, heights and the capacity. Its
    cost does not depend on the horizon. A check is one task, or one task against one step.

    After Schutt et al., it cites enough tasks that cover one point in time, the oldest first. A
    push by more than the task's length cites them over the stretch that it needs.
    """

    def __init__(self, network: Network, resource: Resource) -> None:
        count = len(resource.starts)
        self.starts: Final = resource.starts
        self.lengths: Final = resource.lengths
        self.heights: Final = resource.heights
        self.capacity: Final = resource.capacity
        self.opens: Final = Order(count)  # a compulsory part runs from the latest start
        self.closes: Final = Order(count)  # to the earliest end,
        self.demands: Final = vec[i64]([0] * count)  # at this height, which is 0 if it is empty
        # Step k of the profile has the load loads[k] from times[k] until times[k + 1].
        self.times: Final = vec[i64]([NEVER] * (2 * count + 2))
        self.loads: Final = vec[i64]([0] * (2 * count + 2))
        self.origin: Final[i64] = min([x.lo for x in resource.scope[:count]], default=0)
        self.steps: i64 = 0
        super().__init__(network, resource.scope, LINEAR, idempotent=True)
        resource.wake(self)

    def propagate(self) -> bool:
        grown = True
        while grown:
            grown = False
            peak = self._build_profile()
            if peak > self.capacity.lo and not self._raise_capacity(peak):
                return False
            spare = self.capacity.hi - peak
            for task in range(len(self.starts)):
                if self.heights[task].hi > spare:
                    start, length = self.starts[task], self.lengths[task]
                    low, high = start.lo, start.hi
                    if not self._fit(task, start, length, self.heights[task]):
                        return False
                    if start.hi - start.lo < min(high - low, length.lo):
                        grown = True
        return True

    def _raise_capacity(self, peak: i64) -> bool:
        k: i64 = 0
        while k < self.steps - 1 and self.loads[k] < peak:
            k += 1
        self._hint(CAPACITY, 0, (self.times[k] + self.times[k + 1] - 1) >> 1)
        return self.capacity.set_min(peak)

    def _hint(self, pruned: i64, task: i64, time: i64) -> None:
        """A time that does not fit only costs a longer explanation."""
        offset = max(i64(0), min(time - self.origin, LATEST))
        self.queue.hint = (offset << TIME_SHIFT) | (task << 2) | pruned

    def _build_profile(self) -> i64:
        count = len(self.starts)
        self.meter.spend(count)
        for task in range(count):
            opens = self.starts[task].hi
            closes = self.starts[task].lo + self.lengths[task].lo
            self.opens.keys[task] = opens
            self.closes.keys[task] = closes
            self.demands[task] = self.heights[task].lo if opens < closes else i64(0)
        self.opens.sort()
        self.closes.sort()
        self.steps = 1
        opened: i64 = 0
        load: i64 = 0
        peak: i64 = 0
        for position in range(count):
            task = self.closes.tasks[position]
            if self.demands[task] == 0:
                continue
            time = self.closes.keys[task]
            while opened < count:
                other = self.opens.tasks[opened]
                if self.opens.keys[other] >= time:
                    break
                opened += 1
                if self.demands[other] > 0:
                    load += self.demands[other]
                    self._step(self.opens.keys[other], load)
            peak = max(peak, load)
            load -= self.demands[task]
            self._step(time, load)
        steps = self.steps
        self.times[steps] = -NEVER
        return peak

    def _step(self, time: i64, load: i64) -> None:
        k = self.steps - 1
        if self.times[k] != time:
            k += 1
            self.times[k] = time
            self.steps = k + 1
        self.loads[k] = load

    def _step_at(self, time: i64) -> i64:
        low: i64 = 0
        high = self.steps - 1
        while low < high:
            middle = (low + high + 1) >> 1
            if self.times[middle] <= time:
                low = middle
            else:
                high = middle - 1
        return low

    def _room(self, task: i64, k: i64) -> i64:
        """What the other tasks leave in step k."""
        room = self.capacity.hi - self.loads[k]
        if self.opens.keys[task] <= self.times[k] < self.closes.keys[task]:
            return room + self.demands[task]
        return room

    def _fit(self, task: i64, start: Variable, length: Variable, height: Variable) -> bool:
        if height.lo > self.capacity.hi:
            self._hint(LENGTH, task, 0)
            return length.set_max(0)
        if length.lo > 0:
            if (
                start.size > 1
                and height.lo > 0
                and not self._move(task, start, length.lo, height.lo)
            ):
                return False
            if height.size > 1 and not height.set_max(self._headroom(task, start, length.lo)):
                return False
        if length.size > 1 and height.lo > 0:
            k = self._step_at(start.hi)
            while k < self.steps and self.times[k] < start.lo + length.hi:
                self.meter.spend(1)
                if self._room(task, k) < height.lo:
                    self._hint(LENGTH, task, max(self.times[k], start.hi))
                    return length.set_max(max(self.times[k], start.hi) - start.lo)
                k += 1
        return True

    def _move(self, task: i64, start: Variable, length: i64, height: i64) -> bool:
        holed = start.universe.count <= MAX_HOLED
        k = first = self._step_at(start.lo)
        while self.times[k] < (start.hi if holed else start.lo) + length:
            if self._room(task, k) < height and not self._avoid(task, start, length, k):
                return False
            k += 1
        self.meter.spend(k - first)
        if holed:
            return True
        k = first = self._step_at(start.hi + length - 1)
        while self.times[k + 1] > start.hi:
            if self._room(task, k) < height and not self._avoid(task, start, length, k):
                return False
            k -= 1
        self.meter.spend(first - k)
        return True

    def _avoid(self, task: i64, start: Variable, length: i64, k: i64) -> bool:
        self._hint(START, task, self.times[k])
        return exclude(start, self.times[k] - length + 1, self.times[k + 1] - 1)

    def _headroom(self, task: i64, start: Variable, length: i64) -> i64:
        room, tightest = self.capacity.hi, start.hi
        if start.hi < start.lo + length:
            k = first = self._step_at(start.hi)
            while self.times[k] < start.lo + length:
                if self._room(task, k) < room:
                    room, tightest = self._room(task, k), self.times[k]
                k += 1
            self.meter.spend(k - first)
        self._hint(HEIGHT, task, max(tightest, start.hi))
        return room

    def explain(self, why: Reason, x: Variable, low: i64, high: i64) -> None:
        pruned, task = why.hint & 3, (why.hint & ((1 << TIME_SHIFT) - 1)) >> 2
        time = self.origin + (why.hint >> TIME_SHIFT)
        if pruned == CAPACITY:
            found = self._cite_load(why, -1, time, time, high + 1) >= 0
        elif pruned == START:
            found = self._explain_start(why, task, max(time, high), low)
        else:
            length = low if pruned == LENGTH else why.lo(self.lengths[task])
            height = low if pruned == HEIGHT else why.lo(self.heights[task])
            found = self._explain_size(why, task, time, length, height)
            if pruned == LENGTH:
                why.at_least(self.heights[task], height)
            else:
                why.at_least(self.lengths[task], length)
        if not found:
            self.cite_scope(why)

    def explains(self) -> bool:
        return len(self.starts) << 2 < 1 << TIME_SHIFT

    def _explain_start(self, why: Reason, task: i64, time: i64, low: i64) -> bool:
        """The task does not start in `low..time`."""
        start = self.starts[task]
        length, height = why.lo(self.lengths[task]), why.lo(self.heights[task])
        needed = min(why.lo(start), time + 1 - length)
        if needed > low:
            why.at_least(start, needed)
            low = needed
        why.at_least(self.lengths[task], length)
        why.at_least(self.heights[task], height)
        return self._cite_full(why, task, min(low + length - 1, time), time, height)

    def _explain_size(self, why: Reason, task: i64, time: i64, length: i64, height: i64) -> bool:
        """The task cannot be both this long and this high."""
        start = self.starts[task]
        if height > why.hi(self.capacity):
            why.at_most(self.capacity, height - 1)
            return True
        if why.hi(start) > time or why.lo(start) + length <= time:
            return False
        why.at_most(start, time)
        why.at_least(start, time + 1 - length)
        return self._cite_full(why, task, time, time, height)

    def _cite_full(self, why: Reason, task: i64, first: i64, last: i64, height: i64) -> bool:
        """The other tasks left less than this height throughout `first..last`."""
        load = self._cite_load(why, task, first, last, why.hi(self.capacity) + 1 - height)
        if load >= 0:
            why.at_most(self.capacity, load + height - 1)
        return load >= 0

    def _cite_load(self, why: Reason, task: i64, first: i64, last: i64, needed: i64) -> i64:
        """Cites other tasks that ran throughout `first..last`. Returns their load, or -1 if it
        would be less than needed."""
        self.meter.spend(len(self.starts) >> 2)
        why.numbers.size = 0
        load: i64 = 0
        for other in range(len(self.starts)):
            start, length = self.starts[other], self.lengths[other]
            if other == task or why.hi(start) > first:
                continue
            height = self.heights[other]
            if why.lo(start) + why.lo(length) > last and why.lo(height) > 0:
                load += why.lo(height)
                age = max(why.age(start), max(why.age(length), why.age(height)))
                offer(why, other, why.lo(height), age)
        if load < needed:
            return -1
        load = needed + shed(why, load - needed, self.meter)
        for at in range(why.numbers.size):
            other = why.numbers.items[at]
            least = why.lo(self.lengths[other])
            why.at_most(self.starts[other], first)
            why.at_least(self.starts[other], last + 1 - least)
            why.at_least(self.lengths[other], least)
            why.at_least(self.heights[other], why.lo(self.heights[other]))
        return load


@final
class Overload(Throttled):
    """Fails when the tasks that lie within some window need more energy than it has.

    It only adds to time-tabling, and prunes nothing. A check is one task put in the tree.

    It cites the tasks within the window. The hint is the last of them.
    """

    def __init__(self, network: Network, resource: Resource) -> None:
        count = len(resource.starts)
        self.resource: Final = resource
        self.by_start: Final = Order(count)
        self.by_end: Final = Order(count)
        self.tree: Final = EnergyTree(count)
        self.windows: Final = Windows(
            resource.starts, resource.lengths, resource.heights, network.meter
        )
        super().__init__(network, resource.scope, idempotent=True)
        resource.wake(self)

    def strengthen(self) -> bool:
        tasks = self.resource
        count, capacity = len(tasks.starts), tasks.capacity.hi
        self.meter.spend(count)
        for task in range(count):
            self.by_start.keys[task] = tasks.starts[task].lo
            self.by_end.keys[task] = tasks.starts[task].hi + tasks.lengths[task].lo
        self.by_start.sort()
        self.by_end.sort()
        self.tree.reset(self.by_start)
        for position in range(count):
            task = self.by_end.tasks[position]
            energy = tasks.lengths[task].lo * tasks.heights[task].lo
            if energy > 0:
                self.tree.put(task, capacity * self.by_start.keys[task], energy)
                if self.tree.envelope[1] > capacity * self.by_end.keys[task]:
                    self.queue.hint = task
                    return False
        return True

    def explain_failure(self, why: Reason) -> None:
        capacity = why.hi(self.resource.capacity)
        why.at_most(self.resource.capacity, capacity)
        self.windows.load(why, 1)
        if not self.windows.overload(why, why.hint, capacity):
            self.cite_scope(why)

    def explains(self) -> bool:
        return True
