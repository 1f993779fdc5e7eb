"""Weighted sums."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from solvers.engine.network import Network
from solvers.engine.propagator import LINEAR, LOWER, UPPER, Propagator
from solvers.engine.trail import Cells
from solvers.engine.variable import Variable

SHORT: Final[i64] = 6  # setting fixed terms aside pays only in longer sums


@final
class Linear(Propagator):
    """low ≤ Σ coefficients[i] × scope[i] ≤ high, over distinct variables. Bounds consistent.

    A check is one free term.
    """

    def __init__(
        self, network: Network, scope: list[Variable], coefficients: list[int], low: i64, high: i64
    ) -> None:
        super().__init__(network, scope, LINEAR, True)
        self.terms: Final = vec[Variable](scope)  # the free ones come first
        self.coefficients: Final = vec[i64](coefficients)
        self.low: Final = low
        self.high: Final = high
        self.state: Final = Cells(network.trail, 2)  # how many terms are set aside, and their sum
        least: i64 = 0
        most: i64 = 0
        for at in range(len(self.terms)):
            x, a = self.terms[at], self.coefficients[at]
            least += min(a * x.lo, a * x.hi)
            most += max(a * x.lo, a * x.hi)
        for at in range(len(self.terms)):
            rises, falls = (LOWER, UPPER) if self.coefficients[at] > 0 else (UPPER, LOWER)
            self.terms[at].watch(
                self, (rises if high < most else i64(0)) | (falls if low > least else i64(0))
            )

    def propagate(self) -> bool:
        count = len(self.terms)
        free, settled = count - self.state.values[0], self.state.values[1]
        least: i64 = 0
        most: i64 = 0
        widest: i64 = 0
        self.meter.spend(free)
        for at in range(free - 1, i64(-1), -1):
            x, a = self.terms[at], self.coefficients[at]
            one, other = a * x.lo, a * x.hi
            if one == other and count > SHORT:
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
        self.state.put(0, count - free)
        self.state.put(1, settled)
        return widest <= min(up, down) or self._narrow(free, up, down)

    def _narrow(self, free: i64, up: i64, down: i64) -> bool:
        """The sum may rise by `up` from its least value, and fall by `down` from its greatest."""
        while True:
            self.meter.spend(free)
            widest: i64 = 0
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
            if widest <= min(up, down):
                return True
