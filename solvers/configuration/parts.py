"""Gives meaning to the names in a configuration."""

import ast
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from solvers.configuration.options import CLASS_OPTIONS, PROFILES, Options, names_file
from solvers.configuration.registry import REGISTRY, Entry, Kind
from solvers.configuration.syntax import Term, parse, without_folder
from solvers.errors import InputError, unknown

if TYPE_CHECKING:
    from solvers.configuration.local_modules import LocalModules
    from solvers.trained import Trained


def _digest(text: str) -> str:
    """Of the code, whatever its comments, docstrings and layout. `ast.dump` would differ between
    versions of Python, which add empty fields and cut an f-string's text in different places."""
    try:
        waiting: list[Any] = [ast.parse(text)]
    except (SyntaxError, ValueError, RecursionError):  # a module that may never be imported
        return sha256(text.encode()).hexdigest()
    reads_docstrings = any(getattr(node, "attr", "") == "__doc__" for node in ast.walk(waiting[0]))

    def is_idle(node: object) -> bool:
        match node:
            case ast.Expr(ast.Constant(str())):
                return not reads_docstrings
        return isinstance(node, ast.Pass)

    words = []
    for node in waiting:
        match node:
            case ast.Constant(value):
                words.append(hex(value) if type(value) is int else ascii(value))
            case ast.JoinedStr(parts):
                fields = [part for part in parts if not isinstance(part, ast.Constant)]
                texts = (str(p.value) if isinstance(p, ast.Constant) else "\0" for p in parts)
                words.append(f"f{''.join(texts)!a} {len(fields)}")
                waiting += fields
            case ast.AST():
                words.append(type(node).__name__)
                for field, value in sorted(ast.iter_fields(node)):
                    values = value if isinstance(value, list) else [value] * (value is not None)
                    values = [one for one in values if not is_idle(one)]
                    words += [f"{field} {len(values)}"] * bool(values)
                    waiting += values
            case _:
                words.append(ascii(node))
    return sha256("\n".join(words).encode()).hexdigest()


@dataclass(frozen=True)
class Part:
    """An order, or a policy over `arms`. `value` serves the variable orders that have none.

    The arms of a `trained` model are its choices. It is a heuristic if it chooses at every node.
    """

    kind: Kind
    name: str  # in the registry, or of a class in `file`
    text: str
    parameters: Mapping[str, Any]
    file: str | None = None
    arms: tuple["Part", ...] = ()
    value: "Part | None" = None
    trained: "Trained | None" = None
    modules: "LocalModules | None" = None  # the modules that `file` imports from its folder
    named: bool = True  # by the user, and not by a profile
    clauses: bool | None = None  # whether its rounds learn; None leaves that to what is around it
    parent: Entry | None = None  # the built-in that a user's class derives from

    @property
    def is_users_order(self) -> bool:
        return bool(self.file) and self.kind in ("heuristic", "value order")

    def walk(self) -> Iterator["Part"]:
        yield self
        for part in (*self.arms, *([self.value] if self.value else [])):
            yield from part.walk()

    def learns(self, inherited: bool) -> Iterator[bool]:
        """For each order that can lead a round, whether that round learns clauses."""
        own = inherited if self.clauses is None else self.clauses
        if self.kind != "policy":
            yield own
        for arm in self.arms if self.kind == "policy" else ():
            yield from arm.learns(own)

    def definition(self, sources: Mapping[str, str]) -> dict[str, Any]:
        found = {
            "name": without_folder(f"{self.file}:{self.name}" if self.file else self.name),
            "source": self.file and _digest(sources[self.file]),
            "parameters": json.loads(json.dumps(self.parameters, default=repr)),
            "arms": [arm.definition(sources) for arm in self.arms],
            "value": self.value and self.value.definition(sources),
            "clauses": self.clauses is not None and str(self.clauses).lower(),
            "model": self.trained and self.trained.digest,
            "modules": self.modules and {m: _digest(t) for m, t in self.modules.texts.items()},
        }
        return {key: value for key, value in found.items() if value}

    def load(self, sources: Mapping[str, str], compiled: bool) -> Any:
        """Its class."""
        if self.file and self.modules:
            from solvers.configuration.users import user_class

            return user_class(self.file, sources[self.file], self.modules, self.name, compiled)
        module, name = REGISTRY[self.kind][self.name].target.split(":")
        return getattr(import_module(module), name)


def _granted(term: Term, trained: "Trained") -> dict[str, str]:
    """A trained file may be anyone's, so the user names each of its classes, and so its place."""
    terms = list(map(parse, trained.choices))
    for one in terms:
        terms += [*one.arms, *filter(None, [one.value])]
    needed = {without_folder(one.name) for one in terms if ":" in one.name}
    if {arm.spelling() for arm in term.arms} == needed:
        return {arm.spelling(): arm.name for arm in term.arms}
    if not needed:
        raise InputError("its choices are built in, so it takes no arguments")
    raise InputError(
        "its choices include classes, which run only if you name them, each with the path of its "
        f"file and nothing else: {term.name}({','.join(sorted(needed))})"
    )


class Resolver:
    """`spare` are the options that are not the search's: they set parameters of the same name."""

    def __init__(
        self,
        options: Options,
        spare: Mapping[str, Any],
        base: Path,
        models: Mapping[str, "Trained"],
    ) -> None:
        self.options, self.spare, self.base = options, spare, base
        self.models = dict(models)
        self.sources: dict[str, str] = {}
        self._files: dict[Path, str] = {}  # each as it was first written
        self.parameter_names: set[str] = set()
        self.used: set[str] = set()  # the spare options, and `default`, that took effect
        self._in_default = False
        self._granted: dict[str, str] | None = None  # within a trained file: the user's classes

    def resolve(self, term: Term, role: Kind) -> Part:
        """Any heuristic, or policy over heuristics, takes the parameter `clauses`."""
        if role != "heuristic" or "clauses" not in term.parameters:
            return self._resolve(term, role)
        others = dict(term.parameters)
        if not isinstance(clauses := others.pop("clauses"), bool):
            raise InputError(f"{term.name}: clauses is true or false, not {clauses!r}")
        part = self._resolve(replace(term, parameters=others), role)
        if part.clauses and not clauses:
            raise InputError(f"{term.name} needs the clauses that it learns")
        return replace(part, clauses=clauses)

    def _resolve(self, term: Term, role: Kind) -> Part:
        is_trained = term.name in self.models or term.name.lower().endswith(".json")
        if self._granted is not None and (is_trained or ":" in term.name):
            if is_trained or without_folder(term.name) not in self._granted:
                raise InputError(f"a choice cannot name {term.name}")
            term = replace(term, name=self._granted[without_folder(term.name)])
        if term.name == "default" and role == "heuristic":
            part = self._default(term)
        elif is_trained:
            part = self._trained(term, role)
        else:
            part = self._user(term, role) if ":" in term.name else self._built_in(term, role)
            if (part.kind == "policy") != bool(term.arms):
                need = "takes no arms" if term.arms else f"needs arms, as in {term.name}(chs,cacd)"
                raise InputError(f"the {part.kind} {term.name} {need}")
            part = replace(part, arms=tuple(self.resolve(arm, role) for arm in term.arms))
        if term.value is None:
            return part
        if role != "heuristic":
            raise InputError(f"{term.text!r}: a {role} cannot have a value order")
        return replace(part, value=self.resolve(term.value, "value order"))

    def option_classes(self) -> dict[str, Part]:
        """The neighbourhoods, and the user's classes that other options name."""
        found = {}
        if self.options.neighbourhood:
            found["around"] = self.resolve(parse(self.options.around), "neighbourhood")
        for option, kind in CLASS_OPTIONS.items():
            if names_file(text := getattr(self.options, option)):
                term = parse(text)
                if term.arms or term.value or ":" not in term.name:
                    raise InputError(f"the option {option} takes one class, as in mine.py:Mine")
                found[option] = self._user(term, kind)
        return found

    def with_own_values(self, part: Part) -> Part:
        """Gives each heuristic the value order that suits it, unless the text names one."""
        if part.value:
            return part
        entry = part.parent if part.file else REGISTRY[part.kind].get(part.name)
        value = self.resolve(parse(entry.value), "value order") if entry and entry.value else None
        value = value and replace(value, named=False)
        return replace(part, arms=tuple(map(self.with_own_values, part.arms)), value=value)

    def _default(self, term: Term) -> Part:
        if self._in_default or term.arms or term.parameters:
            raise InputError("`default` takes no arguments, and cannot stand for itself")
        self._in_default = True
        part = self.resolve(parse(self.options.default), "heuristic")
        self._in_default = False
        self.used.add("default")
        profiles = any(self.options.default == one.options.default for one in PROFILES.values())
        value = part.value and replace(part.value, named=not profiles)
        return replace(part, text=term.text, value=value, named=not profiles)

    def _trained(self, term: Term, role: Kind) -> Part:
        from solvers.trained import PerInstance, load

        if role != "heuristic" or term.parameters:
            raise InputError(f"{term.name} stands where a heuristic would, with no parameters")
        if term.name not in self.models:
            self.models[term.name] = load(self.base / term.name)
        trained = self.models[term.name]
        if trained.scenario:
            cause = f"it chooses among the algorithms of the ASlib scenario {trained.scenario}"
            raise InputError(f"{term.name}: {cause}, which arena cannot run")
        try:
            self._granted = _granted(term, trained)
            arms = tuple(self.resolve(parse(choice), role) for choice in trained.choices)
        except InputError as error:
            raise InputError(f"{term.name}: {error}") from error
        self._granted = None
        kind: Kind = "policy" if isinstance(trained.model, PerInstance) else "heuristic"
        if kind == "heuristic" and any(part.arms for arm in arms for part in arm.walk()):
            raise InputError(f"{term.name}: a choice at a node cannot be a policy")
        clauses = (kind == "heuristic" and any(arm.clauses for arm in arms)) or None
        return Part(kind, term.name, term.text, {}, arms=arms, trained=trained, clauses=clauses)

    def _built_in(self, term: Term, role: Kind) -> Part:
        kind: Kind = role if term.name in REGISTRY[role] else "policy"
        if term.name not in REGISTRY[kind]:
            if term.name == "local" or term.name in REGISTRY["move"]:
                raise InputError("local search stands alone, as in local(hmm) or local(tabu)")
            if term.name.endswith(".py"):
                raise InputError(f"name a class in the file, as in {term.name}:MyOrder")
            kind = "policy" if term.arms else role
            known = [*REGISTRY[kind], *(["default"] if kind == "heuristic" else [])]
            raise InputError(unknown(kind, term.name, known))
        entry = REGISTRY[kind][term.name]
        parameters = self.parameters(term, entry.parameters)
        entry.check(term.name, parameters)
        return Part(kind, term.name, term.text, parameters, clauses=entry.needs_clauses or None)

    def _user(self, term: Term, role: Kind) -> Part:
        from solvers.configuration import users
        from solvers.configuration.local_modules import LocalModules, read_source

        file, name = (side.strip() for side in term.name.rsplit(":", 1))
        file = self._files.setdefault((self.base / file).resolve(), file)
        if file not in self.sources:
            self.sources[file] = read_source(self.base / file)
        modules = LocalModules.of(self.base / file)
        found = users.user_class(file, self.sources[file], modules, name)
        kind, defaults, parent, inherits_parameters, whole = users.inspect_class(file, found)
        if kind != role and (kind != "policy" or role in CLASS_OPTIONS.values()):
            place = users.place(kind).format(term.name)
            raise InputError(f"{term.name} is a {kind}: use it as in {place}")
        parameters = self.parameters(term, defaults)
        for key, value in parameters.items():
            if value is users.REQUIRED:
                raise InputError(f"{term.name} needs a parameter: {term.name}({key}=...)")
        # The defaults are part of the file, and need not survive pickling.
        given = {key: parameters[key] for key in defaults if key in {*term.parameters, *self.spare}}
        if parent and inherits_parameters:
            parent.check(term.name, given)
        if self.options.compile and kind in ("heuristic", "value order"):
            for key in (key for key in whole if isinstance(given.get(key), float)):
                raise InputError(
                    f"{term.name}: compiled, {key} takes a whole number, not {given[key]}; "
                    f"for a real one, write `{key}: float` in the constructor"
                )
        clauses = (parent and parent.needs_clauses) or None
        return Part(
            kind, name, term.text, given, file, modules=modules, clauses=clauses, parent=parent
        )

    def parameters(self, term: Term, defaults: Mapping[str, Any]) -> dict[str, Any]:
        self.parameter_names.update(defaults)
        self.used.update(defaults.keys() - term.parameters.keys())
        for key in term.parameters:
            if key not in defaults:
                cause = unknown("parameter", key, defaults) if defaults else "it has no parameters"
                raise InputError(f"{term.name}: {cause}")
        return {
            key: term.parameters.get(key, self.spare.get(key, default))
            for key, default in defaults.items()
        }
