"""Short sums, products, absolute values and extremes."""

import math
from typing import Final, final

from mypy_extensions import i64, u64

from solvers.engine.bits import bit, lowest, shifted
from solvers.engine.network import Network
from solvers.engine.propagator import AT_ONCE, BOUNDS, DOMAIN, LINEAR, Propagator
from solvers.engine.variable import Variable


@final
class Addition(Propagator):
    """x + y + offset = z, over dense one-word domains. Domain consistent, by shifting words.

    A check is one value of the smaller addend.
    """

    def __init__(
        self, network: Network, x: Variable, y: Variable, offset: i64, z: Variable
    ) -> None:
        super().__init__(network, [x, y, z], AT_ONCE, True)
        self.x: Final = x
        self.y: Final = y
        self.z: Final = z
        self.shift: Final[i64] = x.universe.base + y.universe.base + offset - z.universe.base
        self.watch_all(DOMAIN)

    def propagate(self) -> bool:
        if self.x.size <= self.y.size:
            return self._filter(self.x, self.y)
        return self._filter(self.y, self.x)

    def _filter(self, few: Variable, many: Variable) -> bool:
        self.meter.checks += few.size
        left, addends, totals = few.word, many.word, self.z.word
        for_few: u64 = 0
        for_many: u64 = 0
        for_total: u64 = 0
        while left != 0:
            index = lowest(left)
            left &= left - 1
            reached = shifted(addends, index + self.shift) & totals
            for_few |= bit(index) if reached != 0 else u64(0)
            for_many |= shifted(reached, -index - self.shift)
            for_total |= reached
        return few.keep_word(for_few) and many.keep_word(for_many) and self.z.keep_word(for_total)


@final
class Product(Propagator):
    """x × y = z. Bounds consistent over the reals, while a factor keeps one sign.

    A check is one wake-up. For a square, x is y and is not negative.
    """

    def __init__(self, network: Network, x: Variable, y: Variable, z: Variable) -> None:
        super().__init__(network, [x, z] if x is y else [x, y, z], AT_ONCE)
        self.x: Final = x
        self.y: Final = y
        self.z: Final = z
        self.watch_all(BOUNDS)

    def propagate(self) -> bool:
        self.meter.spend(1)
        x, y, z = self.x, self.y, self.z
        a, b, c, d = x.lo * y.lo, x.lo * y.hi, x.hi * y.lo, x.hi * y.hi
        if not (z.set_min(min(min(a, b), min(c, d))) and z.set_max(max(max(a, b), max(c, d)))):
            return False
        if x is y:
            return x.set_max(_root(z.hi)) and (z.lo == 0 or x.set_min(_root(z.lo - 1) + 1))
        return _divide(z, y, x) and _divide(z, x, y)


def _root(square: i64) -> i64:
    root = i64(int(math.sqrt(float(square)))) + 1
    while root * root > square:
        root -= 1
    return root


def _divide(product: Variable, known: Variable, factor: Variable) -> bool:
    lo, hi = product.lo, product.hi
    if lo > 0 or hi < 0:
        if not known.remove(0):
            return False
    elif known.has(0):
        return True
    near, far = known.lo, known.hi
    if near < 0 < far:
        reach = max(-lo, hi)
        return factor.set_min(-reach) and factor.set_max(reach)
    most = max(max(lo // near, lo // far), max(hi // near, hi // far))
    least = -max(max(-lo // near, -lo // far), max(-hi // near, -hi // far))
    return factor.set_min(least) and factor.set_max(most)


@final
class Absolute(Propagator):
    """|x| = y. Bounds consistent, and x loses the values around 0. A check is one wake-up."""

    def __init__(self, network: Network, x: Variable, y: Variable) -> None:
        super().__init__(network, [x, y], AT_ONCE)
        self.x: Final = x
        self.y: Final = y
        self.watch_all(BOUNDS)

    def propagate(self) -> bool:
        self.meter.spend(1)
        x, y = self.x, self.y
        return (
            y.set_min(max(i64(0), max(x.lo, -x.hi)))
            and y.set_max(max(-x.lo, x.hi))
            and x.set_min(-y.hi)
            and x.set_max(y.hi)
            and x.remove_range(1 - y.lo, y.lo - 1)
        )


@final
class Extreme(Propagator):
    """result is the largest of the terms, or the smallest. Bounds consistent.

    A check is one term. A minimum is the maximum of the negated terms.
    """

    def __init__(
        self, network: Network, terms: list[Variable], result: Variable, maximum: bool
    ) -> None:
        super().__init__(network, [*terms, result], LINEAR)
        self.result: Final = result
        self.maximum: Final = maximum
        self.watch_all(BOUNDS)

    def propagate(self) -> bool:
        count, result = len(self.scope) - 1, self.result
        self.meter.spend(count)
        floor, ceiling = self._floor(result), self._ceiling(result)
        highest = floor - 1
        candidate: i64 = -1
        candidates: i64 = 0
        for at in range(count):
            x = self.scope[at]
            if self._ceiling(x) > ceiling and not self._lower(x, ceiling):
                return False
            reach = self._ceiling(x)
            if reach >= floor:
                candidate = at
                candidates += 1
                floor = max(floor, self._floor(x))
                highest = max(highest, reach)
        return (
            self._lower(result, highest)
            and self._lift(result, floor)
            and (candidates > 1 or self._lift(self.scope[candidate], floor))
        )

    def _floor(self, x: Variable) -> i64:
        return x.lo if self.maximum else -x.hi

    def _ceiling(self, x: Variable) -> i64:
        return x.hi if self.maximum else -x.lo

    def _lift(self, x: Variable, floor: i64) -> bool:
        return x.set_min(floor) if self.maximum else x.set_max(-floor)

    def _lower(self, x: Variable, ceiling: i64) -> bool:
        return x.set_max(ceiling) if self.maximum else x.set_min(-ceiling)
