"""Weighted sums."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from solvers.engine.bits import FULL, bit, bits_upto, lowest, words_for
from solvers.engine.history import ENDLESS
from solvers.engine.network import Network
from solvers.engine.propagator import LINEAR, LOWER, UPPER, Propagator
from solvers.engine.reason import Reason
from solvers.engine.trail import ReversibleInts, ReversibleWords
from solvers.engine.variable import Variable
from solvers.propagators.citing import offer, shed

# The cells: how far the least sum may rise, how far the greatest may fall, and a bound on the width
# of all terms but the first. Then, for each term, its least value and that of its negation, as
# those slacks have counted them.
UP: Final[i64] = 0
DOWN: Final[i64] = 1
WIDEST: Final[i64] = 2
COUNTED: Final[i64] = 3

MAX_TURNS: Final[i64] = 64  # in one call: rounding can make an equation creep, as 2x - 2y = 1 does


def _least(x: Variable, coefficient: i64) -> i64:
    return min(coefficient * x.lo, coefficient * x.hi)


def _width(x: Variable, coefficient: i64) -> i64:
    return max(coefficient, -coefficient) * (x.hi - x.lo)


def _steps(slack: i64, weight: i64) -> i64:
    """Division is slow, and seldom needed."""
    if weight == 1:
        return slack
    return i64(0) if slack < weight else slack // weight


@final
class Linear(Propagator):
    """low ≤ Σ coefficients[i] × scope[i] ≤ high, over distinct variables. Bounds consistent.
    A check is one term looked at.

    The slacks are kept up to date as terms change, and a term needs narrowing only if it is wider
    than one of them. The terms are sorted by their width at the root, so a pass ends at the first
    that never was. The first term is treated apart: an objective is as wide as all the others.
    """

    def __init__(
        self, network: Network, scope: list[Variable], coefficients: list[int], low: i64, high: i64
    ) -> None:
        count: i64 = len(scope)
        widths = [_width(x, a) for x, a in zip(scope, coefficients, strict=True)]
        order = sorted(range(len(scope)), key=widths.__getitem__, reverse=True)
        free = vec[u64]([FULL] * words_for(count))
        free[len(free) - 1] = bits_upto(count - 1)
        free[0] ^= 1
        self.terms: Final = vec[Variable]([scope[at] for at in order])
        self.coefficients: Final = vec[i64]([coefficients[at] for at in order])
        self.widths: Final = vec[i64]([widths[at] for at in order])
        self.low: Final = low
        self.high: Final = high
        self.state: Final = ReversibleInts(network.trail, COUNTED + 2 * count)
        self.free: Final = ReversibleWords(
            network.trail, free
        )  # the other terms, less some fixed ones
        self.counted = False
        self.up: i64 = 0  # the slacks, during a call
        self.down: i64 = 0
        super().__init__(network, scope, LINEAR, True)
        self._count()
        spread: i64 = sum(widths)
        for at in range(count):
            rises, falls = (LOWER, UPPER) if self.coefficients[at] > 0 else (UPPER, LOWER)
            if self.up < spread:
                self.terms[at].watch(self, rises, 2 * at + UP)
            if self.down < spread:
                self.terms[at].watch(self, falls, 2 * at + DOWN)

    def react(self, tag: i64) -> bool:
        side, at, cell = tag & 1, tag >> 1, COUNTED + tag
        least = _least(self.terms[at], self.coefficients[at] * (1 - 2 * side))
        slack = self.state.values[side] + self.state.values[cell] - least
        self.meter.checks += 1
        if slack < 0:
            return False
        self.state.put(cell, least)
        self.state.put(side, slack)
        if slack < self.state.values[WIDEST] or slack < self._first_width():
            self.queue.schedule(self)
        return True

    def propagate(self) -> bool:
        if not self.counted:
            self.counted = True
            self.meter.spend(len(self.terms))
            self._count()
        self.up, self.down = self.state.values[UP], self.state.values[DOWN]
        return min(self.up, self.down) >= 0 and self._settle(self.state.values[WIDEST])

    def explain(self, why: Reason, x: Variable, low: i64, high: i64) -> None:
        own: i64 = 0
        while self.terms[own] is not x:
            own += 1
        a = self.coefficients[own]
        sign = i64(1) if (a > 0) == (high == ENDLESS) else i64(-1)
        least = sign * a * (low if high == ENDLESS else high)
        self._cite(why, sign, least + self._excess(why, sign, own))

    def explain_failure(self, why: Reason) -> None:
        excess = self._excess(why, 1, -1)
        if excess > 0:
            self._cite(why, 1, excess)
        else:
            self._cite(why, -1, self._excess(why, -1, -1))

    def _excess(self, why: Reason, sign: i64, own: i64) -> i64:
        """By how much the other terms, times `sign`, pass the limit at their least. Offers each
        that has risen since the root, with that rise as its weight and as yet no age."""
        total = -self.high if sign > 0 else self.low
        why.numbers.size = 0
        self.meter.spend(len(self.terms) >> 2)
        for at in range(len(self.terms)):
            if at != own:
                x, a = self.terms[at], sign * self.coefficients[at]
                bound = why.lo(x) if a > 0 else why.hi(x)
                total += a * bound
                if x.latest >= 0:
                    risen = bound - why.root_lo(x) if a > 0 else why.root_hi(x) - bound
                    if risen > 0:
                        offer(why, at, max(a, -a) * risen, 0)
        return total

    def _cite(self, why: Reason, sign: i64, excess: i64) -> None:
        """Cites the bounds of the other terms. What the sum has to spare drops those that it can,
        the ones of the latest level first, and weakens the rest."""
        spare, offers = excess - 1, why.numbers.items
        if spare < 0:
            raise RuntimeError("a sum cannot explain what it did")
        for place in range(i64(0), why.numbers.size, 3):
            if offers[place + 1] <= spare:  # an age takes a search, and only these need one
                offers[place + 2] = why.age(self.terms[offers[place]])
        spare = shed(why, spare, self.meter, 0)
        for place in range(why.numbers.size):
            at = offers[place]
            x, a = self.terms[at], sign * self.coefficients[at]
            steps = _steps(spare, max(a, -a))
            spare -= steps * max(a, -a)
            if a > 0:
                why.at_least(x, why.lo(x) - steps)
            else:
                why.at_most(x, why.hi(x) + steps)

    def _count(self) -> None:
        self.up, self.down = self.high, -self.low
        for at in range(len(self.terms)):
            self._note(at)
            self.up -= self.state.values[COUNTED + 2 * at + UP]
            self.down -= self.state.values[COUNTED + 2 * at + DOWN]
        self._keep(self.widths[1] if len(self.widths) > 1 else i64(0))

    def _note(self, at: i64) -> None:
        x, a = self.terms[at], self.coefficients[at]
        self.state.put(COUNTED + 2 * at + UP, _least(x, a))
        self.state.put(COUNTED + 2 * at + DOWN, _least(x, -a))

    def _keep(self, widest: i64) -> None:
        self.state.put(UP, self.up)
        self.state.put(DOWN, self.down)
        self.state.put(WIDEST, widest)

    def _first_width(self) -> i64:
        return _width(self.terms[0], self.coefficients[0])

    def _settle(self, widest: i64) -> bool:
        for _ in range(MAX_TURNS):
            slack = min(self.up, self.down)
            if self._first_width() > slack:
                self.meter.spend(1)
                if not self._narrow(0):
                    return False
            elif widest > slack:
                widest = self._pass()
                if widest < 0:
                    return False
            else:
                self._keep(widest)
                return True
        self._keep(widest)
        self.queue.schedule(self)
        return True

    def _pass(self) -> i64:
        """Narrows the terms after the first. Returns a bound on their width, or -1 for failure."""
        widest: i64 = 0
        checks: i64 = 0
        done = False
        for k in range(len(self.free.values)):
            left = free = self.free.values[k]
            while left != 0 and not done:
                at = (k << 6) + lowest(left)
                left &= left - 1
                checks += 1
                slack, width = min(self.up, self.down), self.widths[at]
                done = width <= slack
                if not done:
                    width = _width(self.terms[at], self.coefficients[at])
                    if width > slack:
                        if not self._narrow(at):
                            self.meter.checks += checks
                            return -1
                        width = _width(self.terms[at], self.coefficients[at])
                    free ^= bit(at) if width == 0 else u64(0)
                widest = max(widest, width)
            if free != self.free.values[k]:
                self.free.put(k, free)
            if done:
                break
        self.meter.spend(checks)
        return widest

    def _narrow(self, at: i64) -> bool:
        x, a = self.terms[at], self.coefficients[at]
        weight, lo, hi = max(a, -a), x.lo, x.hi
        above, below = (self.up, self.down) if a > 0 else (self.down, self.up)
        width = weight * (hi - lo)
        if width > above and not x.set_max(lo + _steps(above, weight)):
            return False
        if width > below and not x.set_min(hi - _steps(below, weight)):
            return False
        risen, fallen = weight * (x.lo - lo), weight * (hi - x.hi)
        self.up -= risen if a > 0 else fallen
        self.down -= fallen if a > 0 else risen
        if x.size > 1:  # no more news comes from a fixed term
            self._note(at)
        return min(self.up, self.down) >= 0
