"""Constraints that connect values and positions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from solvers.model.constraint import Condition, Constraint
from solvers.model.expressions import Expr, evaluate, evaluate_all

Rank: TypeAlias = Literal["any", "first", "last"]


@dataclass(frozen=True, slots=True)
class Extremum(Constraint):
    """The largest term if `maximum`, else the smallest, meets the condition. At least one term."""

    terms: tuple[Expr, ...]
    maximum: bool
    condition: Condition

    def holds(self, values: Sequence[int]) -> bool:
        best = (max if self.maximum else min)(evaluate_all(self.terms, values))
        return self.condition.accepts(best, values)


@dataclass(frozen=True, slots=True)
class ExtremumArg(Constraint):
    """The position of the largest term if `maximum`, else of the smallest, meets the condition.

    Positions count from `start`. Among ties, `rank` takes the first, the last or any one.
    """

    terms: tuple[Expr, ...]
    maximum: bool
    condition: Condition
    rank: Rank = "any"
    start: int = 0

    def holds(self, values: Sequence[int]) -> bool:
        terms = evaluate_all(self.terms, values)
        best = (max if self.maximum else min)(terms)
        ties = [position for position, value in enumerate(terms, self.start) if value == best]
        ranked = {"any": ties, "first": ties[:1], "last": ties[-1:]}[self.rank]
        return any(self.condition.accepts(position, values) for position in ranked)


@dataclass(frozen=True, slots=True)
class Element(Constraint):
    """`terms[index - start]` exists and meets the condition."""

    terms: tuple[Expr, ...]
    index: Expr
    condition: Condition
    start: int = 0

    def holds(self, values: Sequence[int]) -> bool:
        terms = evaluate_all(self.terms, values)
        position = evaluate(self.index, values) - self.start
        return 0 <= position < len(terms) and self.condition.accepts(terms[position], values)


@dataclass(frozen=True, slots=True)
class ElementMatrix(Constraint):
    """`matrix[row - row_start][column - column_start]` exists and meets the condition.

    The matrix is rectangular and not empty.
    """

    matrix: tuple[tuple[Expr, ...], ...]
    row: Expr
    column: Expr
    condition: Condition
    row_start: int = 0
    column_start: int = 0

    def holds(self, values: Sequence[int]) -> bool:
        cells = [evaluate_all(terms, values) for terms in self.matrix]
        row = evaluate(self.row, values) - self.row_start
        column = evaluate(self.column, values) - self.column_start
        inside = 0 <= row < len(cells) and 0 <= column < len(cells[0])
        return inside and self.condition.accepts(cells[row][column], values)


@dataclass(frozen=True, slots=True)
class Channel(Constraint):
    """Each `left[i]` is a position j of `right`, and `right[j]` is i.

    Positions of `left` count from `left_start`, and those of `right` from `right_start`. `left` is
    no longer than `right`; a term of `right` that nothing points to is free. The form with one
    list has it on both sides.
    """

    left: tuple[Expr, ...]
    right: tuple[Expr, ...]
    left_start: int = 0
    right_start: int = 0

    def holds(self, values: Sequence[int]) -> bool:
        back = dict(enumerate(evaluate_all(self.right, values), self.right_start))
        forth = enumerate(evaluate_all(self.left, values), self.left_start)
        return all(back.get(j) == i for i, j in forth)


@dataclass(frozen=True, slots=True)
class Circuit(Constraint):
    """The arcs i → successors[i] form one cycle of two or more nodes; other nodes point to self.

    Nodes count from `start`. If there is a `size`, it is the number of nodes on the cycle.
    """

    successors: tuple[Expr, ...]
    size: Expr | None = None
    start: int = 0

    def holds(self, values: Sequence[int]) -> bool:
        arcs = enumerate(evaluate_all(self.successors, values), self.start)
        unvisited = {node: successor for node, successor in arcs if node != successor}
        if not unvisited:
            return False
        if self.size is not None and evaluate(self.size, values) != len(unvisited):
            return False
        first = node = next(iter(unvisited))
        while node in unvisited:
            node = unvisited.pop(node)
        return node == first and not unvisited
