"""Logic over whole constraints: the meta-constraints and reification."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from solvers.model.constraint import Constraint, satisfied
from solvers.model.expressions import LOGIC

Connective: TypeAlias = Literal["not", "and", "or", "xor", "iff", "imp"]


@dataclass(frozen=True, slots=True)
class Formula(Constraint):
    """A connective, as in expressions, over the truth of its parts. No part is a `Group`.

    `not` has one part, `imp` two and the others any number. A part with an undefined term is
    false. `c reifiedBy b` is `iff(Intension(b), c)`, half reification is `imp`, and
    `ifThenElse(a, b, c)` is `and(imp(a, b), or(a, c))`.
    """

    op: Connective
    parts: tuple[Constraint, ...]

    def holds(self, values: Sequence[int]) -> bool:
        return LOGIC[self.op](*[satisfied(part, values) for part in self.parts])
