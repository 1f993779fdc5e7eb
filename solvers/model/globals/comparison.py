"""Constraints that compare terms with each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from solvers.model.constraint import Constraint
from solvers.model.expressions import Expr, evaluate_all


@dataclass(frozen=True, slots=True)
class AllDifferent(Constraint):
    """No two terms take the same value, unless it is in `excepting`."""

    terms: tuple[Expr, ...]
    excepting: tuple[int, ...] = ()

    def holds(self, values: Sequence[int]) -> bool:
        taken = [value for value in evaluate_all(self.terms, values) if value not in self.excepting]
        return len(set(taken)) == len(taken)


@dataclass(frozen=True, slots=True)
class AllDifferentLists(Constraint):
    """No two lists, all of one length, take the same tuple, unless it is in `excepting`."""

    lists: tuple[tuple[Expr, ...], ...]
    excepting: tuple[tuple[int, ...], ...] = ()

    def holds(self, values: Sequence[int]) -> bool:
        rows = [tuple(evaluate_all(terms, values)) for terms in self.lists]
        taken = [row for row in rows if row not in self.excepting]
        return len(set(taken)) == len(taken)


@dataclass(frozen=True, slots=True)
class AllEqual(Constraint):
    """The terms whose value is not in `excepting` all take the same value."""

    terms: tuple[Expr, ...]
    excepting: tuple[int, ...] = ()

    def holds(self, values: Sequence[int]) -> bool:
        return len(set(evaluate_all(self.terms, values)).difference(self.excepting)) <= 1


@dataclass(frozen=True, slots=True)
class Lex(Constraint):
    """`left` is lexicographically before `right`, or equal to it unless `strict`. Same lengths."""

    left: tuple[Expr, ...]
    right: tuple[Expr, ...]
    strict: bool

    def holds(self, values: Sequence[int]) -> bool:
        left, right = evaluate_all(self.left, values), evaluate_all(self.right, values)
        return left < right if self.strict else left <= right


@dataclass(frozen=True, slots=True)
class Precedence(Constraint):
    """Wherever `values[k + 1]` occurs, `values[k]` occurs earlier. The values are distinct.

    If `covered`, each of them occurs. Terms may also take other values.
    """

    terms: tuple[Expr, ...]
    values: tuple[int, ...]
    covered: bool = False

    def holds(self, values: Sequence[int]) -> bool:
        first: dict[int, int] = {}
        for position, value in enumerate(evaluate_all(self.terms, values)):
            first.setdefault(value, position)
        if self.covered and not all(value in first for value in self.values):
            return False
        never = len(self.terms)
        return all(first.get(a, never) < first[b] for a, b in pairwise(self.values) if b in first)
