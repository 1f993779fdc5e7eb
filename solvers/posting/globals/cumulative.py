"""Posts cumulative."""

from solvers.engine.variable import Variable
from solvers.model.constraint import Condition
from solvers.model.domain import Domain
from solvers.model.expressions import Call
from solvers.model.globals import Cumulative
from solvers.posting.builder import Builder
from solvers.posting.globals.resources import guard_times, post_machine, post_resource
from solvers.posting.registry import post
from solvers.posting.reification import predicate


@post.register
def _(constraint: Cumulative, b: Builder) -> None:
    parts = (constraint.origins, constraint.lengths, constraint.heights)
    tasks = [
        (start, length, height)
        for start, length, height in zip(*map(b.variables, parts), strict=True)
        if length.hi > 0 and (height.lo, height.hi) != (0, 0)
    ]
    b.require(constraint.condition.on(0))  # the load when idle
    if not tasks:
        return
    starts, lengths, heights = map(list, zip(*tasks, strict=True))
    guard_times(starts, lengths, b)
    b.guard(2 * sum(max(-x.lo, x.hi) for x in heights))
    exact = False
    if all(x.lo >= 0 for x in heights):
        capacity, exact = _capacity(constraint.condition, sum(x.hi for x in heights), b)
        if capacity is not None:
            _post_limit(starts, lengths, heights, capacity, b)
    if not exact:
        b.require(predicate(constraint, b))


def _capacity(condition: Condition, total: int, b: Builder) -> tuple[Variable | None, bool]:
    """A limit on loads in 0..total, if any, and whether it says all, given that 0 is accepted."""
    op, operand = condition.op, condition.operand
    if not isinstance(operand, Domain):
        if op in ("ge", "gt"):
            return None, True
        if op == "ne":
            return None, False
        return b.variable(Call("sub", (operand, 1)) if op == "lt" else operand), True
    ranges = [(low, high) for low, high in operand.ranges if high >= 0 and low <= total]
    if not ranges:
        return None, True
    if op == "in":
        return b.constant(max(0, min(total, ranges[-1][1]))), len(ranges) == 1
    if ranges[-1][1] < total:
        return None, False
    return b.constant(max(0, ranges[-1][0] - 1)), len(ranges) == 1


def _post_limit(
    starts: list[Variable],
    lengths: list[Variable],
    heights: list[Variable],
    capacity: Variable,
    b: Builder,
) -> None:
    b.insist(capacity.set_min(0))
    if sum(x.hi for x in heights) <= capacity.lo:
        return
    tall = [i for i, x in enumerate(heights) if 2 * x.lo > capacity.hi and lengths[i].lo > 0]
    if len(tall) > 1:
        post_machine([starts[i] for i in tall], [lengths[i] for i in tall], b)
    if len(tall) < len(starts) or max(x.hi for x in heights) > capacity.lo:
        post_resource(starts, lengths, heights, capacity, b)
