"""channel, between two lists or within one."""

from solvers.engine.variable import Variable
from solvers.model.globals import Channel
from solvers.posting.builder import Builder
from solvers.posting.globals.all_different import distinct, distinct_lazily
from solvers.posting.globals.numbering import places
from solvers.posting.long_lists import deferral, is_long
from solvers.posting.registry import post
from solvers.propagators.channel import Inverse, Pointers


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
    lazily = deferral(left + right, len(right), b) if is_long(len(left)) else None
    if lazily is None or lazily.affordable:
        Inverse(b.network, left, right, left_places, right_places).deferral = lazily
    distinct([(x, 0) for x in left], (), b)
    if lazily:
        if len(left) == len(right) and left != right:
            distinct_lazily([(x, 0) for x in right], (), lazily, b)
        # Last, since it bars one value at a time where allDifferent bars a run of them.
        Pointers(b.network, lazily, left, right, constraint.left_start, constraint.right_start)


def _point_into(terms: list[Variable], start: int, count: int, b: Builder) -> None:
    b.guard(abs(start) + count)
    b.insist(all(x.set_min(start) and x.set_max(start + count - 1) for x in terms))
