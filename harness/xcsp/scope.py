"""The declared variables, and what the words of a list stand for."""

import re
from collections.abc import Mapping, Sequence
from math import prod

import numpy as np
from numpy.typing import NDArray

from harness.xcsp import syntax
from harness.xcsp.limits import (
    MAX_CELLS,
    MAX_TERMS,
    MAX_VARIABLES,
    MalformedError,
    excerpt,
    within,
)
from solvers.model.domain import Domain
from solvers.model.expressions import Expr, Var

_SELECTION = re.compile(r"([^\[\]]+)((?:\[[^\[\]]*\])+)")
_REPETITION = re.compile(r"(.+)x([0-9]{1,18})")
_MAX_DIMENSIONS = 32


def select(word: str, arrays: Mapping[str, NDArray[np.int32]]) -> NDArray[np.int32] | None:
    """The cells of `x[2][]` or `x[1..3][0]`, with one axis a range. None if no array is named."""
    match = _SELECTION.fullmatch(word)
    if match is None or match[1] not in arrays:
        return None
    array, indices = arrays[match[1]], match[2][1:-1].split("][")
    if len(indices) != array.ndim:
        raise MalformedError(f"{excerpt(word)}: the array has {array.ndim} dimension(s)")
    key: list[int | slice] = []
    for index, size in zip(indices, array.shape, strict=True):
        low, high = syntax.interval(index) if index else (0, size - 1)
        if not 0 <= low <= high < size:
            raise MalformedError(f"undefined variable {excerpt(word)}: outside the array")
        key.append(slice(low, high + 1) if not index or ".." in index else low)
    return array[(*key, ...)]


def repetition(word: str) -> tuple[str, int]:
    """`5x3` is the word 5, three times."""
    match = _REPETITION.fullmatch(word)
    return (match[1], int(match[2])) if match else (word, 1)


class Scope:
    def __init__(self) -> None:
        self.names: list[str] = []
        self.domains: list[Domain] = []
        self.index: dict[str, int] = {}
        self.arrays: dict[str, NDArray[np.int32]] = {}
        self.symbols: dict[str, int] = {}
        self.symbolic: set[int] = set()
        self._cells = 0
        self._meanings: dict[str, tuple[Expr, ...]] = {}

    def add_variable(self, name: str, domain: Domain) -> None:
        self._check_new(name)
        within(len(self.names) + 1, MAX_VARIABLES, "variables")
        self.index[name] = len(self.names)
        self.names.append(name)
        self.domains.append(domain)

    def reserve_array(self, name: str, shape: Sequence[int]) -> NDArray[np.int32]:
        """Checks the limits, and gives an array that says of each cell: undefined."""
        self._check_new(name)
        within(len(shape), _MAX_DIMENSIONS, "dimensions")
        self._cells += prod(shape)
        within(self._cells, MAX_CELLS, "array cells")
        return np.full(shape, -1, np.int32)

    def add_array(self, name: str, cells: NDArray[np.int32], domains: Sequence[Domain]) -> None:
        """Each defined cell holds the position of its domain, and then its variable."""
        defined = cells >= 0
        first, count = len(self.names), int(np.count_nonzero(defined))
        within(first + count, MAX_VARIABLES, "variables")
        if count == cells.size:
            names = [name]
            for size in cells.shape:
                suffixes = [f"[{index}]" for index in range(size)]
                names = [prefix + suffix for prefix in names for suffix in suffixes]
        else:
            pattern = name + "[{}]" * cells.ndim
            names = list(map(pattern.format, *(axis.tolist() for axis in defined.nonzero())))
        self.names += names
        self.domains += map(domains.__getitem__, cells[defined].tolist())
        self.index.update(zip(names, range(first, first + count), strict=True))
        cells[defined] = np.arange(first, first + count)
        self.arrays[name] = cells

    def meaning(self, word: str) -> tuple[Expr, ...]:
        """The terms that a word with no operator stands for."""
        terms = self._meanings.get(word)
        if terms is None:
            terms = self._meanings[word] = self._resolve(word)
        return terms

    def _resolve(self, word: str) -> tuple[Expr, ...]:
        if word in self.index:
            return (Var(self.index[word]),)
        if word in self.symbols:
            return (self.symbols[word],)
        if syntax.INTEGER.fullmatch(word):
            return (syntax.integer(word),)
        cells = select(word, self.arrays)
        if cells is not None and cells.ndim > 0:
            return tuple(map(Var, cells[cells >= 0].tolist()))
        value, times = repetition(word)
        if syntax.INTEGER.fullmatch(value):
            within(times, MAX_TERMS, "terms in a list")
            return (syntax.integer(value),) * times
        if word in ("true", "false"):
            return (int(word == "true"),)
        raise MalformedError(f"undefined variable {excerpt(word)}")

    def _check_new(self, name: str) -> None:
        if name in self.index or name in self.arrays:
            raise MalformedError(f"the variable {excerpt(name)} is declared twice")
