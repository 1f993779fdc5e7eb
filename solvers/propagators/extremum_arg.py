"""The position of the largest or smallest term."""

from typing import Final, final

from mypy_extensions import i64

from solvers.engine.history import ENDLESS
from solvers.engine.network import Network
from solvers.engine.propagator import BOUNDS, DOMAIN, LINEAR, Propagator
from solvers.engine.reason import Reason
from solvers.engine.trail import ReversibleInts
from solvers.engine.variable import Variable
from solvers.propagators.citing import ceiling_of, cite_ceiling, cite_floor, floor_of

# What the last pass found: the highest lower bound, the highest upper bound of a candidate, the
# first term with each, and the number of candidates.
FLOOR: Final[i64] = 0
FLOOR_AT: Final[i64] = 1
CEILING: Final[i64] = 2
CEILING_AT: Final[i64] = 3
POSITIONS: Final[i64] = 4


@final
class ArgMax(Propagator):
    """The term at `origin + step * index` is the largest of `sign * terms`; if `strict`, it is
    larger than all before it. Posting has confined the index to the list.

    Domain consistency. A check is one term looked at. If it is `long`, a changed term costs a full
    pass only when it raises the floor or lowers the ceiling.

    It cites the term that beats a position or lifts the chosen one; for a term that is capped, each
    position's loss or bound.
    """

    def __init__(
        self,
        network: Network,
        terms: list[Variable],
        index: Variable,
        origin: i64,
        step: i64,
        sign: i64,
        strict: bool,
        long: bool = False,
    ) -> None:
        super().__init__(network, [*terms, index], LINEAR)
        self.count: Final[i64] = len(terms)
        self.index: Final = index
        self.origin: Final = origin
        self.step: Final = step
        self.sign: Final = sign
        self.gap: Final[i64] = 1 if strict else 0
        self.long: Final = long and self.explains()  # no variable occurs twice
        self.found: Final = ReversibleInts(network.trail, 5)
        for at in range(self.count):
            terms[at].watch(self, BOUNDS, at)
        index.watch(self, DOMAIN, self.count)

    def react(self, tag: i64) -> bool:
        found = self.found.values
        if not self.long or self.index.size != found[POSITIONS]:
            return super().react(tag)
        if tag == self.count:
            return True
        self.meter.spend(1)
        floor = found[FLOOR] + (self.gap if found[FLOOR_AT] < tag else i64(0))
        if self._low(tag) > found[FLOOR] - (self.gap if tag < found[FLOOR_AT] else i64(0)):
            return super().react(tag)
        if self._high(tag) < floor:
            if not self.index.remove((tag - self.origin) * self.step):
                return False
            if self.index.size == 1 < found[POSITIONS]:
                return super().react(tag)
            self.found.put(POSITIONS, self.index.size)
        return tag != found[CEILING_AT] or self._pass_ceiling_on(tag) or super().react(tag)

    def _pass_ceiling_on(self, start: i64) -> bool:
        """Whether the next term that reaches the ceiling is a candidate: then no cap moves."""
        for at in range(start, self.count):
            self.meter.spend(1)
            if self._high(at) >= self.found.values[CEILING]:
                self.found.put(CEILING_AT, at)
                return self.index.has((at - self.origin) * self.step)
        return False

    def propagate(self) -> bool:
        self.meter.spend(self.count)
        floor_at: i64 = 0
        for at in range(i64(1), self.count):
            if self._low(at) > self._low(floor_at):
                floor_at = at
        floor = self._low(floor_at)
        ceiling_at: i64 = -1
        ceiling = floor  # noted as we go: a term that is also the index shrinks under this loop
        for at in range(self.count):
            value = (at - self.origin) * self.step
            if not self.index.has(value):
                continue
            if self._high(at) < floor + (self.gap if floor_at < at else i64(0)):
                if not self.index.remove(value):
                    return False
            elif ceiling_at < 0 or self._high(at) > ceiling:
                ceiling_at, ceiling = at, self._high(at)
        for at in range(self.count):
            if not self.index.has((at - self.origin) * self.step):
                top = ceiling - (self.gap if at < ceiling_at else i64(0))
                x = self.scope[at]
                if not (x.set_max(top) if self.sign > 0 else x.set_min(-top)):
                    return False
        if self.long:
            self.found.put(FLOOR, floor)
            self.found.put(FLOOR_AT, floor_at)
            self.found.put(CEILING, ceiling)
            self.found.put(CEILING_AT, ceiling_at)
            self.found.put(POSITIONS, self.index.size)
        if self.index.size > 1:
            return True
        at = self.origin + self.step * self.index.lo
        floor += self.gap if floor_at < at else i64(0)
        return self.scope[at].set_min(floor) if self.sign > 0 else self.scope[at].set_max(-floor)

    def _low(self, at: i64) -> i64:
        return self.scope[at].lo if self.sign > 0 else -self.scope[at].hi

    def _high(self, at: i64) -> i64:
        return self.scope[at].hi if self.sign > 0 else -self.scope[at].lo

    def explain(self, why: Reason, x: Variable, low: i64, high: i64) -> None:
        self.meter.spend(self.count >> 2)
        sign = self.sign
        if x is self.index:
            at = self.origin + self.step * low
            term = self.scope[at]
            beaten = ceiling_of(why, term, sign)
            cite_ceiling(why, term, sign, self._cite_rival(why, at, beaten + 1, True) - 1)
            return
        at = self.position(x)
        bound = sign * (high + 1 if low == -ENDLESS else low - 1)
        if (low == -ENDLESS) == (sign > 0):
            why.equals(self.index)
            self._cite_rival(why, at, bound, False)
            return
        for other in range(self.count):
            term, value = self.scope[other], (other - self.origin) * self.step
            top = bound + (self.gap if at < other else i64(0))
            if other != at and (why.root_hi(term) if sign > 0 else -why.root_lo(term)) <= top:
                continue
            if why.has(self.index, value):
                cite_ceiling(why, term, sign, top)
            else:
                why.differs(self.index, value)

    def _cite_rival(self, why: Reason, at: i64, floor: i64, fully: bool) -> i64:
        """Cites the oldest term that the one at `at` needs at least `floor` to beat. Returns what
        it does need, which is cited `fully` or only up to that floor."""
        rival: i64 = -1
        needed = floor
        for other in range(self.count):
            term = self.scope[other]
            own = floor_of(why, term, self.sign) + (self.gap if other < at else i64(0))
            if (
                other != at
                and own >= floor
                and (rival < 0 or why.age(term) < why.age(self.scope[rival]))
            ):
                rival, needed = other, own
        gap = self.gap if rival < at else i64(0)
        cite_floor(why, self.scope[rival], self.sign, (needed if fully else floor) - gap)
        return needed
