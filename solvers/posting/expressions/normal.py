"""The normal form of expressions, which is all that the rest of posting sees.

Constants are folded, and nothing is undefined: each division gets a safe divisor, and its guard
joins the nearest comparison. Logic is `and`, `or` and a binary `iff`, over binary comparisons and
`in` or `notin` with constant members. `neg`, `sqr` and `dist` are spelt out.

Some parts occur twice in it. Nested, they would grow exponentially, so a long one is given a name.
"""

from collections.abc import Callable, Iterable
from itertools import combinations, pairwise

from solvers.errors import UnsupportedError
from solvers.model.expressions import ARITHMETIC, COMPARISONS, LOGIC, Call, Expr, Param, Var
from solvers.posting.expressions.ranges import LIMIT, guard

OPPOSITE = {"lt": "ge", "le": "gt", "eq": "ne", "in": "notin", "and": "or"}
OPPOSITE |= {b: a for a, b in OPPOSITE.items()}
MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}
CONNECTIVES = ("and", "or", "iff")
MAX_REPEATED = 300  # operators and operands

Resolve = Callable[[Var | Param], Expr]
Name = Callable[[Expr], Expr]  # a variable or a constant that equals a normal expression


class NamelessError(UnsupportedError):
    """A part needs a name, and the caller has none to give. It must do without the normal form."""


def _nameless(expr: Expr) -> Expr:
    raise NamelessError("a repeated part of an expression is too long")


def is_predicate(expr: Expr) -> bool:
    return isinstance(expr, Call) and (expr.op in COMPARISONS or expr.op in LOGIC)


def _repeated(expr: Expr, name: Name) -> Expr:
    pending, size = [expr], 0
    while pending:
        if isinstance(part := pending.pop(), Call):
            size += len(part.args)
            pending += part.args
            if size > MAX_REPEATED:
                return compare("ne", name(expr), 0) if is_predicate(expr) else name(expr)
    return expr


def negation(expr: Expr) -> Expr:
    if not isinstance(expr, Call):
        return int(not expr)
    if expr.op == "iff":
        return Call("iff", (expr.args[0], negation(expr.args[1])))
    args = tuple(map(negation, expr.args)) if expr.op in CONNECTIVES else expr.args
    return Call(OPPOSITE[expr.op], args)


def connect(op: str, parts: Iterable[Expr]) -> Expr:
    """`and` or `or`, flattened."""
    absorbing = int(op == "or")
    flat: list[Expr] = []
    for part in parts:
        if isinstance(part, Call):
            flat.extend(part.args if part.op == op else (part,))
        elif part == absorbing:
            return absorbing
    return Call(op, tuple(flat)) if len(flat) > 1 else flat[0] if flat else 1 - absorbing


def conjuncts(expr: Expr) -> list[Expr]:
    """Parts that must all hold. A short disjunction is distributed over its one conjunction."""
    if not isinstance(expr, Call) or expr.op != "or":
        return [expr]
    inner = [arg for arg in expr.args if isinstance(arg, Call) and arg.op == "and"]
    if len(inner) != 1 or len(expr.args) > 3:
        return [expr]
    others = [arg for arg in expr.args if arg is not inner[0]]
    return [connect("or", [*others, part]) for part in inner[0].args]


def equivalence(a: Expr, b: Expr) -> Expr:
    if isinstance(a, int):
        a, b = b, a
    if isinstance(b, int):
        return a if b else negation(a)
    return Call("iff", (a, b))


def compare(op: str, a: Expr, b: Expr) -> Expr:
    if isinstance(a, int):
        if isinstance(b, int):
            return int(COMPARISONS[op](a, b))
        return compare(MIRRORED[op], b, a)
    if is_predicate(a):
        if isinstance(b, int):
            when_false, when_true = COMPARISONS[op](0, b), COMPARISONS[op](1, b)
            return int(when_true) if when_false == when_true else equivalence(a, int(when_true))
        if is_predicate(b) and op in ("eq", "ne"):
            return equivalence(a, b if op == "eq" else negation(b))
    return Call(op, (a, b))


def predicate(expr: Expr, resolve: Resolve, name: Name = _nameless) -> Expr:
    """The normal form of an expression read as true or false. `resolve` replaces the leaves."""
    guards: list[Expr] = []
    if not isinstance(expr, Call) or expr.op in ARITHMETIC or expr.op == "if":
        test = compare("ne", term(expr, resolve, guards, name), 0)
    elif expr.op in LOGIC:
        return _logic(expr.op, [predicate(arg, resolve, name) for arg in expr.args], name)
    else:
        test = _comparison(expr.op, [term(arg, resolve, guards, name) for arg in expr.args], name)
    return connect("and", [*guards, test]) if guards else test


def term(expr: Expr, resolve: Resolve, guards: list[Expr], name: Name = _nameless) -> Expr:
    """The normal form of an integer. It is defined where all that this adds to `guards` holds."""
    if isinstance(expr, int):
        guard(expr)
        return expr
    if not isinstance(expr, Call):
        return resolve(expr)
    if expr.op == "if":
        return _conditional(expr, resolve, guards, name)
    if expr.op not in ARITHMETIC:
        return predicate(expr, resolve, name)
    args = [term(arg, resolve, guards, name) for arg in expr.args]
    if expr.op in ("div", "mod"):
        args[1] = _repeated(args[1], name)
        guards.append(nonzero := compare("ne", args[1], 0))
        args[1] = apply("add", args[1], negation(nonzero))
    elif expr.op == "pow":
        base, exponent = args = [_repeated(arg, name) for arg in args]
        guards.append(connect("or", [compare("ne", base, 0), compare("ge", exponent, 0)]))
        if guards[-1] != 1:
            args[0] = Call("if", (guards[-1], base, 1)) if guards[-1] else 1
    elif expr.op == "sqr":
        args[0] = _repeated(args[0], name)
    return apply(expr.op, *args)


def apply(op: str, *args: Expr) -> Expr:
    """An arithmetic operator on normal terms, where it is defined."""
    constants = [arg for arg in args if isinstance(arg, int)]
    if len(constants) == len(args):
        if op == "pow" and abs(constants[0]) > 1 and abs(constants[1]) > 64:
            guard(LIMIT + constants[1] if constants[1] > 0 else 0)
            return 0
        value = ARITHMETIC[op](*constants)
        guard(value)
        return value
    if op == "neg":
        return Call("sub", (0, args[0]))
    if op == "sqr":
        return Call("mul", (args[0], args[0]))
    if op == "dist":
        return Call("abs", (Call("sub", args),))
    if op == "add" and 0 in constants:
        args = tuple(arg for arg in args if arg != 0)
    return args[0] if len(args) == 1 and op != "abs" else Call(op, args)


def _conditional(expr: Call, resolve: Resolve, guards: list[Expr], name: Name) -> Expr:
    test = predicate(expr.args[0], resolve, name)
    if isinstance(test, int):
        return term(expr.args[1 if test else 2], resolve, guards, name)
    inner: tuple[list[Expr], list[Expr]] = [], []
    branches = [term(expr.args[1 + at], resolve, inner[at], name) for at in (0, 1)]
    if any(inner):
        test = _repeated(test, name)
    for needed, untaken in zip(inner, (negation(test), test), strict=True):
        if needed:
            guards.append(connect("or", [untaken, connect("and", needed)]))
    return branches[not test] if isinstance(test, int) else Call("if", (test, *branches))


def _logic(op: str, parts: list[Expr], name: Name) -> Expr:
    if op == "not":
        return negation(parts[0])
    if op == "imp":
        return connect("or", [negation(parts[0]), parts[1]])
    if op == "iff":
        parts[1:-1] = [_repeated(part, name) for part in parts[1:-1]]
        return connect("and", [equivalence(a, b) for a, b in pairwise(parts)])
    if op != "xor":
        return connect(op, parts)
    if len(parts) == 1:
        return parts[0]
    half = len(parts) // 2
    return equivalence(_logic(op, parts[:half], name), negation(_logic(op, parts[half:], name)))


def _comparison(op: str, args: list[Expr], name: Name) -> Expr:
    if op in ("in", "notin"):
        subject, members = args[0], args[1:]
        if members and not isinstance(subject, int) and all(isinstance(m, int) for m in members):
            return Call(op, tuple(args))
        subject = _repeated(subject, name)
        found = connect("or", [compare("eq", subject, member) for member in members])
        return found if op == "in" else negation(found)
    if len(args) == 2:
        return compare(op, args[0], args[1])
    args = [_repeated(arg, name) for arg in args]
    pairs = combinations(args, 2) if op == "ne" else pairwise(args)
    return connect("and", [compare(op, a, b) for a, b in pairs])
