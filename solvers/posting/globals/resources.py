"""Machines and cumulative resources, as both noOverlap and cumulative post them."""

from itertools import combinations

from solvers.engine.network import VAST
from solvers.engine.variable import Variable
from solvers.model.domain import Domain
from solvers.posting.builder import Builder
from solvers.posting.long_lists import MAX_VALUES, deferral, is_long
from solvers.propagators.cumulative import Overload, Resource, TimeTable
from solvers.propagators.disjunctive import Disjunctive
from solvers.propagators.lazy import Deferral
from solvers.propagators.no_overlap import Boxes, Disjunction
from solvers.propagators.occupancy import Occupancy
from solvers.propagators.timeline import Timeline

MAX_ORDERED = 100  # tasks; more would make too many pairs
MAX_SPELT = 16  # tasks that get a variable for each order, besides a propagator that has none
MAX_ENERGY = 1 << 60
MAX_AREA = 1 << 22  # cells that the boxes of a lazy grid cover in all; each takes room on the trail


def _reach(starts: list[Variable], lengths: list[Variable]) -> int:
    """No time that a propagator computes lies further from 0."""
    return max(max(-x.lo, x.hi) for x in starts) + sum(max(-x.lo, x.hi) for x in lengths)


def guard_times(starts: list[Variable], lengths: list[Variable], b: Builder) -> None:
    b.guard(8 * _reach(starts, lengths))


def needs_orders(starts: list[Variable], tasks: int) -> bool:
    """Whether a search on the starts alone would refute a vast horizon one time after another."""
    return tasks <= MAX_SPELT and sum(x.size > VAST for x in starts) > 1


def post_machine(starts: list[Variable], lengths: list[Variable], b: Builder) -> None:
    """Two or more tasks of positive length run one at a time."""
    b.network.resources.append((starts, lengths, [b.constant(1)] * len(starts)))
    # On many tasks of fixed length, detectable precedences find the pairs' bounds sooner.
    paired = len(starts) <= MAX_ORDERED or any(x.size > 1 for x in lengths)
    if len(starts) <= MAX_ORDERED:
        # Deciding an order settles more than deciding a start, so each pair gets a variable.
        for (x, p), (y, q) in combinations(zip(starts, lengths, strict=True), 2):
            if x is y:
                b.insist(False)
            elif x.hi + p.hi > y.lo and y.hi + q.hi > x.lo:
                Disjunction(b.network, x, p, y, q, order := b.fresh(Domain.between(0, 1)))
                b.switch(order, (x, y))
    else:
        b.insist(len(set(starts)) == len(starts))
        if paired:
            Boxes(b.network, starts, lengths, 1, False)
    if len(starts) > 2:
        machine = Disjunctive(b.network, starts, lengths)
        machine.optional = paired
        if is_long(len(starts)) and not paired:
            machine.deferral = lazily = deferral(starts, len(starts), b)
            Timeline(b.network, lazily, starts, [x.lo for x in lengths])


def post_resource(
    starts: list[Variable],
    lengths: list[Variable],
    heights: list[Variable],
    capacity: Variable,
    b: Builder,
) -> None:
    """No height is negative, and those of the running tasks never sum to more than the capacity."""
    b.network.resources.append((starts, lengths, heights))
    resource = Resource(starts, lengths, heights, capacity)
    lazily = None
    if is_long(len(starts)) and all(x.size == 1 for x in [*heights, capacity]):
        origins, sizes = (
            [starts, [b.constant(0)] * len(starts)],
            [lengths, [b.constant(1)] * len(starts)],
        )
        lazily = post_grid(origins, sizes, [x.lo for x in heights], capacity.lo, b)
    TimeTable(b.network, resource).deferral = lazily
    energy = (capacity.hi + max(x.hi for x in heights)) * _reach(starts, lengths)
    if len(starts) > 2 and energy < MAX_ENERGY:
        Overload(b.network, resource).deferral = lazily


def post_grid(
    origins: list[list[Variable]],
    lengths: list[list[Variable]],
    heights: list[int],
    capacity: int,
    b: Builder,
) -> Deferral | None:
    """Filters lazily on two axes. None, with nothing posted, if lengths vary or are too large."""
    if any(x.size > 1 for axis in lengths for x in axis):
        return None
    boxes = [
        i for i, height in enumerate(heights) if min(height, *(axis[i].lo for axis in lengths)) > 0
    ]
    corner = [min(x.lo for x in axis) for axis in origins]
    sides = [
        max((origins[d][i].hi + lengths[d][i].lo - corner[d] for i in boxes), default=1)
        for d in (0, 1)
    ]
    area = sum(lengths[0][i].lo * lengths[1][i].lo for i in boxes)
    if sides[0] * sides[1] > MAX_VALUES or area > MAX_AREA:
        return None
    terms = [axis[i] for i in boxes for axis in origins]
    sizes = [axis[i].lo for i in boxes for axis in lengths]
    lazily = deferral(terms, len(boxes), b)
    Occupancy(b.network, lazily, terms, sizes, [heights[i] for i in boxes], capacity, corner, sides)
    return lazily
