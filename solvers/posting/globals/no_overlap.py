"""Posts noOverlap."""

from itertools import chain
from math import prod

from solvers.engine.variable import Variable
from solvers.model.globals import NoOverlap
from solvers.posting.builder import Builder
from solvers.posting.globals.resources import (
    guard_times,
    needs_orders,
    post_grid,
    post_machine,
    post_resource,
)
from solvers.posting.long_lists import is_long
from solvers.posting.registry import post
from solvers.posting.reification import impose
from solvers.propagators.no_overlap import Boxes

MAX_SECTION = 1 << 32  # an implied constraint must never be the one that could overflow


@post.register
def _(constraint: NoOverlap, b: Builder) -> None:
    origins = [b.variables(box) for box in constraint.origins]
    lengths = [b.variables(box) for box in constraint.lengths]
    if len(origins) < 2:
        return
    dimensions = len(origins[0])
    flat = list(chain(*origins)), list(chain(*lengths))
    guard_times(*flat, b)
    solid = [i for i, box in enumerate(lengths) if all(length.lo > 0 for length in box)]
    starts = [[origins[i][d] for i in solid] for d in range(dimensions)]
    sizes = [[lengths[i][d] for i in solid] for d in range(dimensions)]
    lazily = None
    if dimensions == 2 and len(solid) == len(origins) and is_long(len(solid)):
        lazily = post_grid(starts, sizes, [1] * len(solid), 1, b)
    if (dimensions > 1 or len(solid) < len(origins)) and (lazily is None or lazily.affordable):
        Boxes(b.network, *flat, dimensions, constraint.zero_ignored).deferral = lazily
        if needs_orders(flat[0], len(origins)):
            impose(constraint, b)
    if len(solid) < 2:
        return
    if dimensions == 1:
        post_machine(starts[0], sizes[0], b)
    elif len(solid) > 2:
        for dimension in range(dimensions):
            _project(starts, sizes, dimension, b)


def _project(
    starts: list[list[Variable]], sizes: list[list[Variable]], dimension: int, b: Builder
) -> None:
    """Implied: the boxes that any cut across this dimension meets fit in that cut."""
    others = [d for d in range(len(starts)) if d != dimension]
    room = prod(
        max(x.hi + size.hi for x, size in zip(starts[d], sizes[d], strict=True))
        - min(x.lo for x in starts[d])
        for d in others
    )
    sections = [[sizes[d][i] for d in others] for i in range(len(starts[0]))]
    if room >= min(MAX_SECTION, sum(prod(x.hi for x in section) for section in sections)):
        return
    heights = [s[0] if len(s) == 1 else b.constant(prod(x.lo for x in s)) for s in sections]
    post_resource(starts[dimension], sizes[dimension], heights, b.constant(room), b)
