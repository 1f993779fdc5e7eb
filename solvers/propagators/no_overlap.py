"""Tasks and boxes kept apart, pair by pair."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from solvers.engine.history import ENDLESS
from solvers.engine.network import Network
from solvers.engine.propagator import AT_ONCE, BOUNDS, DOMAIN, FIXED, LINEAR, LOWER, Propagator
from solvers.engine.reason import Reason
from solvers.engine.stack import Stack
from solvers.engine.variable import Variable
from solvers.propagators.lazy import Deferrable
from solvers.propagators.tasks import cite_overrun, exclude, explain_precede, precede


@final
class Disjunction(Propagator):
    """x + p <= y if `order` is 0, and y + q <= x if it is 1. The lengths p and q are positive.

    Each side is bounds consistent once it is chosen, and is dropped once its bounds rule it out.
    A check is one call.

    It cites the order and one bound of the other task; for the order, one bound of each.
    """

    def __init__(
        self, network: Network, x: Variable, p: Variable, y: Variable, q: Variable, order: Variable
    ) -> None:
        self.x: Final = x
        self.p: Final = p
        self.y: Final = y
        self.q: Final = q
        self.order: Final = order
        lengths = [length for length in (p, q) if length.size > 1]
        super().__init__(network, [x, y, order, *lengths], AT_ONCE, idempotent=True)
        x.watch(self, BOUNDS)
        y.watch(self, BOUNDS)
        order.watch(self, FIXED)
        for length in lengths:
            length.watch(self, LOWER)

    def propagate(self) -> bool:
        self.meter.spend(1)
        if self.order.lo == 1 or self.x.lo + self.p.lo > self.y.hi:
            return self.order.set_min(1) and self._enforce(self.y, self.q, self.x)
        if self.order.hi == 0 or self.y.lo + self.q.lo > self.x.hi:
            return self.order.set_max(0) and self._enforce(self.x, self.p, self.y)
        return True

    def _enforce(self, start: Variable, length: Variable, later: Variable) -> bool:
        return precede(start, length, later) and (start.hi + length.hi > later.lo or self.entail())

    def explain(self, why: Reason, x: Variable, low: i64, high: i64) -> None:
        if x is self.order:
            if low == -ENDLESS:
                cite_overrun(why, self.x, self.p, self.y)
            else:
                cite_overrun(why, self.y, self.q, self.x)
            return
        why.equals(self.order)
        if self.order.lo == 1:
            explain_precede(why, self.y, self.q, self.x, x, low, high)
        else:
            explain_precede(why, self.x, self.p, self.y, x, low, high)

    def explains(self) -> bool:
        return True


@final
class Boxes(Deferrable):
    """Any two boxes are apart in some dimension, or one has a length of 0 and `zero_ignored`.

    The lists hold the first box's dimensions, then the second's, and so on. When two boxes have
    one dimension left to part in, each loses the origins that would meet the other for sure. Only
    boxes that changed are compared with the rest. A check is one pair.

    It cites the bounds that make the two boxes meet in the other dimensions, and those of the other
    box in this one. The hint has their places in the lists, the earlier box first.
    """

    def __init__(
        self,
        network: Network,
        origins: list[Variable],
        lengths: list[Variable],
        dimensions: i64,
        zero_ignored: bool,
    ) -> None:
        self.origins: Final = network.pack(origins)
        self.lengths: Final = network.pack(lengths)
        self.dimensions: Final = dimensions
        self.may_vanish: Final = zero_ignored and any(x.has(0) for x in lengths)
        self.moved: Final = Stack()
        self.is_moved: Final = vec[i64]([0] * (len(origins) // dimensions))
        super().__init__(network, origins + [x for x in lengths if x.size > 1], LINEAR)
        for at in range(len(self.origins)):
            self.origins[at].watch(self, BOUNDS, at // dimensions)
            if self.lengths[at].size > 1:
                self.lengths[at].watch(self, DOMAIN, at // dimensions)
            self._note(at // dimensions)

    def react(self, tag: i64) -> bool:
        if not self.sleeps():
            self._note(tag)
            self.queue.schedule(self)
        return True

    def abandon(self) -> None:
        while self.moved.size > 0:
            self._take()

    def propagate(self) -> bool:
        count, dimensions = len(self.is_moved), self.dimensions
        while self.moved.size > 0:
            box = self._take()
            self.meter.spend(count)
            for other in range(count):
                # A box that still waits will meet this one in its own turn.
                waits = other == box or self.is_moved[other] != 0
                if not (waits or self._separate(box * dimensions, other * dimensions)):
                    return False
        return True

    def _note(self, box: i64) -> None:
        if self.is_moved[box] == 0:
            self.is_moved[box] = 1
            self.moved.push(box)

    def _take(self) -> i64:
        box = self.moved.pop()
        self.is_moved[box] = 0
        return box

    def _separate(self, a: i64, b: i64) -> bool:
        way: i64 = -1
        for dimension in range(self.dimensions):
            i, j = a + dimension, b + dimension
            if self._may_precede(i, j) or self._may_precede(j, i):
                if way >= 0:
                    return True
                way = dimension
        if self.may_vanish:
            zero: i64 = -1
            for k in range(2 * self.dimensions):
                at = (a if k & 1 == 0 else b) + (k >> 1)
                if self.lengths[at].has(0):
                    if way >= 0 or zero >= 0:
                        return True
                    zero = at
            if zero >= 0:
                self._hint(zero, b if a <= zero < a + self.dimensions else a, 1)
                return self.lengths[zero].assign(0)
        if way < 0:
            self._hint(a, b, 0)
            return False
        return self._part(a + way, b + way)

    def _hint(self, i: i64, j: i64, vanished: i64) -> None:
        self.queue.hint = (i << 32) | (j << 1) | vanished

    def _may_precede(self, i: i64, j: i64) -> bool:
        return self.origins[i].lo + self.lengths[i].lo <= self.origins[j].hi

    def _part(self, i: i64, j: i64) -> bool:
        x, p, y, q = self.origins[i], self.lengths[i], self.origins[j], self.lengths[j]
        if x.lo + p.lo > y.hi:
            self._hint(j, i, 0)
            return precede(y, q, x)
        self._hint(i, j, 0)
        if y.lo + q.lo > x.hi:
            return precede(x, p, y)
        return exclude(x, y.hi - p.lo + 1, y.lo + q.lo - 1) and exclude(
            y, x.hi - q.lo + 1, x.lo + p.lo - 1
        )

    def explain(self, why: Reason, x: Variable, low: i64, high: i64) -> None:
        i, j = why.hint >> 32, (why.hint & 0xFFFFFFFF) >> 1
        if why.hint & 1 != 0:
            self._cite_meeting(why, -1, i)
            why.covers_all = True
            return
        self._cite_meeting(why, i % self.dimensions, -1)
        if low == -ENDLESS or high == ENDLESS:
            cite_overrun(why, self.origins[j], self.lengths[j], self.origins[i])
            explain_precede(why, self.origins[i], self.lengths[i], self.origins[j], x, low, high)
        elif not (
            (x is self.origins[i] and self._cite_obstacle(why, i, j, low, high))
            or (x is self.origins[j] and self._cite_obstacle(why, j, i, low, high))
        ):
            self.cite_scope(why)

    def explain_failure(self, why: Reason) -> None:
        self._cite_meeting(why, -1, -1)

    def explains(self) -> bool:
        return True

    def _cite_meeting(self, why: Reason, way: i64, zero: i64) -> None:
        """The hint's boxes could part only in the dimension `way`, or by the length at `zero`."""
        a, b = why.hint >> 32, (why.hint & 0xFFFFFFFF) >> 1
        a -= a % self.dimensions
        b -= b % self.dimensions
        for dimension in range(self.dimensions):
            i, j = a + dimension, b + dimension
            if dimension != way:
                cite_overrun(why, self.origins[i], self.lengths[i], self.origins[j])
                cite_overrun(why, self.origins[j], self.lengths[j], self.origins[i])
            if self.may_vanish and i != zero:
                why.differs(self.lengths[i], 0)
            if self.may_vanish and j != zero:
                why.differs(self.lengths[j], 0)

    def _cite_obstacle(self, why: Reason, i: i64, j: i64, low: i64, high: i64) -> bool:
        """Cites that i would meet j from any origin in `low..high`, if that is so."""
        y, own, other = self.origins[j], why.lo(self.lengths[i]), why.lo(self.lengths[j])
        if why.hi(y) >= low + own or why.lo(y) + other <= high:
            return False
        why.at_least(self.lengths[i], own)
        why.at_least(self.lengths[j], other)
        why.at_most(y, low + own - 1)
        why.at_least(y, high + 1 - other)
        return True
