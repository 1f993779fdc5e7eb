"""The way from a constraint to its predicate, and the words that predicates are written in."""

from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from functools import singledispatch
from typing import Any, cast

from solvers.engine.variable import Variable
from solvers.model.constraint import Condition, Constraint, Intension, mentioned, satisfied
from solvers.model.expressions import Call, Expr, Var, join
from solvers.model.globals import Formula
from solvers.posting.builder import Builder
from solvers.propagators.checked import Checked

PARTIAL = ("div", "mod", "pow")
MAX_TESTS = 10_000  # each may become a variable and a propagator


class _TooLargeError(Exception):
    pass


def predicate(constraint: Constraint, b: Builder) -> Expr:
    """A test that is true exactly when the constraint holds. Making it rules nothing out."""
    if isinstance(constraint, Intension):
        return call("ne", constraint.predicate, 0)
    if isinstance(constraint, Formula):
        return _connect(constraint.op, [predicate(part, b) for part in constraint.parts])
    guards: list[Expr] = []
    flat = _flatten(constraint, guards, b)
    try:
        return every([*guards, spell(flat, b)])
    except _TooLargeError:
        return every([*guards, compact(flat, b)])


def impose(constraint: Constraint, b: Builder) -> None:
    """Requires a constraint without its own propagator. A large one is only checked."""
    guards: list[Expr] = []
    flat = _flatten(constraint, guards, b)
    try:
        guards.append(spell(flat, b))
    except _TooLargeError:
        check(flat, b.constant(1), b)
    b.require(every(guards))


def check(constraint: Constraint, truth: Variable, b: Builder) -> None:
    """Gives the variable the constraint's truth, once all terms are fixed."""
    scope = list(dict.fromkeys(map(b.named, mentioned(constraint))))

    def holds() -> bool:
        return satisfied(constraint, cast(Sequence[int], {x.id: x.lo for x in scope}))

    Checked(b.network, scope, holds, truth)


@singledispatch
def spell(constraint: Constraint, b: Builder) -> Expr:
    """The predicate of a constraint whose terms are all variables and constants."""
    raise NotImplementedError(type(constraint).__name__)


@singledispatch
def compact(constraint: Constraint, b: Builder) -> Expr:
    """The same, where `spell` cannot afford it."""
    raise NotImplementedError(type(constraint).__name__)


def afford(tests: int) -> None:
    """Call this before spelling out what can be far larger than the constraint's text."""
    if tests > MAX_TESTS:
        raise _TooLargeError


def _connect(op: str, tests: list[Expr]) -> Expr:
    if len(tests) > 1 or op == "not":
        return call(op, *tests)
    if op == "iff":
        return len(tests)
    return every(tests) if op == "and" else some(tests)


def _flatten(part: Any, guards: list[Expr], b: Builder) -> Any:
    """A copy with a variable for each expression. `guards` gets the tests that they are defined."""
    if isinstance(part, Call):
        if _may_be_undefined(part):
            guards.append(named(call("or", call("eq", part, 0), call("ne", part, 0)), b))
            part = call("if", guards[-1], part, 0)
        return named(part, b)
    if isinstance(part, tuple):
        return tuple(_flatten(item, guards, b) for item in part)
    if isinstance(part, Constraint | Condition):
        flat = {f.name: _flatten(getattr(part, f.name), guards, b) for f in fields(part)}
        return replace(part, **flat)
    return part


def _may_be_undefined(expr: Expr) -> bool:
    return isinstance(expr, Call) and (expr.op in PARTIAL or any(map(_may_be_undefined, expr.args)))


def named(expr: Expr, b: Builder) -> Expr:
    """A variable for an expression that is always defined, to keep what is built on it shallow."""
    return Var(b.variable(expr).id) if isinstance(expr, Call) else expr


def call(op: str, *args: Expr) -> Expr:
    return Call(op, args)


def every(tests: Iterable[Expr]) -> Expr:
    kept = [test for test in tests if test != 1]
    return 0 if 0 in kept else join("and", kept)


def some(tests: Iterable[Expr]) -> Expr:
    kept = [test for test in tests if test != 0]
    return 1 if 1 in kept else join("or", kept)


def total(terms: Iterable[Expr]) -> Expr:
    kept = tuple(terms)
    return Call("add", kept) if len(kept) > 1 else kept[0] if kept else 0


def among(term: Expr, values: Iterable[Expr]) -> Expr:
    return some(call("eq", term, value) for value in values)


def equal(left: Iterable[Expr], right: Iterable[Expr]) -> Expr:
    return every(call("eq", x, y) for x, y in zip(left, right, strict=True))
