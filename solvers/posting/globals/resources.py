"""Machines and cumulative resources, as both noOverlap and cumulative post them."""

from itertools import combinations

from solvers.engine.network import VAST
from solvers.engine.variable import Variable
from solvers.model.domain import Domain
from solvers.posting.builder import Builder
from solvers.propagators.cumulative import Overload, Resource, TimeTable
from solvers.propagators.disjunctive import Disjunctive
from solvers.propagators.no_overlap import Boxes, Disjunction

MAX_ORDERED = 100  # tasks; more would make too many pairs
MAX_SPELT = 16  # tasks that get a variable for each order, besides a propagator that has none
MAX_ENERGY = 1 << 60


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
        Disjunctive(b.network, starts, lengths).optional = paired


def post_resource(
    starts: list[Variable],
    lengths: list[Variable],
    heights: list[Variable],
    capacity: Variable,
    b: Builder,
) -> None:
    """No height is negative, and those of the running tasks never sum to more than the capacity."""
    resource = Resource(starts, lengths, heights, capacity)
    TimeTable(b.network, resource)
    energy = (capacity.hi + max(x.hi for x in heights)) * _reach(starts, lengths)
    if len(starts) > 2 and energy < MAX_ENERGY:
        Overload(b.network, resource)
