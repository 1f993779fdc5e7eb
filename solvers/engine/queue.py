"""Propagation to a fixed point."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from solvers.engine.meter import Meter
from solvers.engine.propagator import AT_ONCE, ENTAILED, EVENT_BITS, LINEAR, Propagator
from solvers.engine.stack import Stack
from solvers.engine.variable import Variable

LOW_HALF: Final[i64] = 0xFFFFFFFF
LOOKAHEAD: Final[i64] = 12
MAX_JOURNAL: Final[i64] = 1 << 22


@final
class Line:
    """First in, first out: `items[head:tail]` are waiting."""

    def __init__(self) -> None:
        self.items = vec[i64]([0] * 16)
        self.head: i64 = 0
        self.tail: i64 = 0

    def waiting(self) -> bool:
        return self.head < self.tail

    def add(self, item: i64) -> None:
        if self.tail == len(self.items):
            self._make_room()
        tail = self.tail
        self.tail = tail + 1
        self.items[tail] = item

    def take(self) -> i64:
        head = self.head
        self.head = head + 1
        return self.items[head]

    def _make_room(self) -> None:
        count = self.tail - self.head
        room = vec[i64]([0] * max(4 * count, 1024))
        for at in range(count):
            room[at] = self.items[self.head + at]
        self.items, self.head, self.tail = room, 0, count


class Listener:
    """Hears of each domain change while a journal is kept, just after it is made."""

    def note(self, variable: i64, cause: i64) -> None:
        raise NotImplementedError


class Journal:
    """The domain changes since `clear`, in order, each with its cause.

    Change i took `removed[i]` values from `variables[i]`. The propagator `causes[i]` made it, woken
    by the variable `sources[i]`; both are -1 for a decision. It keeps MAX_JOURNAL changes at most,
    since bounds can creep through a billion values in one propagation.
    """

    def __init__(self) -> None:
        self.variables: Final = Stack()
        self.removed: Final = Stack()
        self.causes: Final = Stack()
        self.sources: Final = Stack()
        self._listeners = vec[Listener]()

    def tell(self, listener: Listener) -> None:
        self._listeners = append(self._listeners, listener)

    def record(self, variable: i64, removed: i64, cause: i64, source: i64) -> None:
        if self.variables.size < MAX_JOURNAL:
            self.variables.push(variable)
            self.removed.push(removed)
            self.causes.push(cause)
            self.sources.push(source)
        for at in range(len(self._listeners)):
            self._listeners[at].note(variable, cause)

    def clear(self) -> None:
        self.variables.size = self.removed.size = self.causes.size = self.sources.size = 0


class Queue:
    """Handles changed variables first, small domains early, then waiting propagators by priority.

    Override `drain` for another order. After a failure, `culprit` is the propagator that failed,
    `trigger` the variable that woke it, and `wiped` the one that it would have emptied, or -1.
    """

    def __init__(self, meter: Meter) -> None:
        self.clock: i64 = 0
        self.culprit: i64 = -1
        self.trigger: i64 = -1
        self.wiped: i64 = -1
        self.running: i64 = -1
        self.source: i64 = -1
        self.journal: Journal | None = None
        self.meter: Final = meter
        self.variables = vec[Variable]()
        self.propagators = vec[Propagator]()
        self.changes: Final = Line()
        self.linear: Final = Line()
        self.costly: Final = Line()

    def changed(self, x: Variable, events: i64, removed: i64) -> None:
        self.clock += 1
        x.changed_at = self.clock
        if x.events == 0:
            self.changes.add(x.id)
        x.events |= events
        if self.journal is not None:
            self.journal.record(x.id, removed, self.running, self.source)

    def schedule(self, propagator: Propagator) -> None:
        if not propagator.queued:
            propagator.queued = True
            line = self.linear if propagator.priority <= LINEAR else self.costly
            line.add((self.source << 32) | propagator.id)

    def start(self) -> bool:
        """The first propagation: every propagator runs once, and then all that follows."""
        return self.run_first(len(self.propagators)) and self._sweep_back() and self.propagate()

    def _sweep_back(self) -> bool:
        """A long chain of comparisons settles in two sweeps, but in quadratic time by events."""
        for number in range(len(self.propagators) - 1, i64(-1), -1):
            propagator = self.propagators[number]
            if propagator.priority == AT_ONCE and propagator.seen < self.clock:
                self.running = number
                if not propagator.run():
                    return self._finish(False)
        return True

    def run_first(self, count: i64) -> bool:
        for propagator in self.propagators[:count]:
            self.running = propagator.id
            self.meter.spend(1)
            if not propagator.run():
                return self._finish(False)
        return True

    def propagate(self) -> bool:
        self.wiped = -1
        return self._finish(self.drain())

    def drain(self) -> bool:
        while True:
            while self.changes.waiting():
                if not self.notify(self._take_smallest()):
                    return False
            line = self.linear if self.linear.waiting() else self.costly
            if not line.waiting():
                return True
            entry = line.take()
            self.running, self.source = entry & LOW_HALF, entry >> 32
            propagator = self.propagators[self.running]
            propagator.queued = False
            if propagator.seen != ENTAILED and not propagator.run():
                return False

    def discard(self) -> None:
        """Drops all pending work. Call it before backtracking from changes never propagated."""
        while self.changes.waiting():
            self.variables[self.changes.take()].events = 0
        self._abandon(self.linear)
        self._abandon(self.costly)

    def _take_smallest(self) -> Variable:
        # A small domain prunes most, so failures come sooner. The short look keeps this O(1).
        line, variables = self.changes, self.variables
        best = line.head
        smallest = variables[line.items[best]]
        if smallest.size > 1 and best + 1 < line.tail:
            ids = line.items
            for at in range(best + 1, min(line.tail, best + LOOKAHEAD)):
                if variables[ids[at]].size < smallest.size:
                    best, smallest = at, variables[ids[at]]
                    if smallest.size == 1:
                        break
            ids[best] = ids[line.head]
        line.head += 1
        return smallest

    def notify(self, x: Variable) -> bool:
        events, changed_at, codes, watchers = x.events, x.changed_at, x.codes, x.watchers
        x.events = 0
        self.source = x.id
        self.meter.spend(1)
        for at in range(len(codes)):
            code = codes[at]
            if code & events != 0:
                propagator = watchers[at]
                if propagator.seen < changed_at:
                    self.running = propagator.id
                    if not propagator.react(code >> EVENT_BITS):
                        return False
        return True

    def _abandon(self, line: Line) -> None:
        while line.waiting():
            propagator = self.propagators[line.take() & LOW_HALF]
            propagator.queued = False
            if propagator.seen != ENTAILED:
                propagator.seen = 0
            propagator.abandon()

    def _finish(self, consistent: bool) -> bool:
        if not consistent:
            self.culprit, self.trigger = self.running, self.source
            self.propagators[self.culprit].abandon()
            self.discard()
        self.running = self.source = -1
        return consistent
