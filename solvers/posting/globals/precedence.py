"""Posts precedence."""

from solvers.engine.universe import Universe
from solvers.model.domain import Domain
from solvers.model.globals import Precedence
from solvers.posting.builder import Builder
from solvers.posting.long_lists import is_long
from solvers.posting.registry import post
from solvers.propagators.precedence import ValueChain


@post.register
def _(constraint: Precedence, b: Builder) -> None:
    # Only the first place of a repeated variable can hold a first occurrence.
    scope = list(dict.fromkeys(b.variables(constraint.terms)))
    if chain := list(constraint.values):
        b.guard(max(map(abs, chain)))
        members = Universe(Domain.of(chain).ranges)
        wanted = len(chain) if constraint.covered else 0
        ValueChain(b.network, scope, chain, members, wanted, is_long(len(scope)))
