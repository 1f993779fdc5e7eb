"""Propagation to a fixed point."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from solvers.engine.creep import Creep
from solvers.engine.history import ENDLESS, Change, History
from solvers.engine.meter import Meter
from solvers.engine.propagator import AT_ONCE, ENTAILED, EVENT_BITS, FIXED, LINEAR, Propagator
from solvers.engine.variable import Variable

LOW_HALF: Final[i64] = 0xFFFFFFFF
LOOKAHEAD: Final[i64] = 12


@final
class Fifo:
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

    def clear(self) -> None:
        self.head = self.tail = 0

    def _make_room(self) -> None:
        count = self.tail - self.head
        room = vec[i64]([0] * max(4 * count, 1024))
        for at in range(count):
            room[at] = self.items[self.head + at]
        self.items, self.head, self.tail = room, 0, count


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
        self.hint: i64 = 0  # the running propagator's note to itself, kept with each change
        self.history: History | None = None
        self.attempt: Final = Change()  # the claim that would have emptied `wiped`
        self.clauses: Propagator | None = None  # reacts first, to each variable `in_clauses`
        self.creep: Creep | None = None
        self.alarm = ENDLESS  # `creep` hears of the changes after this time
        self.meter: Final = meter
        self.variables = vec[Variable]()
        self.propagators = vec[Propagator]()
        self.changes: Final = Fifo()
        self.linear: Final = Fifo()
        self.costly: Final = Fifo()

    def changed(self, x: Variable, events: i64) -> None:
        self.clock += 1
        x.changed_at = self.clock
        if x.events == 0:
            self.changes.add(x.id)
        x.events |= events
        if self.clock > self.alarm:
            self._tell_creep(x, events)

    def announce(self, x: Variable) -> None:
        history = self.history
        if history is not None:
            for at in range(len(history.listeners)):
                history.listeners[at].note(x.id, self.running)

    def schedule(self, propagator: Propagator) -> None:
        if not propagator.queued:
            propagator.queued = True
            fifo = self.linear if propagator.priority <= LINEAR else self.costly
            fifo.add((self.source << 32) | propagator.id)

    def hasten(self, propagator: Propagator) -> None:
        """A costly propagator is cheap this time. If it is waiting already, it is called twice."""
        propagator.queued = True
        self.linear.add((self.source << 32) | propagator.id)

    def start(self) -> bool:
        """The first propagation: every propagator is called, and then all that follows."""
        return self.execute_first(len(self.propagators)) and self._sweep_back() and self.propagate()

    def _sweep_back(self) -> bool:
        """A long chain of comparisons settles in two sweeps, but in quadratic time by events."""
        for number in range(len(self.propagators) - 1, i64(-1), -1):
            propagator = self.propagators[number]
            if propagator.priority == AT_ONCE and propagator.seen < self.clock:
                self.running = number
                self.meter.spend(0)
                if not propagator.execute():
                    return self._finish(False)
        return True

    def execute_first(self, count: i64) -> bool:
        for propagator in self.propagators[:count]:
            self.running = propagator.id
            self.meter.spend(1)
            if not propagator.execute():
                return self._finish(False)
        return True

    def propagate(self) -> bool:
        self.wiped = -1
        if self.creep is not None:
            self.alarm = self.clock + self.creep.calm
        return self._finish(self.drain())

    def drain(self) -> bool:
        while True:
            while self.changes.waiting():
                if not self.notify(self._take_smallest()):
                    return False
                if self.clock > self.alarm and not self._stop_creep():
                    return False
            fifo = self.linear if self.linear.waiting() else self.costly
            if not fifo.waiting():
                return True
            entry = fifo.take()
            self.running, self.source = entry & LOW_HALF, entry >> 32
            propagator = self.propagators[self.running]
            propagator.queued = False
            self.meter.spend(0)
            if propagator.seen != ENTAILED and not propagator.execute():
                return False

    def discard(self) -> None:
        """Drops all pending work. Call it before backtracking from changes never propagated."""
        while self.changes.waiting():
            self.variables[self.changes.take()].events = 0
        self._abandon(self.linear)
        self._abandon(self.costly)

    def _take_smallest(self) -> Variable:
        # A small domain prunes most, so failures come sooner. The short look keeps this O(1).
        fifo = self.changes
        best = head = fifo.head
        number = first = fifo.items[head]
        least = self.variables[number].size
        fifo.head = head + 1
        if least > 1:
            for at in range(head + 1, min(fifo.tail, head + LOOKAHEAD)):
                other = fifo.items[at]
                size = self.variables[other].size
                if size < least:
                    best, number, least = at, other, size
                    if size == 1:
                        break
            fifo.items[best] = first
        return self.variables[number]

    def notify(self, x: Variable) -> bool:
        events, changed_at = x.events, x.changed_at
        x.events = 0
        self.source = x.id
        if x.in_clauses and not self._tell_clauses(x):
            return False
        fixed = events & FIXED != 0
        start, end = i64(0) if fixed else x.eager_start, len(x.codes) if fixed else x.eager_end
        self.meter.note((end - start) * x.bulk)
        self.meter.spend(1)
        for at in range(start, end):
            code = x.codes[at]
            if code & events != 0 and x.watchers[at].seen < changed_at:
                propagator = x.watchers[at]
                self.running = propagator.id
                if not propagator.react(code >> EVENT_BITS):
                    return False
        return True

    def _tell_clauses(self, x: Variable) -> bool:
        clauses = self.clauses
        assert clauses is not None
        self.running = clauses.id
        return clauses.react(x.id)

    def _tell_creep(self, x: Variable, events: i64) -> None:
        if self.creep is not None:
            self.creep.note(x, events)

    def _stop_creep(self) -> bool:
        creep = self.creep
        return creep is None or not creep.due or creep.examine()

    def _abandon(self, fifo: Fifo) -> None:
        while fifo.waiting():
            propagator = self.propagators[fifo.take() & LOW_HALF]
            propagator.queued = False
            if propagator.seen != ENTAILED:
                propagator.seen = 0
            propagator.abandon()

    def _finish(self, consistent: bool) -> bool:
        if not consistent:
            self.culprit, self.trigger = self.running, self.source
            self.propagators[self.culprit].abandon()
            self.discard()
        if self.clock > self.alarm and self.creep is not None:
            self.creep.rest()
        self.alarm = ENDLESS
        self.changes.clear()
        self.linear.clear()
        self.costly.clear()
        self.running = self.source = -1
        return consistent
