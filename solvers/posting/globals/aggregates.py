"""sum, minimum and maximum."""

from solvers.model.globals import Extremum, Sum
from solvers.posting.builder import Builder
from solvers.posting.long_lists import post_extreme
from solvers.posting.registry import post
from solvers.posting.translation.sums import LinearForm


@post.register
def _(constraint: Sum, b: Builder) -> None:
    form = LinearForm(b)
    for coefficient, term in zip(constraint.coefficients, constraint.terms, strict=True):
        form.include(b.term(term), coefficient)
    form.meet(constraint.condition)


@post.register
def _(constraint: Extremum, b: Builder) -> None:
    terms = list(dict.fromkeys(b.variables(constraint.terms)))
    best = max if constraint.maximum else min
    low, high = best(x.lo for x in terms), best(x.hi for x in terms)
    post_extreme(terms, b.result(constraint.condition, low, high), constraint.maximum, b)
