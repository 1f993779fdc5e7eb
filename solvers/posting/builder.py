"""What posting functions work with."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeVar

from numpy.typing import ArrayLike

from solvers.engine.network import VAST, Network
from solvers.engine.universe import Universe
from solvers.engine.variable import Variable
from solvers.model.constraint import Condition
from solvers.model.domain import Domain
from solvers.model.expressions import Call, Expr, Param, Var
from solvers.posting.expressions import normal, ranges
from solvers.posting.expressions.analysis import Leaf, gather
from solvers.propagators.literal import Literal, post_clause

T = TypeVar("T")


class RefutedError(Exception):
    """Posting emptied a domain, so there is no solution."""


class Builder(ABC):
    """`Var(x.id)` names any variable of the network in an expression, auxiliary ones too.

    Predicates hold terms, and terms hold predicates. The code for each reaches the other through
    the abstract methods, which `Translator` supplies.
    """

    guard = staticmethod(ranges.guard)

    def __init__(self, network: Network, domains: Iterable[Domain]) -> None:
        self.network = network
        self.tabulated = 0  # cells so far
        self._known: dict[Hashable, Any] = {}
        self._universes: dict[Domain, Universe] = {}
        for domain in domains:
            self.fresh(domain)
        network.declared = len(network.variables)
        self.true = Literal(self.constant(1), ((1, 1),))

    @abstractmethod
    def impose(self, predicate: Expr) -> None:
        """Requires a normal predicate."""

    @abstractmethod
    def literal(self, predicate: Expr) -> Literal:
        """A literal that holds exactly when a normal predicate does."""

    @abstractmethod
    def define(self, expr: Expr) -> Variable:
        """A variable that equals a normal term, or the truth of a normal predicate."""

    @abstractmethod
    def table(self, scope: Sequence[Variable], rows: ArrayLike, supports: bool = True) -> None:
        """Requires the scope to equal one of the rows, or none."""

    def insist(self, consistent: bool) -> None:
        if not consistent:
            raise RefutedError

    def shared(self, key: Hashable, make: Callable[[], T]) -> T:
        """Makes a thing once for each key."""
        try:
            found: T = self._known[key]
        except KeyError:
            self.network.meter.poll()
            found = self._known[key] = make()
        return found

    def fresh(self, domain: Domain) -> Variable:
        universe = self._universes.get(domain)
        if universe is None:
            self.insist(bool(domain.ranges))
            self.guard(max(-domain.low, domain.high))
            universe = self._universes[domain] = Universe(domain.ranges)
        return self.network.add_variable(universe)

    def enumerated(self, domain: Domain) -> Variable:
        """A fresh variable that is not huge, however many values it has."""
        return self.network.add_variable(Universe(domain.ranges, enumerated=True))

    def switch(self, control: Variable, compared: Iterable[Variable]) -> None:
        """The control orders these variables. If two are vast, the search decides it early."""
        if 1 < control.size <= VAST and sum([x.size > VAST for x in compared]) > 1:
            self.network.switches.append(control)

    def constant(self, value: int) -> Variable:
        return self.shared(value, lambda: self.fresh(Domain.between(value, value)))

    def named(self, leaf: Leaf) -> Variable:
        assert isinstance(leaf, Var)
        return self.network.variables[leaf.index]

    def resolve(self, leaf: Var | Param) -> Expr:
        x = self.named(leaf)
        return x.lo if x.size == 1 else leaf

    def term(self, expr: Expr) -> Expr:
        """The normal form of an expression, which from now on must be defined."""
        guards: list[Expr] = []
        result = normal.term(expr, self.resolve, guards, self._name)
        for guard in guards:
            self.impose(guard)
        return result

    def variable(self, expr: Expr) -> Variable:
        """A variable that equals the expression."""
        return self.named(expr) if isinstance(expr, Var) else self.define(self.term(expr))

    def variables(self, exprs: Iterable[Expr]) -> list[Variable]:
        return [self.variable(expr) for expr in exprs]

    def affine(self, expr: Expr) -> tuple[Variable, int]:
        """A variable and an offset that add up to the expression."""
        if isinstance(expr, Var):
            return self.named(expr), 0
        expr = self.term(expr)
        weights: dict[Expr, int] = {}
        offset = gather(expr, 1, weights)
        if list(weights.values()) != [1]:
            return self.define(expr), 0
        x = self.define(next(iter(weights)))
        self.guard(max(-x.lo, x.hi) + abs(offset))
        return x, offset

    def require(self, expr: Expr) -> None:
        self.impose(normal.predicate(expr, self.resolve, self._name))

    def clause(self, literals: list[Literal]) -> None:
        self.insist(post_clause(self.network, literals))

    def result(self, condition: Condition, low: int, high: int) -> Variable:
        """The variable that an aggregate in `low..high` must equal to meet the condition."""
        operand = condition.operand
        if isinstance(operand, Domain):
            allowed = operand if condition.op == "in" else ranges.complement(operand)
            return self.fresh(ranges.intersection(allowed, Domain.between(low, high)))
        if condition.op == "eq":
            x = self.variable(operand)
            self.insist(x.set_min(low) and x.set_max(high))
            return x
        x = self.fresh(Domain.between(low, high))
        self.require(Call(condition.op, (Var(x.id), operand)))
        return x

    def _name(self, expr: Expr) -> Expr:
        return self.resolve(Var(self.define(expr).id))
