"""Weighted sums."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from solvers.engine.network import Network
from solvers.engine.propagator import LINEAR, LOWER, UPPER, WAITING, Propagator
from solvers.engine.trail import Cells
from solvers.engine.variable import Variable

SHORT: Final[i64] = 5  # keeping state pays only in longer sums

# The cells: how many fixed terms are set aside, their sum, and how far the least sum may rise and
# the greatest fall before a term needs narrowing.
ASIDE: Final[i64] = 0
SETTLED: Final[i64] = 1
RISE: Final[i64] = 2
FALL: Final[i64] = 3


@final
class Linear(Propagator):
    """low ≤ Σ coefficients[i] × scope[i] ≤ high, over distinct variables. Bounds consistent.

    A check is one free term. A long sum skips its pass while its slack, less the most that the
    changes since could have taken, still covers the widest term.
    """

    def __init__(
        self, network: Network, scope: list[Variable], coefficients: list[int], low: i64, high: i64
    ) -> None:
        super().__init__(network, scope, LINEAR, True)
        self.terms: Final = vec[Variable](scope)  # the free ones come first
        self.coefficients: Final = vec[i64](coefficients)
        self.low: Final = low
        self.high: Final = high
        self.long: Final = len(scope) > SHORT
        self.state: Final = Cells(network.trail, 4)
        self.widths: Final = vec[i64]([0] * len(scope))  # at the root, in the order of the scope
        least: i64 = 0
        most: i64 = 0
        for at in range(len(self.terms)):
            x, a = self.terms[at], self.coefficients[at]
            least += min(a * x.lo, a * x.hi)
            most += max(a * x.lo, a * x.hi)
            self.widths[at] = max(a, -a) * (x.hi - x.lo)
        for at in range(len(self.terms)):
            rises, falls = (LOWER, UPPER) if self.coefficients[at] > 0 else (UPPER, LOWER)
            if high < most:
                self.terms[at].watch(self, rises, 2 * at)
            if low > least:
                self.terms[at].watch(self, falls, 2 * at + 1)

    def react(self, tag: i64) -> bool:
        if self.long:
            cell, at = RISE + (tag & 1), tag >> 1
            left = self.state.values[cell] - self.widths[at]
            if left >= 0:
                self.state.put(cell, left)
                return True
        self.seen = WAITING
        self.queue.schedule(self)
        return True

    def propagate(self) -> bool:
        count = len(self.terms)
        free, settled = count - self.state.values[ASIDE], self.state.values[SETTLED]
        least: i64 = 0
        most: i64 = 0
        widest: i64 = 0
        self.meter.spend(free)
        for at in range(free - 1, i64(-1), -1):
            x, a = self.terms[at], self.coefficients[at]
            one, other = a * x.lo, a * x.hi
            if one == other and self.long:
                free -= 1
                settled += one
                self.terms[at], self.coefficients[at] = self.terms[free], self.coefficients[free]
                self.terms[free], self.coefficients[free] = x, a
            else:
                small, large = min(one, other), max(one, other)
                least += small
                most += large
                widest = max(widest, large - small)
        up, down = self.high - settled - least, settled + most - self.low
        if up < 0 or down < 0:
            return False
        if up >= most - least and down >= most - least:
            return self.entail()
        if self.long:
            self.state.put(ASIDE, count - free)
            self.state.put(SETTLED, settled)
        return self._narrow(free, up, down, widest)

    def _narrow(self, free: i64, up: i64, down: i64, widest: i64) -> bool:
        """The sum may rise by `up` from its least value, and fall by `down` from its greatest."""
        while widest > min(up, down):
            self.meter.spend(free)
            widest = 0
            for at in range(free):
                x, a = self.terms[at], self.coefficients[at]
                weight, lo, hi = max(a, -a), x.lo, x.hi
                if weight * (hi - lo) > min(up, down):
                    above, below = (up, down) if a > 0 else (down, up)
                    if weight != 1:
                        above, below = above // weight, below // weight
                    if not (x.set_max(lo + above) and x.set_min(hi - below)):
                        return False
                    risen, fallen = weight * (x.lo - lo), weight * (hi - x.hi)
                    up -= risen if a > 0 else fallen
                    down -= fallen if a > 0 else risen
                widest = max(widest, weight * (x.hi - x.lo))
        if self.long:
            self.state.put(RISE, up - widest)
            self.state.put(FALL, down - widest)
        return True
