"""Reads a sum off the propagators that enforce one."""

from dataclasses import dataclass
from functools import cache, cached_property, partial

from solvers.engine.history import ENDLESS
from solvers.engine.propagator import Propagator
from solvers.engine.variable import Variable
from solvers.propagators.arithmetic import Addition
from solvers.propagators.comparison import Equal, LessEqual
from solvers.propagators.count import Among
from solvers.propagators.linear import Linear


@dataclass
class Sum:
    """low ≤ Σ weight × variable ≤ high, over variables that are free at the root."""

    weights: dict[Variable, int]
    low: int
    high: int

    @classmethod
    def of(cls, terms: list[tuple[Variable, int]], low: int, high: int) -> "Sum":
        weights: dict[Variable, int] = {}
        fixed = 0
        for x, weight in terms:
            if x.size == 1:
                fixed += weight * x.lo
            else:
                weights[x] = weights.get(x, 0) + weight
        return cls(weights, low - fixed, high - fixed)

    @cached_property
    def widest(self) -> int:
        return max(abs(a) * (x.hi - x.lo) for x, a in self.weights.items())

    def binds(self, below: bool) -> bool:
        """Whether its lower limit, or else its upper one, rules anything out."""
        ends = ((a * x.lo, a * x.hi) for x, a in self.weights.items())
        return self.low > sum(map(min, ends)) if below else self.high < sum(map(max, ends))


def sum_of(one: Propagator) -> Sum | None:
    if isinstance(one, Linear):
        return Sum.of(list(zip(one.terms, one.coefficients, strict=True)), one.low, one.high)
    if isinstance(one, Addition):
        total = one.x.universe.base + one.y.universe.base - one.z.universe.base - one.shift
        return Sum.of([(one.x, 1), (one.y, 1), (one.z, -1)], total, total)
    if isinstance(one, LessEqual | Equal):
        difference = [(one.x, 1), (one.y, -1)]
        if one.control.certain():
            low = -one.offset if isinstance(one, Equal) else -ENDLESS
            return Sum.of(difference, low, -one.offset)
        if isinstance(one, LessEqual) and not one.control.possible():
            return Sum.of(difference, 1 - one.offset, ENDLESS)
    if isinstance(one, Among):
        return _count_of_bits(one)
    return None


def counted(one: Among, value: int) -> bool:
    return any(start <= value <= end for start, end in zip(one.starts, one.ends, strict=True))


def _count_of_bits(one: Among) -> Sum | None:
    terms, constant, at = [], 0, cache(partial(counted, one))
    for x in one.scope[: one.count]:
        low, high = x.lo, x.hi
        if high - low > 1:
            return None
        slope = at(high) - at(low)
        constant += at(low) - slope * low
        if slope:
            terms.append((x, slope))
    if one.result is None:
        return Sum.of(terms, one.low - constant, one.high - constant)
    return Sum.of([*terms, (one.result, -1)], -constant, -constant)
