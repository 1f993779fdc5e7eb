"""One numbering for the values of several variables, so that their domains line up as bits."""

from collections.abc import Sequence
from functools import lru_cache

from solvers.engine.universe import Universe
from solvers.engine.variable import Variable
from solvers.model.domain import Domain

MAX_TABLE_BITS = 1 << 28  # terms times values, in one propagator


def reachable(terms: Sequence[tuple[Variable, int]]) -> Domain:
    """Holds every value of every `x + offset`."""
    shapes = {(x.universe.ranges, x.lo, x.hi, offset) for x, offset in terms}
    return Domain.union(
        (max(low, lo) + offset, min(high, hi) + offset)
        for ranges, lo, hi, offset in shapes
        for low, high in ranges
    )


def common_universe(terms: Sequence[tuple[Variable, int]]) -> Universe | None:
    """A universe with every value of every `x + offset`; None if they are too many."""
    own = terms[0][0].universe
    if own.huge or not all(x.universe is own and offset == 0 for x, offset in terms):
        own = numbered(reachable(terms))
    return None if own.huge or own.count * len(terms) > MAX_TABLE_BITS else own


@lru_cache(maxsize=64)
def numbered(values: Domain) -> Universe:
    """Dense where that wastes little, since a dense numbering is a shift away from another."""
    close = values.high - values.low < min(4 * values.size + 64, 1 << 16)
    return Universe(((values.low, values.high),) if close else values.ranges)


def places(start: int, count: int, x: Variable) -> Universe:
    """The positions of a list. The variable's own universe is faster, if it is the same."""
    ranges = ((start, start + count - 1),)
    return x.universe if x.universe.ranges == ranges else numbered(Domain(ranges))
