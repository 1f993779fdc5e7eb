"""Makes a user's module fit to compile. Every line keeps its number, so errors name the user's own.

Only typed code is fast, so a hook without annotations takes those of the method that it overrides.
"""

import ast
import builtins
import re
import tokenize
from collections.abc import Iterator
from io import StringIO
from itertools import accumulate
from pathlib import Path
from types import ModuleType

from solvers.configuration.compiling import Unit
from solvers.support.build import PACKAGE

Edit = tuple[int, int, str]  # what replaces the text between two offsets


def rewritten(text: str, module: ModuleType | None, path: Path, unit: Unit) -> str:
    """`module` is the same text, interpreted, which knows the bases of its classes."""
    source = _Source(text)
    edits = [*_moves(source, path, unit)]
    for node in source.tree.body:
        if isinstance(node, ast.ClassDef):
            found = getattr(module, node.name, None)
            bases = found.__mro__[1:] if isinstance(found, type) else ()
            for method in node.body:
                if isinstance(method, ast.FunctionDef):
                    edits += _annotations(source, method, bases)
    for start, end, new in sorted(edits, reverse=True):
        text = text[:start] + new + "\n" * text.count("\n", start, end) + text[end:]
    return "\n".join([text, *(f"import {name} as {_alias(name)}" for name in sorted(source.needs))])


class _Source:
    def __init__(self, text: str) -> None:
        self.text, self.tree = text, ast.parse(text)
        self.needs: set[str] = set()  # the modules that the new annotations name
        self._lines = text.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines)]

    def span(self, node: ast.stmt | ast.expr | ast.arg) -> tuple[int, int]:
        assert node.end_lineno and node.end_col_offset is not None
        start = self._offset(node.lineno, node.col_offset)
        return start, self._offset(node.end_lineno, node.end_col_offset)

    def colon(self, method: ast.FunctionDef) -> int:
        """The one that ends its signature."""
        depth = 0
        rest = StringIO(self.text[self._starts[method.lineno - 1] :])
        for token in tokenize.generate_tokens(rest.readline):
            depth += (token.string == "(") - (token.string == ")")
            if token.string == ":" and depth == 0:
                break
        return self._starts[method.lineno + token.start[0] - 2] + token.start[1]

    def qualified(self, annotation: ast.expr, module: str) -> str:
        """An annotation in that module, as this one can write it."""
        self.needs.add(module)
        return re.sub(
            r"(?<![.\w])[A-Za-z_]\w*",
            lambda name: name[0] if hasattr(builtins, name[0]) else f"{_alias(module)}.{name[0]}",
            ast.unparse(annotation),
        )

    def _offset(self, line: int, byte: int) -> int:
        return self._starts[line - 1] + len(self._lines[line - 1].encode()[:byte].decode())


def _alias(module: str) -> str:
    return f"_arena_{module.replace('.', '_')}"


def _moves(source: _Source, path: Path, unit: Unit) -> Iterator[Edit]:
    """The modules beside it move into the unit's package, and the files beside it stay."""
    local = {Path(name).parts[0].removesuffix(".py") for name in unit.modules.texts}

    def moved(alias: ast.alias) -> str:
        top = alias.name.partition(".")[0]
        if top not in local:
            return f"import {ast.unparse(alias)}"
        inside = f"import {unit.package}.{ast.unparse(alias)}"
        return inside if alias.asname else f"{inside}; from {unit.package} import {top}"

    for node in ast.walk(source.tree):
        match node:
            case ast.Import(names) if any(one.name.partition(".")[0] in local for one in names):
                yield *source.span(node), "; ".join(map(moved, names))
            case ast.ImportFrom(str(module), _, 0) if module.partition(".")[0] in local:
                at = source.text.index(module.partition(".")[0], source.span(node)[0] + len("from"))
                yield at, at, f"{unit.package}."
            case ast.Name("__file__", ast.Load()):
                yield *source.span(node), repr(str(path))


def _annotations(
    source: _Source, method: ast.FunctionDef, bases: tuple[type, ...]
) -> Iterator[Edit]:
    module, model = _overridden(method.name, bases)
    constructs = method.name == "__init__"
    if model is None and not constructs:
        return
    signature = method.args
    given = [*signature.posonlyargs, *signature.args]
    defaults = dict(zip(reversed(given), reversed(signature.defaults), strict=False))
    defaults |= {
        one: value
        for one, value in zip(signature.kwonlyargs, signature.kw_defaults, strict=True)
        if value
    }
    models = model.args.args if model else []
    supplied = len(models) - len(model.args.defaults) if model and constructs else len(models)
    inherited = dict(zip(given, models[:supplied], strict=False))
    types = {one: _type_of(value) for one, value in defaults.items()}
    for one in (*given[1:], *signature.kwonlyargs):
        like = inherited.get(one) or next((m for m in models if m.arg == one.arg), None)
        if like and like.annotation and (one in inherited or not types.get(one)):
            types[one] = source.qualified(like.annotation, module)
    for rest in filter(None, [signature.vararg, signature.kwarg]):
        types[rest] = source.qualified(ast.Name("Any"), "typing")
    for one, kind in types.items():
        if kind and one.annotation is None:
            end = source.span(one)[1]
            yield end, end, f": {kind!r}"
    if model and not constructs:
        pairs = [(one.annotation, like.annotation) for one, like in inherited.items()]
        for mine, ours in [*pairs, (method.returns, model.returns)]:
            if mine and ours and _is_plain_form(mine, ours):
                yield *source.span(mine), repr(source.qualified(ours, module))
    if method.returns is None:
        kind = source.qualified(model.returns, module) if model and model.returns else "None"
        yield source.colon(method), source.colon(method), f" -> {kind!r}"


def _is_plain_form(mine: ast.expr, ours: ast.expr) -> bool:
    """Users write `int` for the engine's `i64`, which mypyc takes for another type."""
    words = ast.unparse(ours)
    return "i64" in words and ast.unparse(mine).strip("'") == words.replace("i64", "int")


def _type_of(default: ast.expr) -> str:
    try:
        value = ast.literal_eval(default)
    except (ValueError, TypeError):
        return ""
    return type(value).__name__ if isinstance(value, bool | int | float | str) else ""


def _overridden(name: str, bases: tuple[type, ...]) -> tuple[str, ast.FunctionDef | None]:
    """The nearest built-in method of this name, with its module. It is read from the source,
    since compiled code keeps no annotations."""
    for base in bases:
        if base.__module__.startswith("solvers."):
            path = PACKAGE.parent / f"{base.__module__.replace('.', '/')}.py"
            for node in ast.parse(path.read_bytes()).body:
                if isinstance(node, ast.ClassDef) and node.name == base.__name__:
                    for method in node.body:
                        if isinstance(method, ast.FunctionDef) and method.name == name:
                            return base.__module__, method
    return "", None
