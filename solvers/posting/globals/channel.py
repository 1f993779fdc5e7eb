"""channel, between two lists or within one."""

from solvers.engine.variable import Variable
from solvers.model.globals import Channel
from solvers.posting.builder import Builder
from solvers.posting.globals.all_different import distinct
from solvers.posting.globals.numbering import places
from solvers.posting.registry import post
from solvers.propagators.channel import Inverse


@post.register
def _channel(constraint: Channel, b: Builder) -> None:
    left, right = b.variables(constraint.left), b.variables(constraint.right)
    if not left:
        return
    _point_into(left, constraint.right_start, len(right), b)
    if len(left) == len(right):
        _point_into(right, constraint.left_start, len(left), b)
    left_places = places(constraint.left_start, len(left), right[0])
    right_places = places(constraint.right_start, len(right), left[0])
    Inverse(b.network, left, right, left_places, right_places)
    distinct([(x, 0) for x in left], (), b)


def _point_into(terms: list[Variable], start: int, count: int, b: Builder) -> None:
    b.guard(abs(start) + count)
    b.insist(all(x.set_min(start) and x.set_max(start + count - 1) for x in terms))
