"""Expressions as nodes: a term's value, a predicate's truth, and how far it is from being true."""

from collections.abc import Hashable, Iterable, Sequence
from functools import reduce

from librt.vecs import vec
from mypy_extensions import i64

from solvers.errors import UnsupportedError
from solvers.local.invariants import MAXIMUM, MEMBER, MINIMUM, PRODUCT, QUOTIENT, REMAINDER, Node
from solvers.local.violation.graph import Graph, Linear, combined, minus, plain, within
from solvers.model.constraint import Condition
from solvers.model.domain import Domain
from solvers.model.expressions import Call, Expr, Param, Var
from solvers.posting.expressions import normal
from solvers.posting.expressions.analysis import combine, gather
from solvers.posting.expressions.ranges import compared, complement

KINDS = {"min": MINIMUM, "max": MAXIMUM, "mul": PRODUCT, "div": QUOTIENT, "mod": REMAINDER}
ZERO, SOME = compared("eq", 0), compared("gt", 0)
MAX_TALLIED = 256  # values of a term whose tests for equality share one tally


class Translation:
    """`domains` are what is left of the `declared` ones. A variable with one value has no node."""

    def __init__(self, graph: Graph, declared: Sequence[Domain], domains: Sequence[Domain]) -> None:
        self.graph, self.declared, self.domains = graph, declared, domains
        self.variables = {i: graph.variable(d) for i, d in enumerate(domains) if d.low < d.high}
        self.tables: dict[Hashable, vec[i64] | None] = {}  # their rows, as ranges of numbers
        self._values: dict[Expr, Linear] = {}

    def term(self, expr: Expr) -> Linear:
        """Any expression, which from now on must be defined."""
        guards: list[Expr] = []
        expr = normal.term(expr, self._resolve, guards)
        for guard in guards:
            self._impose(guard)
        return self._value(expr)

    def nodes(self, exprs: Iterable[Expr]) -> list[Node]:
        return list(map(self._node, exprs))

    def require(self, expr: Expr) -> None:
        self._impose(normal.predicate(expr, self._resolve))

    def meet(self, form: Linear, condition: Condition) -> None:
        op, operand = condition.op, condition.operand
        if isinstance(operand, Domain):
            self.graph.require(form, operand if op == "in" else complement(operand))
        elif op != "eq" or not self._define(operand, form):
            self.graph.require(minus(form, self.term(operand)), compared(op, 0))

    def apply(self, op: str, nodes: Sequence[Node]) -> Linear:
        if op == "mul" and len(nodes) > 2:
            return plain(reduce(lambda *two: self.graph.node(self.apply(op, two)), nodes))
        span = combine(op, [(node.floor, node.ceiling) for node in nodes])
        if op in ("div", "mod"):
            span = min(span[0], 0), max(span[1], 0)  # what a division by 0 gives
        return plain(self.graph.function(KINDS[op], nodes, span))

    def member(self, form: Linear, allowed: Domain) -> Linear:
        """1 if its value is one of these, else 0."""
        graph, (low, high) = self.graph, form.span()
        allowed = within(allowed, low, high)
        if allowed.size in (0, high - low + 1):
            return Linear({}, int(allowed.size > 0))
        if high - low == 1:
            return combined([(1, form)], -low) if high in allowed else combined([(-1, form)], high)
        if high - low < MAX_TALLIED and list(form.factors.values()) == [1]:
            others = within(complement(allowed), low, high)
            for values, sign in ((allowed, 1), (others, -1)):
                if values.size == 1:
                    (count,) = graph.counts(list(form.factors), [values.low - form.constant])
                    return Linear({count: sign}, int(sign < 0))
        return plain(graph.against(MEMBER, graph.node(form), graph.ranges(allowed), 1))

    def _node(self, expr: Expr) -> Node:
        if isinstance(expr, Var):
            return self.variables.get(expr.index) or self._node(self._resolve(expr))
        return (
            self.graph.constant(expr) if isinstance(expr, int) else self.graph.node(self.term(expr))
        )

    def _resolve(self, leaf: Var | Param) -> Expr:
        assert isinstance(leaf, Var)
        return leaf if leaf.index in self.variables else self.domains[leaf.index].low

    def _define(self, expr: Expr, form: Linear) -> bool:
        if not isinstance(expr, Var) or expr.index not in self.variables:
            return False
        return self.graph.define(self.variables[expr.index], form, self.domains[expr.index])

    def _impose(self, predicate: Expr) -> None:
        if not isinstance(predicate, Call):
            self.graph.require(self._value(predicate), SOME)
        elif predicate.op == "and":
            for part in predicate.args:
                self._impose(part)
        elif predicate.op == "or" and all(map(self._is_sharp, predicate.args)):
            self.graph.require(combined((1, self._value(part)) for part in predicate.args), SOME)
        elif predicate.op == "or":
            self.graph.require(self._gap(predicate), ZERO)
        elif not self._solve(predicate):
            self.graph.require(*self._test(predicate))

    def _solve(self, predicate: Call) -> bool:
        """Lets an equation define a variable: one that stands alone, or else the widest."""
        if predicate.op not in ("eq", "iff"):
            return False
        left, right = predicate.args
        if predicate.op == "iff":
            return self._flag(left, right) or self._flag(right, left)
        if self._define(left, self._value(right)) or self._define(right, self._value(left)):
            return True
        weights: dict[Expr, int] = {}
        gather(Call("sub", (left, right)), 1, weights)
        units = [x for x, weight in weights.items() if isinstance(x, Var) and abs(weight) == 1]
        widest = max(units, key=lambda x: (self.declared[x.index].size, x.index), default=None)
        if widest is None or self.declared[widest.index].size <= 2:
            return False
        rest = [(1, self._value(widest)), (-weights[widest], self._test(predicate)[0])]
        return self._define(widest, combined(rest))

    def _flag(self, test: Expr, meaning: Expr) -> bool:
        """Defines a variable of 0 and 1 that the test compares with a constant."""
        x = test.args[0] if isinstance(test, Call) else None
        if not isinstance(x, Var) or self.domains[x.index].ranges != ((0, 1),):
            return False
        truth = self._value(test)
        if list(truth.factors) != [self.variables[x.index]]:
            return False
        return self._define(x, self._value(normal.negation(meaning) if truth.constant else meaning))

    def _value(self, expr: Expr) -> Linear:
        """Of a normal term, or the truth of a normal predicate."""
        if isinstance(expr, Var):
            return Linear({self.variables[expr.index]: 1})
        if isinstance(expr, int):
            return Linear({}, expr)
        assert isinstance(expr, Call)
        if expr.op in ("add", "sub"):
            signs = [1, -1] if expr.op == "sub" else [1] * len(expr.args)
            return combined(zip(signs, map(self._value, expr.args), strict=True))
        if (known := self._values.get(expr)) is None:
            known = self._values[expr] = self._computed(expr)
        return known

    def _computed(self, expr: Call) -> Linear:
        graph, op = self.graph, expr.op
        if op not in ("and", "or") and normal.is_predicate(expr):
            return self.member(*self._test(expr))
        parts = [self._value(arg) for arg in expr.args]
        if op in ("and", "or"):
            needed = compared("ge", len(parts) if op == "and" else 1)
            return self.member(combined((1, part) for part in parts), needed)
        if op == "abs":
            return graph.distance(parts[0], ZERO)
        if op == "if":
            return graph.element([graph.node(parts[2]), graph.node(parts[1])], parts[0])
        if op == "mul":
            scale = reduce(int.__mul__, [p.constant for p in parts if not p.factors], 1)
            parts = [part for part in parts if part.factors] or [Linear({}, 1)]
            if len(parts) > 1:
                parts = [self.apply(op, [graph.node(part) for part in parts])]
            return combined([(scale, parts[0])])
        if op not in KINDS:
            raise UnsupportedError(op)
        return self.apply(op, [graph.node(part) for part in parts])

    def _test(self, predicate: Call) -> tuple[Linear, Domain]:
        """A comparison or an equivalence, as a sum and the values that it may take."""
        op, (subject, *others) = predicate.op, predicate.args
        if op in ("in", "notin"):
            members = Domain.of(self._value(other).constant for other in others)
            return self._value(subject), members if op == "in" else complement(members)
        difference = minus(self._value(subject), self._value(others[0]))
        return difference, compared("eq" if op == "iff" else op, 0)

    def _is_sharp(self, predicate: Expr) -> bool:
        """Whether it is just true or false, with no use in saying how far from true."""
        if not isinstance(predicate, Call) or predicate.op in ("and", "or"):
            return False
        if predicate.op not in ("lt", "le", "ge", "gt"):
            return True
        low, high = self._test(predicate)[0].span()
        return high - low <= 1

    def _gap(self, predicate: Expr) -> Linear:
        """0 if it holds, and more the further it is from that."""
        if not isinstance(predicate, Call) or self._is_sharp(predicate):
            return combined([(-1, self._value(predicate))], 1)
        if predicate.op == "and":
            return combined((1, self._gap(part)) for part in predicate.args)
        if predicate.op == "or":
            return self.apply("min", [self.graph.node(self._gap(part)) for part in predicate.args])
        return self.graph.distance(*self._test(predicate))
