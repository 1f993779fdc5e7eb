"""An instance, whichever format it came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solvers.model.constraint import Constraint
from solvers.model.domain import Domain
from solvers.model.expressions import Expr, evaluate, product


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
                return product(terms)
            case "minimum":
                return min(terms)
            case "maximum":
                return max(terms)
            case "nValues":
                return len(set(terms))


class Origin(NamedTuple):
    """What a constraint is called in its file, and its line: one for each member of a group."""

    name: str
    lines: Sequence[int] | NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Problem:
    """Variable i has the name `names[i]` and the domain `domains[i]`.

    The fields after `objective` serve answers and messages; solving needs none of them.
    """

    names: Sequence[str]
    domains: Sequence[Domain]
    constraints: Sequence[Constraint]
    objective: Objective | None = None
    arrays: Mapping[str, NDArray[np.int32]] = field(default_factory=dict)  # -1: undefined cell
    symbols: Sequence[str] = ()  # the value v of a symbolic variable stands for symbols[v]
    symbolic: frozenset[int] = frozenset()
    origins: Sequence[Origin] = ()  # one for each constraint, if the problem was read from a file
