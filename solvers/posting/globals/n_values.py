"""nValues and allEqual."""

from solvers.engine.variable import Variable
from solvers.model.constraint import Condition
from solvers.model.expressions import Call, Expr, Var, join
from solvers.model.globals import AllEqual, NValues, Sum
from solvers.posting.builder import Builder
from solvers.posting.globals.all_different import distinct
from solvers.posting.globals.count import constant_bounds
from solvers.posting.globals.numbering import common_universe, numbered, reachable
from solvers.posting.long_lists import MAX_VALUES, deferral, is_long
from solvers.posting.registry import post
from solvers.posting.reification import impose
from solvers.propagators.lazy import Deferral
from solvers.propagators.n_values import OneValue, SeveralValues, ValueCount
from solvers.propagators.value_tally import ValueTally


@post.register
def _n_values(constraint: NValues, b: Builder) -> None:
    terms = list(dict.fromkeys(b.variables(constraint.terms)))
    condition, excepting = constraint.condition, constraint.excepting
    bounds = constant_bounds(condition, len(terms))
    if not excepting and bounds == (len(terms), len(terms)):
        distinct([(x, 0) for x in terms], (), b)
    elif not excepting and bounds == (2, len(terms)) and len(terms) > 2:
        SeveralValues(b.network, terms, is_long(len(terms)))
    elif bounds == (0, 1) or (bounds == (1, 1) and not excepting):
        _one_value(terms, excepting, b)
    else:
        _count_values(terms, excepting, condition, b)


def _count_values(
    terms: list[Variable], excepting: tuple[int, ...], condition: Condition, b: Builder
) -> None:
    unshifted = [(x, 0) for x in terms]
    universe = common_universe(unshifted) if terms else None
    long = is_long(len(terms)) and (values := numbered(reachable(unshifted))).count <= MAX_VALUES
    if universe is None and not long:
        _count_first_occurrences(terms, excepting, condition, b)
        return
    result, lazily = b.result(condition, 0, len(terms)), None
    if long:
        lazily = deferral(terms, values.count, b) if universe else Deferral(b.network, False)
        ValueTally(b.network, lazily, terms, list(excepting), values, result)
    if universe is not None:
        ValueCount(b.network, terms, list(excepting), universe, result).deferral = lazily


@post.register
def _all_equal(constraint: AllEqual, b: Builder) -> None:
    _one_value(list(dict.fromkeys(b.variables(constraint.terms))), constraint.excepting, b)


def _one_value(terms: list[Variable], excepting: tuple[int, ...], b: Builder) -> None:
    if len(terms) < 2:
        return
    universe = common_universe([(x, 0) for x in terms])
    if universe is not None:
        OneValue(b.network, terms, list(excepting), universe, is_long(len(terms)))
    else:
        impose(AllEqual(tuple(Var(x.id) for x in terms), excepting), b)


def _count_first_occurrences(
    terms: list[Variable], excepting: tuple[int, ...], condition: Condition, b: Builder
) -> None:
    """For values too many to number."""
    earlier: list[Expr] = list(excepting)
    firsts = []
    for x in terms:
        firsts.append(join("and", [Call("ne", (Var(x.id), other)) for other in earlier]))
        earlier.append(Var(x.id))
    post(Sum(tuple(firsts), (1,) * len(firsts), condition), b)
