"""A native solver's definition: orders, policies, a profile and options."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from importlib import import_module
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any

from solvers.configuration.local import resolve_local
from solvers.configuration.options import OPTIONS, PROFILES, Options, describe, resolve_options
from solvers.configuration.parts import Part, Resolver, digests
from solvers.configuration.registry import REGISTRY
from solvers.configuration.syntax import literal, parse
from solvers.errors import InputError, unknown

if TYPE_CHECKING:
    from solvers.trained import Trained

__all__ = ["Configuration", "catalogue", "configure", "configure_trained", "parse_settings"]


@dataclass(frozen=True)
class Configuration:
    """Holds users' files and trained models, so it runs on a machine that lacks them."""

    text: str
    profile: str
    options: Options
    root: Part
    sources: Mapping[str, str]

    @property
    def interpreted(self) -> bool:
        return bool(self.sources) and not self.options.compile

    @property
    def models(self) -> list["Trained"]:
        return [part.trained for part in self.root.walk() if part.trained]

    @property
    def is_local(self) -> bool:
        return self.root.kind in ("selector", "move")

    def definition(self) -> dict[str, Any]:
        """All that decides its search, as JSON. `trained_on` has the hashes of the instances that
        its models were trained on, if there are any."""
        seen = sorted({instance for model in self.models for instance in model.instances})
        return ({"trained_on": seen} if seen else {}) | {
            "config": self.text,
            "profile": self.profile,
            "options": asdict(self.options),
            "search": self.root.definition(),
            "files": digests(self.sources),
        }

    def load(self, part: Part) -> Any:
        return part.load(self.sources, self.options.compile)

    def prepare(self) -> None:
        """Loads the users' classes, compiling them if that is asked for and not yet done on this
        machine. Call it before any clock starts."""
        for part in self.root.walk():
            if part.file:
                self.load(part)
            elif part.trained:
                import_module("solvers.selection")


def configure(
    text: str = "default",
    profile: str = "tuned",
    options: Mapping[str, Any] | None = None,
    base: Path = Path(),
    models: Mapping[str, "Trained"] | None = None,
) -> Configuration:
    """Users' files are found from `base`, and `models` stand for trained files of those names.
    An option may also name a parameter of an order or policy. Raises InputError."""
    given = options or {}
    resolved = resolve_options(profile, {key: given[key] for key in given if key in OPTIONS})
    spare = {key: given[key] for key in given if key not in OPTIONS}
    resolver = Resolver(resolved, spare, base, models or {})
    term = parse(text)
    if term.name == "local":
        root = resolve_local(term, resolver)
    else:
        root = resolver.resolve(term, "heuristic")
        value = resolver.resolve(parse(resolved.value), "value order")
        if root.value is None or ("value" in given and term.value is None):
            root = replace(root, value=value)
    for key in spare:
        if key not in resolver.parameter_names:
            raise InputError(unknown("option", key, [*OPTIONS, *resolver.parameter_names]))
    configuration = Configuration(text.strip(), profile, resolved, root, resolver.sources)
    configuration.prepare()
    for part in root.walk():
        if part.kind == "policy" and not (part.file or part.trained):  # it checks its parameters
            configuration.load(part)(len(part.arms), Random(0), **part.parameters)
    return configuration


def configure_trained(
    trained: "Trained", options: Mapping[str, Any] | None = None, name: str = "trained.json"
) -> Configuration:
    """A model that is in no file, under the profile and options that it was trained with."""
    settings = {**trained.options, **(options or {})}
    return configure(name, trained.profile, settings, models={name: trained})


def parse_settings(settings: list[str]) -> dict[str, Any]:
    """Options from words such as `cutoff=50`."""
    options = {}
    for setting in settings:
        key, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"{setting!r}: set an option as KEY=VALUE")
        options[key.strip()] = literal(value)
    return options


def catalogue() -> dict[str, dict[str, str]]:
    """For each heading, the names under it, each with one line about it."""

    def lines(entries: Mapping[str, Any]) -> dict[str, str]:
        return {name: entry.about for name, entry in entries.items()}

    return {
        "heuristics": lines(REGISTRY["heuristic"]),
        "value orders": lines(REGISTRY["value order"]),
        "policies": lines(REGISTRY["policy"]),
        "selectors, as in local(hmm)": lines(REGISTRY["selector"]),
        "moves, as in local(tabu) or local(hmm(first,mutate))": lines(REGISTRY["move"]),
        "profiles": lines(PROFILES),
        "options": {name: describe(name) for name in OPTIONS},
    }
