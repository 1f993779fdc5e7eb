"""Integer expressions and their meaning.

Booleans are 0 and 1, and any other integer counts as true. `div` and `mod` truncate toward zero.
Dividing by zero is undefined: that makes the nearest enclosing comparison or logical operand
false. `if` looks only at the branch that it takes.
"""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from solvers.errors import UnsupportedError

_MAX_BITS = 1 << 13


@dataclass(frozen=True, slots=True)
class Var:
    """A variable, by its position in `Problem.domains`."""

    index: int


@dataclass(frozen=True, slots=True)
class Param:
    """In a group's template: the argument in this column."""

    column: int


@dataclass(frozen=True, slots=True)
class Call:
    """An operator by its XCSP3 name. `in(x,set(a,b))` is stored flat, as `in(x,a,b)`."""

    op: str
    args: tuple["Expr", ...]


Expr: TypeAlias = int | Var | Param | Call


def _div(a: int, b: int) -> int:
    quotient = abs(a) // abs(b)
    return quotient if (a < 0) == (b < 0) else -quotient


def _mod(a: int, b: int) -> int:
    return a - b * _div(a, b)


def _pow(a: int, b: int) -> int:
    if b < 0:
        return _div(1, a if b % 2 else a * a) if abs(a) <= 1 else 0
    if abs(a) > 1 and b * a.bit_length() > _MAX_BITS:
        raise UnsupportedError(f"a power with the exponent {b}, which is too large to compute")
    return int(a**b)


def product(factors: Sequence[int]) -> int:
    """Refuses a vast one: a hundred nested squares would fill any memory."""
    result = int(0 not in factors)
    for factor in factors:
        result *= factor
        if result.bit_length() > _MAX_BITS:
            raise UnsupportedError("a product that is too large to compute")
    return result


def _dist(a: int, b: int) -> int:
    return abs(a - b)


def _imp(a: bool, b: bool) -> bool:
    return not a or b


ARITHMETIC: dict[str, Callable[..., int]] = {
    "neg": operator.neg,
    "abs": abs,
    "sqr": lambda a: product((a, a)),
    "add": lambda *terms: sum(terms),
    "sub": operator.sub,
    "mul": lambda *factors: product(factors),
    "div": _div,
    "mod": _mod,
    "pow": _pow,
    "dist": _dist,
    "min": lambda *terms: min(terms),
    "max": lambda *terms: max(terms),
}
COMPARISONS: dict[str, Callable[..., bool]] = {
    "lt": operator.lt,
    "le": operator.le,
    "ge": operator.ge,
    "gt": operator.gt,
    "eq": lambda *terms: len(set(terms)) == 1,
    "ne": lambda *terms: len(set(terms)) == len(terms),
    "in": lambda a, *members: a in members,
    "notin": lambda a, *members: a not in members,
}
LOGIC: dict[str, Callable[..., bool]] = {
    "not": operator.not_,
    "and": lambda *truths: all(truths),
    "or": lambda *truths: any(truths),
    "xor": lambda *truths: sum(truths) % 2 == 1,
    "iff": lambda *truths: len(set(truths)) == 1,
    "imp": _imp,
}


def join(op: Literal["and", "or"], tests: Sequence[Expr]) -> Expr:
    """`and` or `or` over any number of tests, even none."""
    if not tests:
        return int(op == "and")
    return tests[0] if len(tests) == 1 else Call(op, tuple(tests))


def evaluate(expr: Expr, values: Sequence[int]) -> int:
    """The value under a full assignment. Raises ZeroDivisionError where it is undefined."""
    if isinstance(expr, Var):
        return values[expr.index]
    if isinstance(expr, int):
        return expr
    if isinstance(expr, Param):
        raise TypeError("a group's template has no value until its arguments are filled in")
    op, args = expr.op, expr.args
    if op == "if":
        return evaluate(args[1] if is_true(args[0], values) else args[2], values)
    if op in ARITHMETIC:
        return ARITHMETIC[op](*[evaluate(arg, values) for arg in args])
    if op in LOGIC:
        return int(LOGIC[op](*[is_true(arg, values) for arg in args]))
    try:
        return int(COMPARISONS[op](*[evaluate(arg, values) for arg in args]))
    except ZeroDivisionError:
        return 0


def evaluate_all(terms: Sequence[Expr], values: Sequence[int]) -> list[int]:
    return [values[t.index] if isinstance(t, Var) else evaluate(t, values) for t in terms]


def is_true(expr: Expr, values: Sequence[int]) -> bool:
    try:
        return evaluate(expr, values) != 0
    except ZeroDivisionError:
        return False
