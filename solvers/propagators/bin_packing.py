"""Items in bins."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from solvers.engine.history import ENDLESS
from solvers.engine.network import Network
from solvers.engine.propagator import BOUNDS, COSTLY, DOMAIN
from solvers.engine.reason import Reason
from solvers.engine.trail import ReversibleInts
from solvers.engine.variable import Variable
from solvers.propagators.citing import (
    age_of_settled,
    ceiling_of,
    cite_ceiling,
    cite_settled,
    offer,
    settled,
    shed,
)
from solvers.propagators.lazy import Deferrable

# Hints for a load that its items alone do not bound. For an item that joins a bin, it is the bin.
GAP: Final[i64] = -1
BALANCE: Final[i64] = -2


@final
class Pack(Deferrable):
    """`loads[b]` is the total size of the items whose variable is `base + b`.

    Sizes are positive, and no item has a value without a load. After Shaw: a load lies between
    what its bin has and what it may get, the loads add up, a gap below the smallest candidate is
    lost, and an item leaves a bin that it would overfill and joins one that needs it. A check is
    one bin, or one free item against one bin.

    It cites enough of the items that are in one bin, or out of it, and a bound of its load; or the
    bounds of the other loads.
    """

    def __init__(
        self,
        network: Network,
        items: list[Variable],
        sizes: list[int],
        loads: list[Variable],
        base: i64,
    ) -> None:
        self.items: Final = network.pack(items)
        self.sizes: Final = vec[i64](sizes)
        self.loads: Final = network.pack(loads)
        self.base: Final = base
        self.total: Final[i64] = sum(sizes)
        self.order: Final = vec[i64](list(range(len(items))))  # the free items come first
        self.free: Final = ReversibleInts(network.trail, 1, len(items))
        self.packed: Final = ReversibleInts(network.trail, len(loads))
        self.offered: Final = vec[i64]([0] * len(loads))
        self.smallest: Final = vec[i64]([0] * len(loads))
        super().__init__(network, items + loads, COSTLY)
        for x in items:
            x.watch(self, DOMAIN)
        for x in loads:
            x.watch(self, BOUNDS)

    def propagate(self) -> bool:
        self._tally()
        return self._bound_loads() and self._balance() and self._place_items()

    def _tally(self) -> None:
        for b in range(len(self.loads)):
            self.offered[b] = 0
            self.smallest[b] = self.total
        free = self.free.values[0]
        for position in range(free - 1, i64(-1), -1):
            item = self.order[position]
            x, size = self.items[item], self.sizes[item]
            self.meter.spend(x.size)
            if x.size == 1:
                b = x.lo - self.base
                self.packed.put(b, self.packed.values[b] + size)
                free -= 1
                self.order[position] = self.order[free]
                self.order[free] = item
                continue
            index = x.first
            while index <= x.last:
                b = x.universe.value(index) - self.base
                self.offered[b] += size
                self.smallest[b] = min(self.smallest[b], size)
                index = x.next_index(index)
        self.free.put(0, free)

    def _bound_loads(self) -> bool:
        self.meter.spend(len(self.loads))
        self.queue.hint = GAP
        for b in range(len(self.loads)):
            load, least, step = self.loads[b], self.packed.values[b], self.smallest[b]
            # `offered` is the most that the bin can hold from here on.
            most = self.offered[b] = least + self.offered[b]
            if not (load.set_min(least) and load.set_max(most)):
                return False
            if load.lo > least and not load.set_min(least + step):
                return False
            if load.hi < most and not load.set_max(
                least if load.hi < least + step else most - step
            ):
                return False
        return True

    def _balance(self) -> bool:
        self.queue.hint = BALANCE
        spare = missing = self.total
        for b in range(len(self.loads)):
            spare -= self.loads[b].lo
            missing -= self.loads[b].hi
        for b in range(len(self.loads)):
            load = self.loads[b]
            low, high = load.hi + missing, load.lo + spare
            if not (load.set_min(low) and load.set_max(high)):
                return False
        return True

    def _place_items(self) -> bool:
        harmless = self.total  # no item up to this size is pruned
        for b in range(len(self.loads)):
            load, least, most = self.loads[b], self.packed.values[b], self.offered[b]
            if most > least:
                harmless = min(harmless, min(load.hi - least, most - load.lo))
        for position in range(self.free.values[0]):
            item = self.order[position]
            x, size = self.items[item], self.sizes[item]
            if size <= harmless:
                continue
            self.meter.spend(x.size)
            value = x.lo
            while value <= x.hi:
                b = value - self.base
                if self.packed.values[b] + size > self.loads[b].hi and not x.remove(value):
                    return False
                if self.offered[b] - size < self.loads[b].lo:
                    self.queue.hint = b
                    if not x.assign(value):
                        return False
                value = x.next(value)
        return True

    def explain(self, why: Reason, x: Variable, low: i64, high: i64) -> None:
        at = self.position(x)
        if at >= len(self.items):
            self._explain_load(why, at - len(self.items), low, high)
        elif low == high:
            load, size = self.loads[low - self.base], self.sizes[at]
            inside = self._cite_items(why, low - self.base, at, True, why.hi(load) + 1 - size)
            why.at_most(load, inside + size - 1)
        else:
            load, rest = self.loads[why.hint], self.total - self.sizes[at]
            outside = self._cite_items(why, why.hint, at, False, rest + 1 - why.lo(load))
            why.at_least(load, rest + 1 - outside)
            why.covers_all = True

    def _explain_load(self, why: Reason, b: i64, low: i64, high: i64) -> None:
        raised, load = low == -ENDLESS, self.loads[b]
        needed = high + 1 if raised else self.total + 1 - low
        if why.hint == BALANCE:
            self._cite_loads(why, b, i64(1) if raised else i64(-1), high + 1 if raised else low - 1)
        elif self._cite_items(why, b, -1, raised, needed) >= 0:
            return
        elif raised:
            least = self._weigh(why, b, -1, True)
            why.at_least(load, least + 1)
            self._cite_gap(why, b, True, high - least)
        else:
            least, most = self._weigh(why, b, -1, True), self.total - self._weigh(why, b, -1, False)
            if why.hi(load) < least + self._smallest(why, b):
                why.at_most(load, why.hi(load))
                self._cite_gap(why, b, True, why.hi(load) - least)
            else:
                why.at_most(load, most - 1)
                self._cite_gap(why, b, False, most - low)

    def _cite_loads(self, why: Reason, b: i64, sign: i64, bound: i64) -> None:
        """The other loads leave this one at least `bound`, or at most if the sign is -1."""
        self.meter.spend(len(self.loads) >> 1)
        slack = sign * (self.total - bound)
        for other in range(len(self.loads)):
            if other != b:
                slack -= ceiling_of(why, self.loads[other], sign)
        for other in range(len(self.loads)):
            load = self.loads[other]
            ceiling = ceiling_of(why, load, sign)
            gain = (why.root_hi(load) if sign > 0 else -why.root_lo(load)) - ceiling
            if other != b and gain > slack:
                cite_ceiling(why, load, sign, ceiling)
            elif other != b:
                slack -= gain

    def _weigh(self, why: Reason, b: i64, skipped: i64, inside: bool) -> i64:
        """Offers the items that were settled on this side, and returns their total size."""
        self.meter.spend(len(self.items) >> 2)
        why.numbers.size = 0
        weight: i64 = 0
        for item in range(len(self.items)):
            x, value = self.items[item], self.base + b
            if item != skipped and settled(why, x, value, inside):
                offer(why, item, self.sizes[item], age_of_settled(why, x, value))
                weight += self.sizes[item]
        return weight

    def _cite_items(self, why: Reason, b: i64, skipped: i64, inside: bool, needed: i64) -> i64:
        """Cites such items, of the needed size in all. Returns their size, or -1 if it is less."""
        weight = self._weigh(why, b, skipped, inside)
        if weight < needed:
            return -1
        weight = needed + shed(why, weight - needed, self.meter)
        for at in range(why.numbers.size):
            cite_settled(why, self.items[why.numbers.items[at]], self.base + b, inside)
        return weight

    def _cite_gap(self, why: Reason, b: i64, inside: bool, size: i64) -> None:
        """Cites all items on this side, and that the others up to this size were on the other."""
        for item in range(len(self.items)):
            x, value = self.items[item], self.base + b
            if settled(why, x, value, inside):
                cite_settled(why, x, value, inside)
            elif self.sizes[item] <= size:
                cite_settled(why, x, value, not inside)

    def _smallest(self, why: Reason, b: i64) -> i64:
        size = self.total
        for item in range(len(self.items)):
            if not why.fixed(self.items[item]) and why.has(self.items[item], self.base + b):
                size = min(size, self.sizes[item])
        return size
