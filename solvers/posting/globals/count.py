"""count."""

from solvers.engine.variable import Variable
from solvers.model.constraint import Condition
from solvers.model.domain import Domain
from solvers.model.expressions import Call, Var, join
from solvers.model.globals import Count, Element, Sum
from solvers.posting.builder import Builder
from solvers.posting.long_lists import is_long
from solvers.posting.registry import post
from solvers.propagators.count import Among, Occurrences

MAX_COUNTERS = 64  # for one variable value in a long list


@post.register
def _count(constraint: Count, b: Builder) -> None:
    terms, condition = b.variables(constraint.terms), constraint.condition
    values = list(dict.fromkeys(b.variables(constraint.values)))
    if all(x.size == 1 for x in values):
        among(terms, Domain.of(x.lo for x in values), condition, b)
    elif len(values) == 1 and is_long(len(terms)) and values[0].hi - values[0].lo < MAX_COUNTERS:
        _count_each(terms, values[0], condition, b)
    elif len(values) == 1 and not values[0].huge:
        Occurrences(b.network, terms, values[0], b.result(condition, 0, len(terms)))
    else:
        hits = [
            join("or", [Call("eq", (Var(x.id), Var(value.id))) for value in values]) for x in terms
        ]
        post(Sum(tuple(hits), (1,) * len(hits), condition), b)


def _count_each(terms: list[Variable], value: Variable, condition: Condition, b: Builder) -> None:
    """A counter for each value follows the terms event by event, and the value picks one."""
    counters = []
    for candidate in range(value.lo, value.hi + 1):
        counters.append(Var(b.fresh(Domain.between(0, len(terms))).id))
        among(terms, Domain.of([candidate]), Condition("eq", counters[-1]), b)
    post(Element(tuple(counters), Var(value.id), condition, value.lo), b)


def among(terms: list[Variable], values: Domain, condition: Condition, b: Builder) -> None:
    bounds = constant_bounds(condition, len(terms))
    if bounds is None:
        Among(b.network, terms, values.ranges, 0, len(terms), b.result(condition, 0, len(terms)))
    elif bounds[0] > bounds[1]:
        b.insist(False)
    else:
        Among(b.network, terms, values.ranges, bounds[0], bounds[1], None)


def constant_bounds(condition: Condition, most: int) -> tuple[int, int] | None:
    """The counts up to `most` that the condition accepts, if they are one range that is known."""
    op, operand = condition.op, condition.operand
    if isinstance(operand, int) and op != "ne":
        low = {"eq": operand, "ge": operand, "gt": operand + 1}.get(op, 0)
        high = {"eq": operand, "le": operand, "lt": operand - 1}.get(op, most)
    elif isinstance(operand, Domain) and op == "in" and len(operand.ranges) == 1:
        low, high = operand.ranges[0]
    else:
        return None
    return max(low, 0), min(high, most)
