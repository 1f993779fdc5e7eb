"""Linear constraints over any terms."""

from __future__ import annotations

from math import gcd, prod
from typing import TYPE_CHECKING

from solvers.engine.variable import Variable
from solvers.model.domain import Domain
from solvers.model.expressions import Call, Expr, Param, Var
from solvers.posting import predicates, recipes, terms
from solvers.posting.analysis import gather
from solvers.posting.normal import is_predicate
from solvers.posting.ranges import comparing, complement, intersection, restrict
from solvers.propagators.comparison import Equal, LessEqual
from solvers.propagators.linear import Linear

if TYPE_CHECKING:
    from solvers.posting.builder import Builder


class LinearForm:
    """constant + Σ weight × variable. Terms that are not linear get auxiliary variables."""

    def __init__(self, b: Builder, expr: Expr = 0) -> None:
        self.b = b
        self.constant = 0
        self.weights: dict[Variable, int] = {}
        self.include(expr, 1)

    def include(self, expr: Expr, factor: int) -> None:
        """Adds a multiple of a normal term."""
        if isinstance(expr, Var):
            self.add(self.b.named(expr), factor)
            return
        parts: dict[Expr, int] = {}
        self.constant += gather(expr, factor, parts)
        for part, weight in parts.items():
            if is_predicate(part):
                self._add_truth(part, weight)
            else:
                self.add(terms.variable(self.b, part), weight)

    def add(self, x: Variable, weight: int) -> None:
        if x.size == 1:
            self.constant += weight * x.lo
        elif total := self.weights.pop(x, 0) + weight:
            self.weights[x] = total

    def span(self) -> tuple[int, int]:
        ends = [
            (a * x.lo, a * x.hi) if a > 0 else (a * x.hi, a * x.lo) for x, a in self.weights.items()
        ]
        self.b.guard(abs(self.constant) + sum([max(-low, high) for low, high in ends]))
        return self.constant + sum([e[0] for e in ends]), self.constant + sum([e[1] for e in ends])

    def variable(self) -> Variable:
        if self.constant == 0 and list(self.weights.values()) == [1]:
            return next(iter(self.weights))
        return self._equal_to(self.b.fresh(Domain.between(*self.span())))

    def compare(self, op: str) -> None:
        """Requires this comparison with 0."""
        ranges, inside = comparing(op, 0)
        self.confine(Domain(ranges) if inside else complement(Domain(ranges)))

    def confine(self, allowed: Domain) -> None:
        least, most = self.span()
        allowed = intersection(allowed, Domain.between(least, most))
        self.b.insist(bool(allowed.ranges))
        if allowed.ranges == ((least, most),):
            return
        divisor = gcd(*self.weights.values())
        scope = list(self.weights)
        weights = [weight // divisor for weight in self.weights.values()]
        allowed = Domain.union(
            (-((self.constant - low) // divisor), (high - self.constant) // divisor)
            for low, high in allowed.ranges
        )
        self.b.insist(bool(allowed.ranges))
        if weights == [-1]:
            weights, allowed = [1], Domain.union((-high, -low) for low, high in allowed.ranges)
        if weights == [1]:
            self.b.insist(restrict(scope[0], allowed))
        elif len(allowed.ranges) > 1:
            self._post([*scope, self.b.fresh(allowed)], [*weights, -1], 0, 0)
        else:
            self._post(scope, weights, allowed.low, allowed.high)

    def _post(self, scope: list[Variable], weights: list[int], low: int, high: int) -> None:
        b = self.b
        if sorted(weights) == [-1, 1]:
            x, y = scope if weights[0] == 1 else reversed(scope)
            if low == high:
                Equal(b.network, b.true, x, -low, y)
                return
            if high < x.hi - y.lo:
                LessEqual(b.network, b.true, x, -high, y)
            if low > x.lo - y.hi:
                LessEqual(b.network, b.true, y, low, x)
        elif not (low == high and len(scope) <= 3 and self._tabulated(scope, weights, low)):
            Linear(b.network, scope, weights, low, high)

    def _tabulated(self, scope: list[Variable], weights: list[int], total: int) -> bool:
        """A short equation over small domains is worth domain consistency."""
        if prod(x.universe.count for x in scope) <= 2 ** len(scope):
            return False
        products = [Call("mul", (weight, Param(at))) for at, weight in enumerate(weights)]
        shape = Call("eq", (Call("add", tuple(products)), total))
        recipe = recipes.equation_recipe(self.b, shape, tuple([x.universe for x in scope]))
        if recipe is not None:
            recipe(scope)
        return recipe is not None

    def _equal_to(self, result: Variable) -> Variable:
        self.add(result, -1)
        self.compare("eq")
        return result

    def _add_truth(self, test: Expr, weight: int) -> None:
        """A test on a two-valued variable is linear in it, and needs no variable of its own."""
        literal = predicates.literal(self.b, test)
        x = literal.x
        if x.hi - x.lo != 1 or literal.certain() or not literal.possible():
            self.add(predicates.indicator(self.b, test), weight)
        elif (x.hi in Domain(literal.ranges)) == literal.inside:
            self.constant -= weight * x.lo
            self.add(x, weight)
        else:
            self.constant += weight * x.hi
            self.add(x, -weight)
