"""Tables: ordinary, starred, symbolic and hybrid. Equal tables are read once and shared."""

import re
from collections.abc import Callable, Sequence
from hashlib import sha1
from itertools import product
from math import prod

import numpy as np

from harness.xcsp import syntax
from harness.xcsp.limits import MalformedError, excerpt
from harness.xcsp.parsing.namespace import Namespace
from harness.xcsp.parsing.rows import integer_rows, narrowed, pieces
from solvers.model.constraint import (
    STAR,
    Cells,
    Condition,
    Constraint,
    Extension,
    Intension,
    Membership,
    Table,
    fill,
)
from solvers.model.domain import Domain
from solvers.model.expressions import Call, Expr, Param, join

_OPERATORS = {"=": "eq", "≠": "ne", "≤": "le", "≥": "ge", "﹤": "lt", "﹥": "gt"}
_ARITHMETIC = re.compile(r"(c[0-9]{1,9}|-?[0-9]+)(?:([+-])(c[0-9]{1,9}|-?[0-9]+))?")
# A hybrid table stays a formula if it would have more cells, or those of the file would.
_MAX_EXPANDED_CELLS, _MAX_EXPANDED_IN_ALL = 2_000_000, 20_000_000

Hybrid = list[list[Condition | None]]  # None is `*`, and Param(i) is column i


class Tables:
    def __init__(self, scope: Namespace) -> None:
        self._scope = scope
        self._read: dict[tuple[bytes, int, bool], Table | Hybrid] = {}
        self._expanded: dict[tuple[int, tuple[Domain, ...]], Table | None] = {}
        self._room = _MAX_EXPANDED_IN_ALL

    def constraint(
        self,
        terms: tuple[Expr, ...],
        text: str,
        supports: bool,
        domain_of: Callable[[Expr], Domain],
    ) -> Constraint:
        if len(terms) == 1 and "(" not in text:
            return Membership(terms[0], self._members(text), supports)
        table = self.table(text, len(terms), supports)
        if isinstance(table, Table):
            return Extension(terms, table)
        operands = (cell.operand for row in table for cell in row if cell)
        if not any(isinstance(part, Param | Call) for part in operands) and not any(
            isinstance(term, Call) for term in terms
        ):
            key = id(table), tuple(map(domain_of, terms))
            if key not in self._expanded:
                self._expanded[key] = self._expand(table, key[1], supports)
            if expanded := self._expanded[key]:
                return Extension(terms, expanded)
        return Intension(_formula(table, terms, supports))

    def table(self, text: str, arity: int, supports: bool) -> Table | Hybrid:
        digest = sha1()
        for piece in pieces(text):
            digest.update(piece)
        key = digest.digest(), arity, supports
        if key not in self._read:
            rows = integer_rows(text, arity)
            cells = self._cells(text, arity) if rows is None else rows
            self._read[key] = cells if isinstance(cells, list) else Table(cells, supports)
        return self._read[key]

    def _expand(self, table: Hybrid, domains: Sequence[Domain], supports: bool) -> Table | None:
        choices: dict[tuple[Condition | None, Domain], list[int]] = {}
        rows: list[tuple[int, ...]] = []
        floor = max(0, self._room - _MAX_EXPANDED_CELLS)

        def affords(cells: int) -> bool:
            fits = self._room - cells >= floor
            self._room -= cells if fits else 0
            return fits

        for row in table:
            keys = list(zip(row, domains, strict=True))
            for cell, domain in [key for key in dict.fromkeys(keys) if key not in choices]:
                if cell is None:
                    choices[cell, domain] = [STAR]
                elif cell.op == "eq" and isinstance(cell.operand, int):
                    choices[cell, domain] = [cell.operand]
                elif affords(domain.size):
                    choices[cell, domain] = accepted(cell, domain)
                else:
                    return None
            if not affords(len(row) * prod(len(choices[key]) for key in keys)):
                return None
            rows += product(*(choices[key] for key in keys))
        cells = np.array(list(dict.fromkeys(rows)), np.int64).reshape(-1, len(domains))
        return Table(narrowed(cells), supports)

    def _members(self, text: str) -> Domain:
        symbols = self._scope.symbols
        if text.strip() == "*":
            return Domain.between(STAR + 1, -STAR - 1)
        return syntax.integer_set(" ".join(str(symbols.get(word, word)) for word in text.split()))

    def _cells(self, text: str, arity: int) -> Cells | Hybrid:
        rows = syntax.tuples(text)
        for row in rows:
            if len(row) != arity:
                shown = excerpt(f"({','.join(row)})")
                raise MalformedError(f"the tuple {shown} has {len(row)} values, not {arity}")
        plain = {"*": STAR, **self._scope.symbols}
        if all(word in plain or syntax.INTEGER.fullmatch(word) for row in rows for word in row):
            cells = [plain[w] if w in plain else syntax.integer(w) for row in rows for w in row]
            return narrowed(np.array(cells, np.int64).reshape(-1, arity))
        return [[restriction(word, arity) for word in row] for row in rows]


def restriction(word: str, arity: int) -> Condition | None:
    """A hybrid cell, such as `≠2`, `1..3`, `∁{1,2}` or `≥c0+1`."""
    if word == "*":
        return None
    if ".." in word or "{" in word:
        members = syntax.integer_set(word.removeprefix("∁"))
        return Condition("notin" if word.startswith("∁") else "in", members)
    op = _OPERATORS.get(word[0])
    match = _ARITHMETIC.fullmatch(word[1:] if op else word)
    if match is None:
        raise MalformedError(f"{excerpt(word)} in a tuple is no integer, symbol or restriction")
    parts = [
        Param(int(part[1:])) if part[0] == "c" else syntax.integer(part)
        for part in (match[1], match[3])
        if part
    ]
    if any(isinstance(part, Param) and part.column >= arity for part in parts):
        raise MalformedError(f"{excerpt(word)} names a column that the table does not have")
    operand = Call("add" if match[2] == "+" else "sub", tuple(parts)) if match[2] else parts[0]
    return Condition(op or "eq", operand)


def accepted(cell: Condition | None, domain: Domain) -> list[int]:
    """The values of the domain that a cell with no column in it accepts."""
    return [value for value in domain if cell is None or cell.accepts(value, ())]


def _formula(table: Hybrid, terms: tuple[Expr, ...], supports: bool) -> Expr:
    rows: list[Expr] = []
    for row in table:
        tests = [fill(cell, terms).on(term) for cell, term in zip(row, terms, strict=True) if cell]
        rows.append(join("and", tests))
    return join("or", rows) if supports else Call("not", (join("or", rows),))
