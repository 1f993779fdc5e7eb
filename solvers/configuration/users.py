"""Users' classes, loaded from the text of their file, as they are or compiled."""

import ast
import hashlib
import importlib.util
import inspect
import subprocess
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any, NamedTuple

from solvers.configuration.local_modules import LocalModules
from solvers.configuration.registry import Kind
from solvers.errors import InputError, unknown
from solvers.support.build import fingerprint
from solvers.support.cache import cache_folder

REQUIRED = inspect.Parameter.empty
# The engine is compiled apart, so its types would gain nothing, and mypyc cannot unbox its vecs.
_UNTYPED_IMPORTS = ("--follow-imports=skip", "--ignore-missing-imports")


class _Base(NamedTuple):
    target: str
    kind: Kind
    given: int  # the arguments of its constructor that the solver supplies
    place: str  # where a user names such a class


_BASES = (
    _Base("solvers.heuristics.base:VariableOrder", "heuristic", 1, "{}+min"),
    _Base("solvers.heuristics.base:ValueOrder", "value order", 1, "dom+{}"),
    _Base("solvers.policies:Policy", "policy", 2, "{}(chs,cacd)"),
    _Base("solvers.neighbourhoods.base:Neighbourhood", "neighbourhood", 2, "--set around={}"),
    _Base("solvers.native.restarts:Series", "restart series", 2, "--set restarts={}"),
    _Base("solvers.native.restarts:Reward", "reward", 2, "--set reward={}"),
)


def user_class(
    file: str, source: str, modules: LocalModules, name: str, compiled: bool = False
) -> type:
    modules.install()
    module = _module(file, source, modules, compiled)
    found = getattr(module, name, None)
    if not isinstance(found, type):
        own = [key for key, value in vars(module).items() if isinstance(value, type)]
        raise InputError(f"{file}: {unknown('class', name, own) if own else 'it has no class'}")
    return found


def inspect_class(file: str, found: type) -> tuple[Kind, dict[str, Any]]:
    """What it is, and its parameters with their defaults."""
    lineage = [f"{one.__module__}:{one.__name__}" for one in found.__mro__]
    base = next((one for one in _BASES if one.target in lineage), None)
    if base is None:
        names = ", ".join(one.target.partition(":")[2] for one in _BASES)
        raise InputError(f"{file}: {found.__name__} must derive from one of {names}")
    constructor = inspect.getattr_static(found, "__init__")
    if not inspect.isfunction(constructor):
        return base.kind, {}
    own = list(inspect.signature(constructor).parameters.values())[1 + base.given :]
    variadic = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
    return base.kind, {one.name: one.default for one in own if one.kind not in variadic}


def place(kind: Kind) -> str:
    return next(one.place for one in _BASES if one.kind == kind)


@contextmanager
def blaming(sources: Mapping[str, str]) -> Iterator[None]:
    """Turns an error in a user's class, or in what it returned, into a message with the place."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        files = {name: file for file, text in sources.items() for name in _aliases(file, text)}
        places = [
            f"{files.get(name, name)}, line {line}"
            for frame, line in traceback.walk_tb(error.__traceback__)
            for name in [frame.f_code.co_filename]
            if name in files or isinstance(frame.f_globals.get("__loader__"), LocalModules)
        ]
        misuse = TypeError | ValueError | AttributeError | NotImplementedError | SyntaxError
        if not places and not (sources and isinstance(error, misuse)):
            raise
        place = places[-1] if places else ", ".join(sources)
        raise InputError(f"{place}: {type(error).__name__}: {error}") from error


def _name(source: str) -> str:
    return f"arena_user_{hashlib.sha256(source.encode()).hexdigest()[:16]}"


def _aliases(file: str, source: str) -> tuple[str, str]:
    return file, f"{_name(source)}.py"


@cache
def _module(file: str, source: str, modules: LocalModules, compiled: bool) -> ModuleType:
    name = _name(source)
    with blaming({file: source}):
        if compiled:
            spec = importlib.util.spec_from_file_location(name, _extension(file, source))
            assert spec is not None and spec.loader is not None
            module = sys.modules[name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
        else:
            module = sys.modules[name] = ModuleType(name)
            module.__file__ = str(modules.folder / Path(file).name)
            exec(compile(source, file, "exec"), vars(module))
    return module


def _extension(file: str, source: str) -> Path:
    folder = cache_folder("classes") / fingerprint()
    name = _name(source)
    target = folder / f"{name}{EXTENSION_SUFFIXES[0]}"
    if target.exists():
        return target
    for package in ("mypyc", "setuptools"):
        if importlib.util.find_spec(package) is None:
            advice = "install it with: pip install 'csp-arena[compile]'"
            raise InputError(f"compile=true needs {package}; {advice}")
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder) as scratch:
        Path(scratch, f"{name}.py").write_text(_with_plain_classes(source), encoding="utf-8")
        run = subprocess.run(
            [sys.executable, "-m", "mypyc", *_UNTYPED_IMPORTS, f"{name}.py"],
            cwd=scratch,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            check=False,
        )
        if run.returncode != 0:
            said = (run.stdout + run.stderr).replace(f"{name}.py", file).strip().splitlines()
            raise InputError("\n".join([f"{file}: mypyc cannot compile it:", *said[-15:]]))
        Path(scratch, target.name).replace(target)
    return target


def _with_plain_classes(source: str) -> str:
    """A native class cannot derive from one that was compiled apart, so those that have a base
    stay Python classes with compiled methods."""
    lines = source.split("\n")
    body = ast.parse(source).body
    derived = [node for node in body if isinstance(node, ast.ClassDef) and node.bases]
    for node in reversed(derived):
        lines.insert(node.lineno - 1, "@mypy_extensions.mypyc_attr(native_class=False)")
    if derived:
        first = (derived[0].decorator_list or derived)[0].lineno
        lines.insert(first - 1, "import mypy_extensions")
    return "\n".join(lines)
