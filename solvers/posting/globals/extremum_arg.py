"""minimumArg and maximumArg."""

from solvers.model.constraint import Condition
from solvers.model.domain import Domain
from solvers.model.expressions import Call, Expr, Var, join
from solvers.model.globals import Extremum, ExtremumArg
from solvers.posting.builder import Builder
from solvers.posting.long_lists import is_long
from solvers.posting.registry import post
from solvers.propagators.extremum_arg import ArgMax

# Some tie lies before a bound exactly when the first does, and after it when the last does.
DECIDING_RANK = {"lt": "first", "le": "first", "gt": "last", "ge": "last"}


@post.register
def _extremum_arg(constraint: ExtremumArg, b: Builder) -> None:
    condition, start, count = constraint.condition, constraint.start, len(constraint.terms)
    rank = DECIDING_RANK.get(condition.op, "any") if constraint.rank == "any" else constraint.rank
    if rank == "any" and condition.op != "eq":
        _some_tie(constraint, b)
        return
    terms, end = b.variables(constraint.terms), start + count - 1
    b.guard(abs(start) + count)
    if condition.op == "eq" and not isinstance(condition.operand, Domain):
        index = b.variable(condition.operand)
    else:
        index = b.result(condition, start, end)
    b.insist(index.set_min(start) and index.set_max(end))
    sign, long = 1 if constraint.maximum else -1, is_long(count)
    if rank == "last":
        ArgMax(b.network, terms[::-1], index, end, -1, sign, True, long)
    else:
        ArgMax(b.network, terms, index, -start, 1, sign, rank == "first", long)


def _some_tie(constraint: ExtremumArg, b: Builder) -> None:
    """A variable for the position would count a solution once for each tie."""
    variables = b.variables(constraint.terms)
    terms = tuple(Var(x.id) for x in variables)
    span = Domain.between(min(x.lo for x in variables), max(x.hi for x in variables))
    best = Var(b.fresh(span).id)
    post(Extremum(terms, constraint.maximum, Condition("eq", best)), b)
    ties: list[Expr] = [
        Call("and", (constraint.condition.on(position), Call("eq", (term, best))))
        for position, term in enumerate(terms, constraint.start)
    ]
    b.require(join("or", ties))
