"""Posts lex."""

from solvers.engine.variable import Variable
from solvers.model.globals import Lex
from solvers.posting.builder import Builder
from solvers.posting.registry import post
from solvers.propagators.lex import LexOrder


@post.register
def _(constraint: Lex, b: Builder) -> None:
    # A pair that met before is equal by the time that it counts, as a variable is to itself.
    pairs: dict[frozenset[int], tuple[Variable, Variable]] = {}
    for x, y in zip(b.variables(constraint.left), b.variables(constraint.right), strict=True):
        if x is not y:
            pairs.setdefault(frozenset((x.id, y.id)), (x, y))
    left, right = [x for x, _ in pairs.values()], [y for _, y in pairs.values()]
    LexOrder(b.network, left, right, constraint.strict)
