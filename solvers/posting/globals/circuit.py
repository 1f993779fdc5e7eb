"""Posts circuit."""

from solvers.model.domain import Domain
from solvers.model.expressions import Var
from solvers.model.globals import AllDifferent, Circuit
from solvers.posting.builder import Builder
from solvers.posting.long_lists import deferral, is_long_and_wide
from solvers.posting.registry import post
from solvers.propagators.circuit import Connected, NoSubtour
from solvers.propagators.paths import Paths


@post.register
def _(constraint: Circuit, b: Builder) -> None:
    successors, base = b.variables(constraint.successors), constraint.start
    count = len(successors)
    if count < 2 or not all(x.set_min(base) and x.set_max(base + count - 1) for x in successors):
        b.insist(False)
        return
    if constraint.size is None:
        required = sum(not x.has(node) for node, x in enumerate(successors, base))
        size = b.fresh(Domain.between(max(2, required), count))
    else:
        size = b.variable(constraint.size)
        b.insist(size.set_min(2))
    post(AllDifferent(tuple(Var(x.id) for x in successors)), b)
    lazily = deferral(successors, count, b) if is_long_and_wide(successors) else None
    if lazily:
        Paths(b.network, lazily, successors, base, size)
    if lazily is None or lazily.affordable:
        NoSubtour(b.network, successors, base, size).deferral = lazily
        Connected(b.network, successors, base).deferral = lazily
