"""An instance, whichever format it came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Literal

from solvers.model.constraint import Constraint
from solvers.model.domain import Domain
from solvers.model.expressions import Expr, evaluate


@dataclass(frozen=True, slots=True)
class Objective:
    """An aggregate of terms, coefficients multiplied in. One expression is a sum of one term."""

    minimize: bool
    kind: Literal["sum", "product", "minimum", "maximum", "nValues"]
    terms: tuple[Expr, ...]

    def value(self, values: Sequence[int]) -> int:
        terms = [evaluate(term, values) for term in self.terms]
        match self.kind:
            case "sum":
                return sum(terms)
            case "product":
                return prod(terms)
            case "minimum":
                return min(terms)
            case "maximum":
                return max(terms)
            case "nValues":
                return len(set(terms))


@dataclass(frozen=True, eq=False)
class Problem:
    """Variable i has the name `names[i]` and the domain `domains[i]`."""

    names: Sequence[str]
    domains: Sequence[Domain]
    constraints: Sequence[Constraint]
    objective: Objective | None = None
