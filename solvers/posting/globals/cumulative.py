"""Posts cumulative."""

from solvers.engine.variable import Variable
from solvers.model.constraint import Condition
from solvers.model.domain import Domain
from solvers.model.expressions import Call, Expr, Var
from solvers.model.globals import Cumulative
from solvers.posting.builder import Builder
from solvers.posting.expressions.ranges import complement, intersection
from solvers.posting.globals.resources import guard_times, needs_orders, post_machine, post_resource
from solvers.posting.registry import post
from solvers.posting.reification import impose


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
    least, most = sum(min(x.lo, 0) for x in heights), sum(max(x.hi, 0) for x in heights)
    floor, ceiling, exact = _limits(constraint.condition, least, most)
    if ceiling is not None and most > 0:
        _post_signed(starts, lengths, heights, ceiling, b)
    if floor is not None and least < 0:
        depths = b.variables(Call("neg", (Var(x.id),)) for x in heights)
        _post_signed(starts, lengths, depths, Call("neg", (floor,)), b)
    if not exact or (needs_orders(starts, len(starts)) and (floor, ceiling) != (None, None)):
        impose(constraint, b)


def _limits(condition: Condition, least: int, most: int) -> tuple[Expr | None, Expr | None, bool]:
    """The lower and the upper limit on loads in `least..most`, if any, and whether they say all."""
    op, operand = condition.op, condition.operand
    if isinstance(operand, int) and op == "ne":
        op, operand = "notin", Domain.of([operand])
    if isinstance(operand, Domain):
        accepted = operand if op == "in" else complement(operand)
        loads = intersection(accepted, Domain.between(least, most))
        return loads.low, loads.high, len(loads.ranges) == 1
    floors = {"ge": operand, "eq": operand, "gt": Call("add", (operand, 1))}
    ceilings = {"le": operand, "eq": operand, "lt": Call("sub", (operand, 1))}
    return floors.get(op), ceilings.get(op), op != "ne"


def _post_signed(
    starts: list[Variable], lengths: list[Variable], heights: list[Variable], top: Expr, b: Builder
) -> None:
    """A task that may have the height -d is raised by d, and so is the capacity. Two more tasks
    of that height fill the time before and after it."""
    horizon = max(x.hi for x in starts) + max(x.hi for x in lengths) - min(x.lo for x in starts)
    tasks, raised = [], 0
    for start, length, height in zip(starts, lengths, heights, strict=True):
        if height.lo >= 0:
            tasks.append((start, length, height))
            continue
        origin, depth = Var(start.id), -height.lo
        duration = Var(length.id) if length.lo >= 0 else Call("max", (Var(length.id), 0))
        for edge in Call("sub", (origin, horizon)), Call("add", (origin, duration)):
            tasks.append((b.variable(edge), b.constant(horizon), b.constant(depth)))
        if height.size > 1:
            tasks.append((start, length, b.variable(Call("add", (Var(height.id), depth)))))
        raised += depth
    starts, lengths, heights = map(list, zip(*tasks, strict=True))
    guard_times(starts, lengths, b)
    b.guard(2 * sum(x.hi for x in heights))
    _post_limit(starts, lengths, heights, b.variable(Call("add", (top, raised))), b)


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
