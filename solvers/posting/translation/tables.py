"""Chooses the propagator for a table, and shares what it precomputes."""

from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from solvers.engine.universe import Universe
from solvers.engine.variable import Variable
from solvers.model.constraint import STAR, Table, retyped, star_of
from solvers.model.domain import Domain
from solvers.model.expressions import Call, Var
from solvers.posting.builder import Builder
from solvers.posting.expressions.ranges import (
    LIMIT,
    Values,
    complement,
    domain_of,
    indexed_values,
    intersection,
    restrict,
)
from solvers.propagators.binary import Rows, SmallBinary, WideBinary
from solvers.propagators.columns import ABSENT, ANY, Column, Indices
from solvers.propagators.literal import Literal
from solvers.propagators.table import CompactTable, ConflictTable, SmallTable
from solvers.propagators.tuple_list import TupleList

# Posts one constraint on distinct variables that have the universes it was made for.
Recipe = Callable[[list[Variable]], object]
Universes = tuple[Universe, ...]

MAX_MATRIX = 1 << 24  # pairs of values
MAX_COMPLEMENT = 1 << 14  # combinations, to list a table of conflicts as supports
MAX_COLUMN = 1 << 28  # bits


def post_table(b: Builder, scope: list[Variable], table: Table) -> None:
    firsts: dict[Variable, int] = {}
    pattern = tuple([firsts.setdefault(x, at) for at, x in enumerate(scope)])
    if len(firsts) < len(scope):
        original = table
        table = b.shared(("merged", table, pattern), lambda: _merge_repeats(original, pattern))
        scope = list(firsts)
    table_recipe(b, table, tuple([x.universe for x in scope]))(scope)


def table_recipe(b: Builder, table: Table, universes: Universes) -> Recipe:
    return b.shared((table, universes), lambda: _choose(b, table, universes))


def matrix_recipe(b: Builder, allowed: NDArray[np.bool_]) -> Recipe:
    """`allowed` has a row for each index of the first universe."""
    of_x, of_y = bit_rows(allowed), bit_rows(allowed.T)
    kind = SmallBinary if max(allowed.shape) <= 64 else WideBinary
    return lambda scope: kind(b.network, scope[0], scope[1], of_x, of_y)


def grid_recipe(b: Builder, allowed: NDArray[np.bool_], universes: Universes) -> Recipe:
    """`allowed` has an axis for each universe."""
    if allowed.ndim == 2:
        return matrix_recipe(b, allowed)
    found = np.nonzero(allowed)
    columns = [indexed_values(u)[indices] for u, indices in zip(universes, found, strict=True)]
    return _choose(b, Table(np.stack(columns, axis=1), True), universes)


def column_values(table: Table, position: int) -> Domain | None:
    """The values in a column, or None if it has a star."""
    cells = table.cells[:, position]
    return None if _stars(cells).any() else domain_of(cells)


def _choose(b: Builder, table: Table, universes: Universes) -> Recipe:
    tuples = len(table.cells)
    if tuples == 0 or not universes:
        return lambda scope: b.insist((tuples > 0) == table.supports)
    if len(universes) == 1:
        listed = column_values(table, 0) or complement(Domain(()))
        allowed = listed if table.supports else complement(listed)
        return lambda scope: b.insist(restrict(scope[0], allowed))
    if any(universe.huge for universe in universes):
        return lambda scope: _through_proxies(b, scope, table)
    counts = [universe.count for universe in universes]
    if len(counts) == 2 and prod(counts) <= MAX_MATRIX:
        return matrix_recipe(b, table_grid(table, universes))
    fits = max(counts) * tuples <= MAX_COLUMN
    if table.supports:
        if not fits:
            lists = _columns(b, Indices, table, universes)
            return lambda scope: TupleList(b.network, scope, lists)
        columns = _columns(b, Column, table, universes)
        kind = SmallTable if tuples <= 64 and max(counts) <= 64 else CompactTable
        return lambda scope: kind(b.network, scope, columns)
    if tuples > 1 and len(counts) <= 32 and prod(counts) <= max(MAX_COMPLEMENT, 4 * tuples):
        return grid_recipe(b, table_grid(table, universes), universes)
    if tuples == 1 or not fits or _stars(table.cells).any():
        return lambda scope: _as_clauses(b, scope, table)
    distinct = b.shared(("distinct", table), lambda: Table(np.unique(table.cells, axis=0), False))
    conflicts = _columns(b, Column, distinct, universes)
    return lambda scope: ConflictTable(b.network, scope, conflicts)


def _stars(cells: NDArray[Any]) -> NDArray[np.bool_]:
    found: NDArray[np.bool_] = cells == star_of(cells)
    return found


def _indices(cells: NDArray[Any], universe: Universe) -> Values:
    cells = retyped(cells)
    base = int(universe.base)
    clipped = np.minimum(np.maximum(cells, base), int(universe.top))
    if universe.dense:
        indices, found = clipped - base, clipped
    else:
        values = indexed_values(universe)
        indices = np.searchsorted(values, clipped)
        found = values[indices]
    missing = found != cells
    indices[missing] = np.where(_stars(cells[missing]), int(ANY), int(ABSENT))
    return np.asarray(indices, dtype=np.int64)


def _columns(b: Builder, kind: Any, table: Table, universes: Universes) -> list[Any]:
    def column(at: int, universe: Universe) -> Any:
        key = (kind, table, at, universe)
        return b.shared(key, lambda: kind(_indices(table.cells[:, at], universe), universe.count))

    return [column(at, universe) for at, universe in enumerate(universes)]


def table_grid(table: Table, universes: Universes) -> NDArray[np.bool_]:
    indices = np.array([_indices(table.cells[:, at], u) for at, u in enumerate(universes)])
    grid = np.full([universe.count for universe in universes], not table.supports)
    plain = indices.min(axis=0) >= 0
    grid[tuple(indices[:, plain])] = table.supports
    for row in indices[:, ~plain & (indices != ABSENT).all(axis=0)].T.tolist():
        grid[tuple([slice(None) if index == ANY else index for index in row])] = table.supports
    return grid


def bit_rows(allowed: NDArray[np.bool_]) -> Rows:
    count, other_count = allowed.shape
    padded = np.zeros((count, -(-other_count // 64) * 64), dtype=np.bool_)
    padded[:, :other_count] = allowed
    words = np.packbits(padded, bitorder="little").view("<u8").astype(np.uint64, copy=False)
    return Rows(words, count, other_count)


def _merge_repeats(table: Table, pattern: tuple[int, ...]) -> Table:
    """`pattern` gives for each column the first one with the same variable."""
    rows = table.cells.copy()
    agree = np.ones(len(rows), dtype=np.bool_)
    for at, first in enumerate(pattern):
        if at != first:
            rows[:, first] = np.where(_stars(rows[:, first]), rows[:, at], rows[:, first])
            agree &= (rows[:, at] == rows[:, first]) | _stars(rows[:, at])
    return Table(rows[agree][:, sorted(set(pattern))], table.supports)


def _as_clauses(b: Builder, scope: list[Variable], table: Table) -> None:
    for row in table.rows.tolist():
        cells = zip(scope, row, strict=True)
        b.clause([Literal(x, ((v, v),), False) for x, v in cells if v != STAR])


def _through_proxies(b: Builder, scope: list[Variable], table: Table) -> None:
    """A huge variable's proxy has its value if the table mentions that, and else a spare one."""
    proxies = []
    for at, x in enumerate(scope):
        if x.huge:
            cells = table.cells[:, at]
            mentioned = domain_of(cells[~_stars(cells)])
            listed = intersection(mentioned, Domain.between(x.lo, x.hi))
            other = intersection(complement(mentioned), Domain.between(0, LIMIT)).low
            value = Var(x.id)
            x = b.enumerated(Domain.union([*listed.ranges, (other, other)]))
            chosen = Call("if", (Call("in", (value, *listed)), value, other))
            b.require(Call("eq", (Var(x.id), chosen)))
        proxies.append(x)
    post_table(b, proxies, table)
