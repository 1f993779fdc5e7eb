"""Constraints that sum and count."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from operator import mul

from solvers.model.constraint import Condition, Constraint
from solvers.model.expressions import Expr, evaluate_all


@dataclass(frozen=True, slots=True)
class Sum(Constraint):
    """Σ coefficients[i] × terms[i] meets the condition. There is one coefficient a term.

    A coefficient that is a variable, or a group's argument, arrives as a `mul` term times 1.
    """

    terms: tuple[Expr, ...]
    coefficients: tuple[int, ...]
    condition: Condition

    def holds(self, values: Sequence[int]) -> bool:
        total = sum(map(mul, self.coefficients, evaluate_all(self.terms, values)))
        return self.condition.accepts(total, values)


@dataclass(frozen=True, slots=True)
class Count(Constraint):
    """The number of terms that equal at least one of `values` meets the condition."""

    terms: tuple[Expr, ...]
    values: tuple[Expr, ...]
    condition: Condition

    def holds(self, values: Sequence[int]) -> bool:
        wanted = set(evaluate_all(self.values, values))
        count = sum(value in wanted for value in evaluate_all(self.terms, values))
        return self.condition.accepts(count, values)


@dataclass(frozen=True, slots=True)
class NValues(Constraint):
    """The number of distinct values taken, not counting `excepting`, meets the condition."""

    terms: tuple[Expr, ...]
    condition: Condition
    excepting: tuple[int, ...] = ()

    def holds(self, values: Sequence[int]) -> bool:
        taken = set(evaluate_all(self.terms, values)).difference(self.excepting)
        return self.condition.accepts(len(taken), values)


@dataclass(frozen=True, slots=True)
class Cardinality(Constraint):
    """The number of terms equal to `values[k]` meets `occurs[k]`. Terms may take other values.

    The values are distinct, and each condition is `eq` an expression or `in` one range.
    """

    terms: tuple[Expr, ...]
    values: tuple[int, ...]
    occurs: tuple[Condition, ...]

    def holds(self, values: Sequence[int]) -> bool:
        counts = Counter(evaluate_all(self.terms, values))
        pairs = zip(self.values, self.occurs, strict=True)
        return all(condition.accepts(counts[value], values) for value, condition in pairs)
