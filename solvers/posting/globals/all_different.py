"""allDifferent, on terms and on lists."""

from collections import Counter
from collections.abc import Sequence

from solvers.engine.variable import Variable
from solvers.model.constraint import Membership
from solvers.model.domain import Domain
from solvers.model.expressions import Var
from solvers.model.globals import AllDifferent, AllDifferentLists
from solvers.posting.builder import Builder
from solvers.posting.globals.numbering import common_universe, numbered, reachable
from solvers.posting.long_lists import MAX_VALUES, deferral, is_long, is_long_and_wide
from solvers.posting.registry import post
from solvers.propagators.all_different import Distinct
from solvers.propagators.capacities import Capacities
from solvers.propagators.distinct_lists import DistinctLists
from solvers.propagators.lazy import Deferral
from solvers.propagators.taken_lists import TakenLists


@post.register
def _terms(constraint: AllDifferent, b: Builder) -> None:
    distinct([b.affine(term) for term in constraint.terms], constraint.excepting, b)


def distinct(terms: Sequence[tuple[Variable, int]], excepting: Sequence[int], b: Builder) -> None:
    if len(terms) < 2:
        return
    if len(set(terms)) < len(terms):
        _except_repeats(terms, excepting, b)
    # A domain far larger than the list is seldom in a Hall set, and would widen every row.
    limit = max(1024, 64 * len(terms))
    narrow = [term for term in terms if term[0].size <= limit]
    free = [term for term in narrow if term[0].size > 1]
    universe = common_universe(free) if free else None
    if universe is None:
        narrow, universe = [], numbered(Domain.between(0, 0))
    else:
        terms = narrow + [term for term in terms if term[0].size > limit]
    scope, offsets = [x for x, _ in terms], [offset for _, offset in terms]
    lazily = deferral(scope, len(scope), b) if is_long_and_wide(scope) else None
    if lazily and not distinct_lazily(terms, excepting, lazily, b):
        lazily = None
    Distinct(b.network, scope, offsets, list(excepting), len(narrow), universe).deferral = lazily


def distinct_lazily(
    terms: Sequence[tuple[Variable, int]], excepting: Sequence[int], lazily: Deferral, b: Builder
) -> bool:
    """Each value has room for one term. False, with nothing posted, if the values are too many."""
    values = numbered(reachable(terms))
    if values.count > MAX_VALUES:
        return False
    lows, highs = [0] * values.count, [1] * values.count
    for index in map(values.index, excepting):
        if index >= 0:
            highs[index] = len(terms)
    scope, offsets, weights = [x for x, _ in terms], [k for _, k in terms], [1] * len(terms)
    Capacities(b.network, lazily, scope, offsets, weights, values, True, lows, highs, [], [])
    return True


def _except_repeats(
    terms: Sequence[tuple[Variable, int]], excepting: Sequence[int], b: Builder
) -> None:
    """A term that occurs twice equals itself, so its value is an excepted one."""
    for (x, offset), times in Counter(terms).items():
        if times > 1:
            allowed = Domain.of(value - offset for value in excepting)
            post(Membership(Var(x.id), allowed, True), b)


@post.register
def _lists(constraint: AllDifferentLists, b: Builder) -> None:
    scope = b.variables([term for terms in constraint.lists for term in terms])
    if len(constraint.lists) < 2:
        return
    length = len(constraint.lists[0])
    if length == 0:
        b.insist(() in constraint.excepting)
        return
    excepting = [value for row in constraint.excepting if len(row) == length for value in row]
    count = len(constraint.lists)
    lazily = deferral(scope, count, b) if is_long(count) else None
    if lazily:
        TakenLists(b.network, lazily, scope, length, set(constraint.excepting))
    DistinctLists(b.network, scope, length, excepting).deferral = lazily
