"""cardinality."""

from solvers.engine.variable import Variable
from solvers.model.constraint import Condition
from solvers.model.domain import Domain
from solvers.model.expressions import Var
from solvers.model.globals import Cardinality, Sum
from solvers.posting.builder import Builder
from solvers.posting.globals.count import among, constant_bounds
from solvers.posting.globals.numbering import MAX_TABLE_BITS, numbered, reachable
from solvers.posting.long_lists import MAX_VALUES, deferral, is_long
from solvers.posting.registry import post
from solvers.propagators.capacities import Capacities
from solvers.propagators.cardinality import GlobalCardinality
from solvers.propagators.lazy import Deferral


@post.register
def _cardinality(constraint: Cardinality, b: Builder) -> None:
    terms = b.variables(constraint.terms)
    occurs = dict(zip(constraint.values, constraint.occurs, strict=True))
    if not occurs:
        return
    b.guard(max(map(abs, occurs)))
    universe = numbered(Domain.of(occurs))
    fits = universe.count * (len(terms) + universe.count) <= MAX_TABLE_BITS
    long = is_long(len(terms)) and universe.count <= MAX_VALUES
    if len(occurs) == 1 or not (fits or long):
        for value, condition in occurs.items():
            among(terms, Domain.of([value]), condition, b)
        return
    lows, highs = [0] * universe.count, [len(terms)] * universe.count
    counts: dict[int, Variable] = {}
    for value, condition in occurs.items():
        index = universe.index(value)
        if (bounds := constant_bounds(condition, len(terms))) is None:
            counts[index] = b.result(condition, 0, len(terms))
        elif bounds[0] > bounds[1]:
            b.insist(False)
        else:
            lows[index], highs[index] = bounds
    if counts or long:
        taken = reachable([(x, 0) for x in terms])
        closed = taken.size <= len(occurs) and all(value in occurs for value in taken)
    limits, lazily = (lows, highs, list(counts), list(counts.values())), None
    if long:
        lazily = deferral(terms, universe.count, b) if fits else Deferral(b.network, False)
        offsets, weights = [0] * len(terms), [1] * len(terms)
        Capacities(b.network, lazily, terms, offsets, weights, universe, closed, *limits)
        b.insist(not closed or sum(highs[universe.index(value)] for value in taken) >= len(terms))
    if lazily is None or lazily.affordable:
        GlobalCardinality(b.network, terms, universe, *limits).deferral = lazily
    if counts:
        # The flow does not narrow the counts; their sum does.
        known = [index for index in map(universe.index, occurs) if index not in counts]
        least = len(terms) - sum(highs[index] for index in known) if closed else 0
        total = Domain.between(least, len(terms) - sum(lows[index] for index in known))
        names = tuple(Var(x.id) for x in counts.values())
        post(Sum(names, (1,) * len(names), Condition("in", total)), b)
