"""The objective as a weighted sum, found by following the sums that define it."""

from statistics import median
from typing import NamedTuple

from solvers.engine.network import Network
from solvers.engine.propagator import Propagator
from solvers.engine.variable import Variable
from solvers.model.expressions import Expr, Var
from solvers.model.problem import Objective
from solvers.native.optimisation.sums import Sum, sum_of
from solvers.posting.expressions.analysis import gather

LARGEST = 1 << 58


class Terms(NamedTuple):
    """The cost is at least `constant` plus the weighted variables, which go by their ids. The cost
    is the objective, negated if that is to be maximised."""

    weights: dict[int, int]
    constant: int


def terms_of(network: Network) -> Terms:
    """It holds as long as the present root does."""
    objective = network.objective
    assert objective is not None
    weights, constant = {objective: 1 if network.minimize else -1}, 0
    reach, waiting = _size(objective), [objective]
    sums: dict[Propagator, Sum | None] = {}
    while waiting:
        x = waiting.pop()
        if (
            not weights.get(x)
            or (found := _definition(x, weights[x], sums, x is objective)) is None
        ):
            continue
        row = sums[found]
        assert row is not None
        factor = weights[x] * row.weights[x]
        side = row.low if factor > 0 else row.high
        reach += abs(factor) * (abs(side) + sum(abs(a) * _size(y) for y, a in row.weights.items()))
        if reach > LARGEST:
            break
        sums[found] = None
        constant += factor * side
        for y, a in row.weights.items():
            weights[y] = weights.get(y, 0) - factor * a
        waiting += [y for y in row.weights if y.size > 2 and y is not x]
    return Terms({x.id: weight for x, weight in weights.items() if weight}, constant)


def slopes_of(objective: Objective, terms: Terms) -> dict[int, int]:
    """The weights, and those of the objective as it is stated: a maximum has terms too."""
    stated: dict[Expr, int] = {}
    for term in () if objective.kind in ("product", "nValues") else objective.terms:
        gather(term, 1 if objective.minimize else -1, stated)
    return {x.index: weight for x, weight in stated.items() if isinstance(x, Var)} | terms.weights


def _size(x: Variable) -> int:
    return max(-x.lo, x.hi)


def _definition(
    x: Variable, weight: int, sums: dict[Propagator, Sum | None], is_objective: bool
) -> Propagator | None:
    """The equation in which x stands out most. Failing that, the one sum that bounds its cost."""
    equations, bounds, width = dict[Propagator, float](), list[Propagator](), int(x.hi - x.lo)
    for propagator in x.watchers:
        if propagator not in sums:
            sums[propagator] = sum_of(propagator)
        row = sums[propagator]
        if row is None or abs(row.weights.get(x, 0)) != 1 or len(row.weights) < 2:
            continue
        if len(row.weights) > 100 and len(equations) + len(bounds) > 100:
            break
        if not is_objective and 2 * width < row.widest:
            continue
        others = [abs(a) * int(y.hi - y.lo) for y, a in row.weights.items() if y is not x]
        if not (is_objective or width > 2 * median(others)):
            continue
        if row.low == row.high:
            equations[propagator] = width / max(1, *others)
        elif row.binds(weight * row.weights[x] > 0):
            bounds.append(propagator)
    if equations:
        return max(equations, key=equations.__getitem__)
    return bounds[0] if len(set(bounds)) == 1 else None
