"""The small languages inside XCSP text: integers, sets, tuples of words and expressions."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from math import inf

from harness.xcsp.limits import MAX_DIGITS, MAX_NESTING, MalformedError, excerpt, within
from solvers.errors import UnsupportedError, unknown
from solvers.model.domain import Domain
from solvers.model.expressions import Call, Expr

INTEGER = re.compile(r"[+-]?[0-9]+")
IDENTIFIER = re.compile(r"[^\W\d]\w*")

ARITIES: dict[str, tuple[int, float]] = {
    **dict.fromkeys(["neg", "abs", "sqr", "not"], (1, 1)),
    **dict.fromkeys(["sub", "div", "mod", "pow", "dist", "lt", "le", "ge", "gt", "imp"], (2, 2)),
    **dict.fromkeys(["add", "mul", "min", "max", "and", "or", "xor"], (1, inf)),
    **dict.fromkeys(["eq", "ne", "iff"], (2, inf)),
    **dict.fromkeys(["in", "notin"], (2, 2)),
    "if": (3, 3),
    "set": (0, inf),
}
REAL_AND_SET_OPERATORS = frozenset(
    [
        "fdiv",
        "fmod",
        "sqrt",
        "nroot",
        "exp",
        "ln",
        "log",
        "sin",
        "cos",
        "tan",
        "asin",
        "acos",
        "atan",
        "sinh",
        "cosh",
        "tanh",
        "card",
        "union",
        "inter",
        "diff",
        "sdiff",
        "hull",
        "djoint",
        "subset",
        "subseq",
        "supseq",
        "supset",
        "convex",
    ]
)
_ASSOCIATIVE = frozenset(["add", "mul", "min", "max", "and", "or"])
_MAX_OPEN_CALLS = 10_000  # chains such as add(add(add(...))) are flattened, so they may be long
_PUNCTUATION = re.compile(r"([(),])")


def integer(word: str) -> int:
    if not INTEGER.fullmatch(word):
        if word.lstrip("+-") == "infinity":
            raise UnsupportedError("an infinite bound")
        raise MalformedError(f"{excerpt(word)} is not an integer")
    if len(word.lstrip("+-")) > MAX_DIGITS:
        raise UnsupportedError(f"the integer {excerpt(word)}, which could overflow 64 bits")
    return int(word)


@lru_cache(maxsize=1 << 16)
def interval(word: str) -> tuple[int, int]:
    """`3..5`, or `3` for 3..3."""
    low, dots, high = word.partition("..")
    first = integer(low)
    return first, integer(high) if dots else first


def integer_set(text: str) -> Domain:
    """Values and ranges, as in `1 3..5` or `{1,3}`."""
    text = text.strip()
    if text.startswith("{") and text.endswith("}"):
        text = text[1:-1].replace(",", " ")
    return Domain.union(map(interval, text.split()))


def tightened(text: str) -> str:
    """With single spaces, and none inside an expression."""
    text = " ".join(text.split())
    for loose in ("( ", " )", ", ", " ,"):
        text = text.replace(loose, loose.strip())
    return text


def words(text: str) -> list[str]:
    """Splits at white space, except inside an expression."""
    return (tightened(text) if "(" in text else text).split()


def tuples(text: str) -> list[list[str]]:
    """The cells of `(a,b)(c,d)`. A cell may be an expression or a set."""
    rows: list[list[str]] = []
    depth = 0
    for piece in re.split(r"([(),{}])", text):
        if depth == 0:
            if piece == "(":
                rows.append([""])
                depth = 1
            elif piece.strip():
                raise MalformedError(f"expected a tuple, found {excerpt(piece)}")
        elif depth == 1 and piece == ",":
            rows[-1].append("")
        else:
            depth += (piece in ("(", "{")) - (piece in (")", "}"))
            if depth:
                rows[-1][-1] += piece.strip()
            elif piece != ")" or "" in rows[-1]:
                raise MalformedError(f"malformed tuple {excerpt(','.join(rows[-1]))}")
    if depth:
        raise MalformedError("a tuple is not closed")
    return rows


def expression(text: str, leaf: Callable[[str], Sequence[Expr]]) -> Expr:
    """Parses `add(x,mul(y,2))`. `leaf` gives what a word stands for: `%...` is several terms."""
    pieces = _PUNCTUATION.split(text)
    callers: list[tuple[str, list[Expr], int]] = []
    op, depth, after_call = "", 0, False
    args: list[Expr] = []
    for word, mark in zip(pieces[::2], [*pieces[1::2], ""], strict=True):
        word = word.strip()
        if after_call and (word or mark == "("):
            raise MalformedError(f"a comma is missing in {excerpt(text)}")
        if mark == "(":
            callers.append((op, args, depth))
            within(len(callers), _MAX_OPEN_CALLS, "open brackets")
            op, args, depth = word, [], 0
            continue
        if word:
            args.extend(leaf(word))
        elif not after_call and (op != "set" or args or mark != ")"):
            raise MalformedError(f"an operand is missing in {excerpt(text)}")
        if bool(mark) != bool(callers):
            raise MalformedError(f"unbalanced brackets in {excerpt(text)}")
        after_call = mark == ")"
        if after_call:
            call, below = _call(op, args), depth
            op, args, depth = callers.pop()
            if call.op == "set" and (op not in ("in", "notin") or len(args) != 1):
                raise UnsupportedError("a set outside 'in' and 'notin'")
            flatten = call.op == op and op in _ASSOCIATIVE
            args.extend(call.args if flatten else [call])
            depth = max(depth, below + (not flatten))
            within(depth, MAX_NESTING, "nested operators")
    if len(args) != 1:
        raise MalformedError(f"{excerpt(text)} is not one expression")
    return args[0]


def _call(op: str, args: list[Expr]) -> Call:
    if op not in ARITIES:
        if op in REAL_AND_SET_OPERATORS:
            raise UnsupportedError(f"the operator {op}")
        raise MalformedError(unknown("operator", op[:60], ARITIES))
    fewest, most = ARITIES[op]
    if not fewest <= len(args) <= most:
        expected = fewest if fewest == most else f"at least {fewest}"
        raise MalformedError(f"{op} takes {expected} operands, not {len(args)}")
    if op in ("in", "notin"):
        term, members = args
        if not isinstance(members, Call) or members.op != "set":
            raise MalformedError(f"the second operand of {op} must be set(...)")
        return Call(op, (term, *members.args))
    return Call(op, tuple(args))
