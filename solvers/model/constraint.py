"""What every constraint offers, and the forms that carry most instances."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from functools import cache, cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from solvers.model.domain import Domain
from solvers.model.expressions import COMPARISONS, Call, Expr, Param, Var, evaluate, is_true, join

STAR = np.iinfo(np.int64).min  # `*` in a table: any value
_LEAVES, _CONSTANTS = {Var, Param}, {int}

Cells: TypeAlias = NDArray[np.signedinteger[Any]]


@dataclass(frozen=True, slots=True, eq=False)
class Constraint(ABC):
    @abstractmethod
    def holds(self, values: Sequence[int]) -> bool:
        """The plain meaning. An undefined term may raise ZeroDivisionError, which means no."""


def satisfied(constraint: Constraint, values: Sequence[int]) -> bool:
    try:
        return constraint.holds(values)
    except ZeroDivisionError:
        return False


@dataclass(frozen=True, slots=True)
class Condition:
    """`(op, operand)`: `in` and `notin` take a Domain, the other comparisons an expression."""

    op: str
    operand: Expr | Domain

    def accepts(self, value: int, values: Sequence[int]) -> bool:
        if isinstance(self.operand, Domain):
            return (value in self.operand) == (self.op == "in")
        return COMPARISONS[self.op](value, evaluate(self.operand, values))

    def on(self, term: Expr) -> Expr:
        """The expression that says: the term meets this condition."""
        if not isinstance(self.operand, Domain):
            return Call(self.op, (term, self.operand))
        if self.operand.size <= 4 * len(self.operand.ranges):
            return Call(self.op, (term, *self.operand))
        low, high = ("ge", "le") if self.op == "in" else ("lt", "gt")
        bounds = [(Call(low, (term, a)), Call(high, (term, b))) for a, b in self.operand.ranges]
        if self.op == "in":
            return join("or", [join("and", pair) for pair in bounds])
        return join("and", [join("or", pair) for pair in bounds])


@dataclass(frozen=True, slots=True)
class Intension(Constraint):
    predicate: Expr

    def holds(self, values: Sequence[int]) -> bool:
        return is_true(self.predicate, values)


@dataclass(frozen=True, slots=True)
class Membership(Constraint):
    """A unary table: the term is in the set, or outside it."""

    term: Expr
    members: Domain
    supports: bool

    def holds(self, values: Sequence[int]) -> bool:
        return (evaluate(self.term, values) in self.members) == self.supports


def star_of(cells: Cells) -> int:
    return -1 << (8 * cells.itemsize - 1)


def retyped(cells: Cells, kind: DTypeLike = np.int64) -> Cells:
    """The same cells, stars too, in a type that holds them."""
    if cells.dtype == kind:
        return cells
    copy = cells.astype(kind)
    copy[cells == star_of(cells)] = star_of(copy)
    return copy


@dataclass(frozen=True, eq=False)
class Table:
    """Tuples, one a row, in any signed integer type, whose least value stands for a star.

    Constraints share a table by identity.
    """

    cells: Cells
    supports: bool

    @cached_property
    def rows(self) -> Cells:
        """The tuples with STAR for a star, which may take eight times the memory."""
        starred = self.cells.min(initial=0) == star_of(self.cells)
        return retyped(self.cells) if starred else self.cells


@dataclass(frozen=True, slots=True)
class Extension(Constraint):
    terms: tuple[Expr, ...]
    table: Table

    def holds(self, values: Sequence[int]) -> bool:
        rows, star = self.table.cells, star_of(self.table.cells)
        for position, term in enumerate(self.terms):
            cells = rows[:, position]
            rows = rows[(cells == evaluate(term, values)) | (cells == star)]
        return (len(rows) > 0) == self.table.supports


@dataclass(frozen=True, slots=True, eq=False)
class Group(Constraint):
    """One template, and a row of arguments for each member.

    A column holds variable indices where `is_variable` says so, and constants otherwise.
    """

    template: Constraint
    arguments: NDArray[np.int64]
    is_variable: tuple[bool, ...]

    def members(self) -> Iterator[Constraint]:
        return map(self.member, range(len(self.arguments)))

    def member(self, row: int) -> Constraint:
        cells = zip(self.arguments[row].tolist(), self.is_variable, strict=True)
        member: Constraint = fill(self.template, [Var(c) if is_var else c for c, is_var in cells])
        return member

    def holds(self, values: Sequence[int]) -> bool:
        return all(member.holds(values) for member in self.members())


def fill(part: Any, arguments: Sequence[Expr] | Mapping[int, Expr]) -> Any:
    """A copy of a template, or of any part of one, with its parameters replaced."""
    kind = part.__class__
    if kind is Param:
        return arguments[part.column]
    if kind is tuple:
        if len(part) > 64 and set(map(type, part)) == _CONSTANTS:
            return part
        return tuple(
            [
                arguments[item.column] if item.__class__ is Param else fill(item, arguments)
                for item in part
            ]
        )
    names = _fillable(kind)
    return kind(*[fill(getattr(part, name), arguments) for name in names]) if names else part


def mentioned(part: Any) -> Iterator[Var | Param]:
    """The variables and parameters in a constraint that is no group, or in any part of one."""
    pending = [part]
    while pending:
        item = pending.pop()
        kind = item.__class__
        if kind is Var or kind is Param:
            yield item
        elif kind is tuple:
            kinds = set(map(type, item))  # a long list is mostly of one kind, and needs no walk
            if kinds <= _LEAVES:
                yield from item
            elif kinds != _CONSTANTS:
                pending += item[::-1]
        elif kind is not int:
            pending += [getattr(item, name) for name in reversed(_fillable(kind))]


@cache
def _fillable(kind: type) -> tuple[str, ...]:
    """The fields that may hold a parameter. What is shared by identity holds none."""
    if kind in (Var, Domain) or "__eq__" not in vars(kind):
        return ()
    return tuple(field.name for field in fields(kind)) if is_dataclass(kind) else ()
