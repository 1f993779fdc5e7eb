"""The constant at a variable position."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from solvers.engine.bits import bit, lowest
from solvers.engine.network import Network
from solvers.engine.propagator import DOMAIN, LINEAR, Propagator
from solvers.engine.reason import Reason
from solvers.engine.variable import Variable
from solvers.propagators.axes import Axis, Image

# Hints: what was pruned.
INDEX: Final[i64] = 0
IMAGE: Final[i64] = 1


@final
class ConstantElement(Propagator):
    """`values[index]` is the result.

    Domain consistency, but only bounds on a huge result. A check is one position looked at.

    It cites the value that a position holds, or the lost positions that hold a value.
    """

    def __init__(self, network: Network, values: vec[i64], index: Axis, result: Variable) -> None:
        super().__init__(network, [index.x, result], LINEAR, True)
        self.values: Final = values
        self.index: Final = index
        self.result: Final = result
        self.image: Final = Image(result)
        self.watch_all(DOMAIN)

    def propagate(self) -> bool:
        if self.index.x.size == 1:
            place = self.index.x.lo + self.index.offset
            self.queue.hint = IMAGE
            return self.result.assign(self.values[place]) and self.entail()
        self.meter.spend(self.index.x.size)
        self.image.clear()
        for k in range(self.index.first_word(), self.index.end_word()):
            word = self.index.mask(k)
            kept = word
            while word != 0:
                place = (k << 6) + lowest(word)
                word &= word - 1
                target = self.result.universe.index(self.values[place])
                if target >= 0 and self.result.has_index(target):
                    self.image.add_index(target)
                else:
                    kept ^= bit(place)
            self.index.supported[k] = kept
        self.queue.hint = INDEX
        if not self.index.keep_supported():
            return False
        self.queue.hint = IMAGE
        if not self.image.keep_supported():
            return False
        return self.result.size > 1 or not self.idempotent or self.entail()

    def explains(self) -> bool:
        return True

    def explain(self, why: Reason, x: Variable, low: i64, high: i64) -> None:
        if why.hint == INDEX:
            why.differs(self.result, self.values[low + self.index.offset])
        else:
            self._cite_places(why, low, high, 0)

    def explain_bits(self, why: Reason, x: Variable, k: i64, gone: u64) -> None:
        if why.hint == INDEX:
            super().explain_bits(why, x, k, gone)
        elif gone != 0:
            last = min((k << 6) + 63, x.universe.count - 1)
            self._cite_places(why, x.universe.value(k << 6), x.universe.value(last), gone)

    def _cite_places(self, why: Reason, low: i64, high: i64, gone: u64) -> None:
        """Those with a value in `low..high` and, unless it is 0, among the bits `gone`."""
        self.meter.spend(len(self.values) >> 2)
        for k in range(len(self.index.supported)):
            word = self.index.lost_then(why, k)
            cited: u64 = 0
            while word != 0:
                place = (k << 6) + lowest(word)
                word &= word - 1
                if low <= self.values[place] <= high:
                    target = self.result.universe.index(self.values[place])
                    if target >= 0 and (gone == 0 or gone & bit(target) != 0):
                        cited |= bit(place)
            self.index.cite(why, k, cited)


@final
class ElementBounds(Propagator):
    """`values[index + offset]` is the result, for an index too large to keep a bit for each value.
    `order` lists the positions by increasing value, and posting has confined the index to them.

    Each bound of either variable has a support. A check is one position looked at.

    It cites, for each position passed over, that the index or the result had lost it.
    """

    def __init__(
        self,
        network: Network,
        values: vec[i64],
        order: vec[i64],
        index: Variable,
        offset: i64,
        result: Variable,
    ) -> None:
        super().__init__(network, [index, result], LINEAR)
        self.values: Final = values
        self.order: Final = order
        self.index: Final = index
        self.offset: Final = offset
        self.result: Final = result
        self.watch_all(DOMAIN)

    def propagate(self) -> bool:
        self.queue.hint = INDEX
        if not (self._trim_index(1) and self._trim_index(-1)):
            return False
        self.queue.hint = IMAGE
        if self.index.size == 1:
            return self.result.assign(self.values[self.index.lo + self.offset]) and self.entail()
        return self._trim_result(1) and self._trim_result(-1)

    def _allows(self, place: i64) -> bool:
        self.meter.spend(1)
        return self.index.has(place - self.offset) and self.result.has(self.values[place])

    def _trim_index(self, step: i64) -> bool:
        x = self.index
        value = x.lo if step > 0 else x.hi
        while x.lo <= value <= x.hi and not self._allows(value + self.offset):
            value += step
        return x.remove_range(x.lo, value - 1) if step > 0 else x.remove_range(value + 1, x.hi)

    def _trim_result(self, step: i64) -> bool:
        x = self.result
        rank = self._rank(x.lo) if step > 0 else self._rank(x.hi + 1) - 1
        while 0 <= rank < len(self.order) and not self._allows(self.order[rank]):
            rank += step
        if not 0 <= rank < len(self.order):
            return x.remove_range(x.lo, x.hi)
        value = self.values[self.order[rank]]
        return x.remove_range(x.lo, value - 1) if step > 0 else x.remove_range(value + 1, x.hi)

    def _rank(self, value: i64) -> i64:
        """How many positions hold less."""
        low: i64 = 0
        high: i64 = len(self.order)
        while low < high:
            middle = (low + high) >> 1
            if self.values[self.order[middle]] < value:
                low = middle + 1
            else:
                high = middle
        return low

    def explain(self, why: Reason, x: Variable, low: i64, high: i64) -> None:
        if why.hint == INDEX:
            for place in range(low + self.offset, high + self.offset + 1):
                self._cite_place(why, place, why.has(self.result, self.values[place]))
        elif why.fixed(self.index):
            why.equals(self.index)
        else:
            for rank in range(self._rank(low), self._rank(high + 1)):
                place = self.order[rank]
                self._cite_place(why, place, not why.has(self.index, place - self.offset))

    def _cite_place(self, why: Reason, place: i64, by_index: bool) -> None:
        self.meter.spend(1)
        if by_index:
            why.differs(self.index, place - self.offset)
        else:
            why.differs(self.result, self.values[place])
