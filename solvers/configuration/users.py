"""Users' classes, loaded from the text of their file, as they are or compiled."""

import hashlib
import inspect
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from solvers.configuration.compiling import MAIN, PREFIX, Unit, compiled_module
from solvers.configuration.local_modules import LocalModules
from solvers.configuration.registry import REGISTRY, Entry, Kind
from solvers.errors import InputError, unknown
from solvers.support.build import is_compiled

REQUIRED = inspect.Parameter.empty
_compiled_from: dict[str, str] = {}  # the file of each compiled package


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


class Inspected(NamedTuple):
    kind: Kind
    defaults: Mapping[str, Any]  # of its parameters
    parent: Entry | None  # the nearest built-in that it derives from
    inherits_parameters: bool = False
    whole: tuple[str, ...] = ()  # the parameters that compiling makes integers


def user_class(
    file: str, source: str, modules: LocalModules, name: str, compiled: bool = False
) -> type:
    modules.install()
    compiled = compiled and is_compiled()  # under a debugger, all is interpreted
    module = user_module(Unit(file, source, modules), compiled)
    found = getattr(module, name, None)
    if not isinstance(found, type):
        own = [key for key, value in vars(module).items() if isinstance(value, type)]
        raise InputError(f"{file}: {unknown('class', name, own) if own else 'it has no class'}")
    if compiled and any(one.__module__ == "solvers.heuristics.base" for one in found.__mro__):
        for one in found.__mro__[:-1]:
            if "__mypyc_attrs__" not in vars(one):
                raise InputError(
                    f"{file}: {name} cannot be compiled, since no plain `class` statement in this "
                    f"file, or in a module beside it, defines {one.__name__}"
                )
    return found


def inspect_class(file: str, found: type) -> Inspected:
    lineage = {f"{one.__module__}:{one.__name__}": one for one in found.__mro__}
    base = next((one for one in _BASES if one.target in lineage), None)
    if base is None:
        names = ", ".join(one.target.partition(":")[2] for one in _BASES)
        raise InputError(f"{file}: {found.__name__} must derive from one of {names}")
    entries = {entry.target: entry for entry in REGISTRY.get(base.kind, {}).values()}
    parent = next((entries[target] for target in lineage if target in entries), None)
    owner = next(one for one in found.__mro__ if "__init__" in vars(one))
    if parent and owner.__module__.startswith("solvers."):
        return Inspected(base.kind, parent.parameters, parent, True)
    if not inspect.isfunction(constructor := vars(owner)["__init__"]):
        return Inspected(base.kind, {}, parent)
    own = list(inspect.signature(constructor).parameters.values())[1 + base.given :]
    variadic = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
    defaults = {one.name: one.default for one in own if one.kind not in variadic}
    whole = (
        one.name
        for one in own
        if one.annotation in (int, "int")
        or (one.annotation is REQUIRED and type(one.default) is int)
    )
    return Inspected(base.kind, defaults, parent, whole=tuple(whole))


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
        places = []
        for frame, line in traceback.walk_tb(error.__traceback__):
            name, module = frame.f_code.co_filename, frame.f_globals
            if name.startswith(PREFIX):
                package, _, name = name.partition("/")
                places.append(f"{shown_name(name, _compiled_from[package])}, line {line}")
            elif name in sources or isinstance(module.get("__loader__"), LocalModules):
                places.append(f"{name}, line {line}")
        misuse = TypeError | ValueError | AttributeError | NotImplementedError | SyntaxError
        if not places and not (sources and isinstance(error, misuse)):
            raise
        place = places[-1] if places else ", ".join(sources)
        raise InputError(f"{place}: {type(error).__name__}: {error}") from error


def shown_name(compiled_as: str, file: str) -> str:
    """The user's name for a module of the unit of this file."""
    return file if compiled_as == f"{MAIN}.py" else str(Path(file).parent / compiled_as)


@cache
def user_module(unit: Unit, compiled: bool) -> ModuleType:
    with blaming({unit.file: unit.source}):
        if compiled:
            _compiled_from[unit.package] = unit.file
            return compiled_module(unit)
        name = f"arena_user_{hashlib.sha256(unit.source.encode()).hexdigest()[:16]}"
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(unit.path)
        exec(compile(unit.source, unit.file, "exec"), vars(module))
    return module
