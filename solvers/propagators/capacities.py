"""allDifferent, cardinality and binPacking on long lists: terms that load the values they take."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from solvers.engine.history import ENDLESS
from solvers.engine.network import Network
from solvers.engine.reason import Reason
from solvers.engine.trail import ReversibleInts
from solvers.engine.universe import Universe
from solvers.engine.variable import Variable
from solvers.propagators.lazy import Deferral, Lazy
from solvers.propagators.peaks import Peaks

# A hint is a term above one of these.
FULL_VALUE: Final[i64] = 0  # it lost values that have no room for it
PLACED: Final[i64] = 1  # it raised the load of its value, perhaps too far
BALANCE: Final[i64] = 2  # the free terms are needed elsewhere, or none is left

# The totals.
UNPLACED: Final[i64] = 0  # the weight of the free terms
DEFICIT: Final[i64] = 1  # what all values still need


@final
class Capacities(Lazy):
    """The load of a value is the positive weight of the `terms[i] + offsets[i]` that take it. For
    the index v in `universe` it lies in `lows[v]..highs[v]`, and for `counted[i]` it is `loads[i]`.
    Other values are not limited; if `closed`, no term has one.

    A term is barred from a value that has no room for it, and from one that would leave too little
    for what the others need.

    It cites the terms that had taken the values and the bounds of their loads; for need, the scope.
    """

    def __init__(
        self,
        network: Network,
        deferral: Deferral,
        terms: list[Variable],
        offsets: list[int],
        weights: list[int],
        universe: Universe,
        closed: bool,
        lows: list[int],
        highs: list[int],
        counted: list[int],
        loads: list[Variable],
    ) -> None:
        self.offsets: Final = vec[i64](offsets)
        self.weights: Final = vec[i64](weights)
        self.universe: Final = universe
        self.gapless: Final = closed or universe.dense  # no unlimited value between two indices
        self.room: Final = Peaks(network.trail, highs)
        self.need: Final = Peaks(network.trail, lows)
        self.counted: Final = vec[i64](counted)
        self.slots: Final = vec[i64]([-1] * universe.count)  # the inverse of `counted`
        self.packed: Final = ReversibleInts(network.trail, len(loads))
        self.totals: Final = ReversibleInts(network.trail, 2)
        super().__init__(network, deferral, terms, loads)
        self.totals.put(UNPLACED, sum(weights))
        self.totals.put(DEFICIT, sum(lows))
        for slot in range(len(self.counted)):
            self.slots[self.counted[slot]] = slot

    def place(self, term: i64) -> bool:
        index, weight = self._index(term, self.scope[term].lo), self.weights[term]
        self.totals.put(UNPLACED, self.totals.values[UNPLACED] - weight)
        if index >= 0:
            self.queue.hint = (term << 2) | PLACED
            if self.room.get(index) < weight:
                return False
            self._limit(index, self.need.get(index) - weight, self.room.get(index) - weight)
            slot = self.slots[index]
            if slot >= 0:
                self.packed.put(slot, self.packed.values[slot] + weight)
                if not self.scope[self.count + slot].set_min(self.packed.values[slot]):
                    return False
        self.queue.hint = BALANCE
        if self.free.size() == 0:
            self.meter.spend(len(self.counted))
            for slot in range(len(self.counted)):
                if not self.scope[self.count + slot].set_max(self.packed.values[slot]):
                    return False
        return self._spare() >= 0

    def bounded(self, other: i64) -> bool:
        load, packed = self.scope[self.count + other], self.packed.values[other]
        self._limit(self.counted[other], load.lo - packed, load.hi - packed)
        self.queue.hint = BALANCE
        return self._spare() >= 0

    def bars(self, term: i64, value: i64) -> bool:
        index, weight = self._index(term, value), self.weights[term]
        if index >= 0 and self.room.get(index) < weight:
            self.queue.hint = (term << 2) | FULL_VALUE
            return True
        self.queue.hint = BALANCE
        return (self.need.get(index) if index >= 0 else i64(0)) < weight - self._spare()

    def reach(self, term: i64, value: i64, step: i64) -> i64:
        index, weight, universe = self._index(term, value), self.weights[term], self.universe
        if index < 0:
            return self._last_unlisted(value + self.offsets[term], step) - self.offsets[term]
        if self.queue.hint == BALANCE:
            index = self.need.last_below(index, weight - self._spare(), step)
        elif self.gapless:
            index = self.room.last_below(index, weight, step)
        return universe.value(index) - self.offsets[term]

    def _last_unlisted(self, value: i64, step: i64) -> i64:
        universe = self.universe
        if step > 0:
            if value > universe.top:
                return ENDLESS
            return universe.value(universe.ceiling(max(value, universe.base))) - 1
        if value < universe.base:
            return -ENDLESS
        return universe.value(universe.floor(min(value, universe.top))) + 1

    def _index(self, term: i64, value: i64) -> i64:
        return self.universe.index(value + self.offsets[term])

    def _spare(self) -> i64:
        return self.totals.values[UNPLACED] - self.totals.values[DEFICIT]

    def _limit(self, index: i64, need: i64, room: i64) -> None:
        need = max(need, i64(0))
        self.totals.put(DEFICIT, self.totals.values[DEFICIT] + need - self.need.get(index))
        self.need.put(index, need)
        self.room.put(index, room)

    def explains(self) -> bool:
        return True

    def explain(self, why: Reason, x: Variable, low: i64, high: i64) -> None:
        term = why.hint >> 2
        offset = self.offsets[term] if why.hint != BALANCE else i64(0)
        if why.hint == BALANCE:
            self.cite_scope(why)
        elif why.hint & 3 == FULL_VALUE:
            self._cite_takers(why, low + offset, high + offset, True)
        else:
            value = self.scope[term].lo + offset
            self._cite_takers(why, value, value, False)

    def explain_failure(self, why: Reason) -> None:
        if why.hint == BALANCE:
            self.cite_scope(why)
        else:
            value = self.scope[why.hint >> 2].lo + self.offsets[why.hint >> 2]
            self._cite_takers(why, value, value, True)

    def _cite_takers(self, why: Reason, low: i64, high: i64, limits: bool) -> None:
        self.meter.spend(len(self.scope) >> 2)
        for term in range(self.count):
            x = self.scope[term]
            if why.fixed(x) and low <= x.lo + self.offsets[term] <= high:
                why.equals(x)
        if limits:
            for slot in range(len(self.counted)):
                if low <= self.universe.value(self.counted[slot]) <= high:
                    load = self.scope[self.count + slot]
                    why.at_most(load, why.hi(load))
