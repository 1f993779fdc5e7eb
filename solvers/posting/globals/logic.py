"""Posts the meta-constraints and reification."""

from solvers.model.globals import Formula
from solvers.posting.builder import Builder
from solvers.posting.registry import post
from solvers.posting.reification import predicate


@post.register
def _(constraint: Formula, b: Builder) -> None:
    if constraint.op == "and":
        for part in constraint.parts:
            post(part, b)
    else:
        b.require(predicate(constraint, b))
