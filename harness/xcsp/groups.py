"""Turns many rows of arguments for one template into a few `Group`s, without a loop over rows."""

import re
from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Generic, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from harness.xcsp import syntax
from harness.xcsp.document import Document
from harness.xcsp.limits import MAX_TERMS, MalformedError, within
from harness.xcsp.scope import Scope, select
from solvers.model.constraint import Constraint, Group, fill, mentioned
from solvers.model.expressions import Expr, Param, Var

Build: TypeAlias = Callable[[Sequence[Expr | str]], list[Constraint]]
Placed: TypeAlias = tuple[Constraint, NDArray[np.int64]]  # with the line of each member
_T = TypeVar("_T")

# A row's shape is its text with these marks for its leaves, such as "? # mul(?,?) '0..2 ".
_VARIABLE, _CONSTANT, _LITERAL, _END_OF_ROW = "?", "#", "'", "\0"
_MARK = re.compile(r"[?#]")
_LEAF = re.compile(r"(?<=[(,])[^(),]+(?=[,)])")


class UnboundError(Exception):
    """A template needs an argument's value or domain, so one `Param` cannot serve every row."""


class _Lookup(dict[str, _T], Generic[_T]):
    def __init__(self, learn: Callable[[str], None], end_of_row: _T) -> None:
        super().__init__({_END_OF_ROW: end_of_row})
        self._learn = learn

    def __missing__(self, word: str) -> _T:
        self._learn(word)
        return self[word]


class Encoder:
    """Knows of each word its shape, and its leaves as packed integers.

    A word that matches `literals` is no term but text, such as a range or an operator.
    """

    def __init__(self, scope: Scope, literals: str | None = None) -> None:
        self._scope = scope
        self._literals = re.compile(literals) if literals else None
        self.shapes = _Lookup(self._learn, _END_OF_ROW)
        self.leaves = _Lookup(self._learn, b"")

    def _learn(self, word: str) -> None:
        leaves = array("q")

        def marks(leaf: str, separator: str) -> str:
            terms = self._scope.meaning(leaf)
            leaves.extend([t.index if isinstance(t, Var) else t for t in terms])  # type: ignore[misc]
            return separator.join([_VARIABLE if isinstance(t, Var) else _CONSTANT for t in terms])

        if word in self._scope.index:
            shape = _VARIABLE
            leaves.append(self._scope.index[word])
        elif self._literals and self._literals.fullmatch(word):
            shape = _LITERAL + word
        elif "(" in word:
            shape = _LEAF.sub(lambda match: marks(match[0], ","), word)
            if len(_MARK.findall(shape)) != len(leaves):
                raise MalformedError(f"malformed expression {word[:60]!r}")
        elif (cells := select(word, self._scope.arrays)) is not None and cells.ndim > 0:
            leaves.extend([cell for cell in cells.ravel().tolist() if cell >= 0])
            shape = " ".join(_VARIABLE * len(leaves))
        else:
            shape = marks(word, " ")
        self.shapes[word], self.leaves[word] = shape + " ", leaves.tobytes()


class Members:
    """The rows of one template, sorted by shape as they arrive."""

    def __init__(self, document: Document, encoder: Encoder) -> None:
        self._document = document
        self._encoder = encoder
        self._parts: dict[str, list[tuple[NDArray[np.int64], NDArray[np.int64]]]] = {}

    def add(self, texts: Sequence[str], lines: Sequence[int]) -> None:
        if not texts:
            return
        words = syntax.words(f" {_END_OF_ROW} ".join(texts))
        try:
            pieces = list(map(self._encoder.shapes.__getitem__, words))
        except MalformedError:
            bad = next(at for at, word in enumerate(words) if word not in self._encoder.shapes)
            self._document.line = lines[words[:bad].count(_END_OF_ROW)]
            raise
        size = sum(map(len, pieces)) // 2
        if size > MAX_TERMS and (half := len(texts) // 2):  # the limit is on one row
            self.add(texts[:half], lines[:half])
            self.add(texts[half:], lines[half:])
            return
        within(size, MAX_TERMS, "terms in a list")
        shapes = "".join(pieces).split(_END_OF_ROW)
        if len(shapes) != len(texts):
            raise MalformedError("an expression among the arguments is not closed")
        leaves = np.frombuffer(b"".join(map(self._encoder.leaves.__getitem__, words)), np.int64)
        places = np.array(lines, np.int64)
        numbers = dict(zip(dict.fromkeys(shapes), count(), strict=False))
        if len(numbers) == 1:
            rows = leaves.reshape(len(texts), len(leaves) // len(texts))
            self._parts.setdefault(shapes[0], []).append((rows, places))
            return
        widths = np.array([shape.count(_VARIABLE) + shape.count(_CONSTANT) for shape in numbers])
        kinds = np.array(list(map(numbers.__getitem__, shapes)))
        starts = np.cumsum(widths[kinds]) - widths[kinds]
        for shape, width, chosen in zip(numbers, widths, _positions(kinds), strict=True):
            rows = leaves[starts[chosen, None] + np.arange(width)]
            self._parts.setdefault(shape, []).append((rows, places[chosen]))

    def constraints(self, build: Build) -> Iterator[Placed]:
        for shape, parts in self._parts.items():
            rows, lines = (np.concatenate(column) for column in zip(*parts, strict=True))
            self._document.line = int(lines[0])
            is_variable = [mark == _VARIABLE for mark in _MARK.findall(shape)]
            yield from _Shape(_arguments(shape), is_variable, build).constraints(rows, lines)


def _arguments(shape: str) -> list[Expr | str]:
    columns = map(Param, count())

    def leaf(mark: str) -> list[Expr]:
        if mark not in (_VARIABLE, _CONSTANT):
            raise MalformedError("malformed expression among the arguments")
        return [next(columns)]

    def argument(word: str) -> Expr | str:
        if word[0] == _LITERAL:
            return word[1:]
        return syntax.expression(word, leaf) if "(" in word else next(columns)

    return list(map(argument, shape.split()))


def _positions(kinds: NDArray[np.int64]) -> list[NDArray[np.intp]]:
    """Where each of the numbers 0, 1, ... occurs."""
    return np.split(np.argsort(kinds, kind="stable"), np.cumsum(np.bincount(kinds))[:-1])


@dataclass(frozen=True)
class _Shape:
    arguments: list[Expr | str]
    is_variable: list[bool]
    build: Build

    def constraints(self, rows: NDArray[np.int64], lines: NDArray[np.int64]) -> Iterator[Placed]:
        """A constant that all rows share goes into the template, and so does all of a lone row."""
        first, shared = rows[0].tolist(), (rows == rows[0]).all(axis=0).tolist()
        leaves: list[Expr] = [Param(column) for column in range(len(first))]
        for column, is_variable in enumerate(self.is_variable):
            if len(rows) == 1 or (shared[column] and not is_variable):
                leaves[column] = Var(first[column]) if is_variable else first[column]
        try:
            templates = self.build([fill(argument, leaves) for argument in self.arguments])
        except UnboundError:
            constants = rows[:, np.logical_not(self.is_variable)]
            kinds = np.arange(len(rows))
            if (constants != constants[0]).any():
                kinds = np.unique(constants, axis=0, return_inverse=True)[1].ravel()
            for chosen in _positions(kinds):
                yield from self.constraints(rows[chosen], lines[chosen])
            return
        for template in templates:
            yield (self._group(template, rows) if len(rows) > 1 else template), lines

    def _group(self, template: Constraint, rows: NDArray[np.int64]) -> Constraint:
        """Keeps only the columns that this template uses."""
        used = sorted({part.column for part in mentioned(template) if isinstance(part, Param)})
        if not used:
            return template
        if len(used) < rows.shape[1]:
            renumbered = {column: Param(position) for position, column in enumerate(used)}
            template = fill(template, renumbered)  # type: ignore[arg-type]
            rows = np.ascontiguousarray(rows[:, used])
        return Group(template, rows, tuple(self.is_variable[column] for column in used))
