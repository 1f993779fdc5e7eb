"""A native solver's definition: orders, policies, a profile and options."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from importlib import import_module
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any

from solvers.configuration.effects import Setting, idle_policies, why_idle
from solvers.configuration.local import resolve_local
from solvers.configuration.options import OPTIONS, PROFILES, Options, describe, resolve_options
from solvers.configuration.parts import Part, Resolver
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
    named: tuple[str, ...] = ()  # the options that were given for this very configuration
    overridden: tuple[str, ...] = ()  # the options that its text leaves nothing to set
    classes: Mapping[str, Part] = field(default_factory=dict)  # those that options name

    def parts(self) -> Iterator[Part]:
        for top in (self.root, *self.classes.values()):
            yield from top.walk()

    @property
    def interpreted(self) -> bool:
        """Whether a user's order is. What acts once a round is interpreted when built in, too."""
        return not self.options.compile and any(part.is_users_order for part in self.parts())

    @property
    def models(self) -> list["Trained"]:
        return [part.trained for part in self.root.walk() if part.trained]

    @property
    def is_local(self) -> bool:
        return self.root.kind in ("selector", "move")

    @property
    def learns(self) -> bool:
        """Whether any round may learn clauses."""
        return any(self.root.learns(self.options.clauses))

    def definition(self) -> dict[str, Any]:
        """All that decides its search, as JSON. `trained_on` has the hashes of the instances that
        its models were trained on, if there are any."""
        seen = sorted({instance for model in self.models for instance in model.instances})
        texts = [(key, getattr(self.options, key)) for key in ("default", "value", *self.classes)]
        classes = {key: part.definition(self.sources) for key, part in self.classes.items()}
        occasional = {"trained_on": seen, "classes": classes}
        return {key: value for key, value in occasional.items() if value} | {
            "config": parse(self.text).spelling(),
            "profile": self.profile,
            "options": asdict(self.options) | {key: parse(text).spelling() for key, text in texts},
            "search": self.root.definition(self.sources),
        }

    def idle(self, options: Iterable[str], counting: bool = False) -> dict[str, str]:
        """Those of these options that can have no effect, each with the cause."""
        setting = Setting(self.root, self.options, counting)
        causes = {
            key: "the configuration's text settles that" * (key in self.overridden)
            or why_idle(key, setting)
            for key in options
        }
        return {key: cause for key, cause in causes.items() if cause}

    def require_effects(self, counting: bool = False) -> None:
        """Refuses what the user named in vain. `counting` is a search for all solutions."""
        for text, cause in idle_policies(Setting(self.root, self.options, counting)):
            raise InputError(f"the policy {text} can have no effect: {cause}")
        for key, cause in self.idle(self.named, counting).items():
            raise InputError(f"the option {key} can have no effect on {self.text}: {cause}")

    def load(self, part: Part) -> Any:
        """A file is compiled for its orders, and then as a whole: its classes may share data."""
        compiled = self.options.compile and any(
            one.is_users_order and one.file == part.file for one in self.parts()
        )
        return part.load(self.sources, compiled)

    def class_for(self, option: str) -> Callable[..., Any] | None:
        """The user's class that this option names, with its parameters."""
        part = self.classes.get(option)
        return partial(self.load(part), **part.parameters) if part else None

    def prepare(self) -> None:
        """Loads the users' classes, compiling them if that is asked for and not yet done on this
        machine. Call it before any clock starts."""
        for part in self.parts():
            if part.file:
                self.load(part)
            elif part.trained:
                import_module("solvers.native.selection")


def configure(
    text: str = "default",
    profile: str = "tuned",
    options: Mapping[str, Any] | None = None,
    base: Path = Path(),
    models: Mapping[str, "Trained"] | None = None,
    inherited: Mapping[str, Any] | None = None,
) -> Configuration:
    """Users' files are found from `base`, and `models` stand for trained files of those names.
    An option may also name a parameter of an order or policy. `inherited` options were set for
    several configurations, so they may have no effect on this one. Raises InputError."""
    given = {**(inherited or {}), **(options or {})}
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
            if _lacks_value(replace(root, value=None)):
                resolver.used.add("value")
            root = replace(
                root if "value" in given else resolver.with_own_values(root), value=value
            )
    classes = resolver.option_classes()
    for key in spare:
        if key not in resolver.parameter_names:
            raise InputError(unknown("option", key, [*OPTIONS, *resolver.parameter_names]))
    overridden = {*spare, "default", "value"} - resolver.used
    configuration = Configuration(
        text.strip(),
        profile,
        resolved,
        root,
        resolver.sources,
        (*(options or {}),),
        (*sorted(overridden),),
        classes,
    )
    configuration.prepare()
    for part in configuration.parts():
        if part.kind == "policy" and not (part.file or part.trained):  # it checks its parameters
            configuration.load(part)(len(part.arms), Random(0), **part.parameters)
    configuration.require_effects()
    return configuration


def _lacks_value(part: Part) -> bool:
    return part.value is None and (not part.arms or any(map(_lacks_value, part.arms)))


def configure_trained(
    trained: "Trained", options: Mapping[str, Any] | None = None, text: str = "trained.json"
) -> Configuration:
    """A model that is in no file, under the profile and options that it was trained with. `text`
    names it, and the classes among its choices, as in `trained.json(mine.py:Mine)`."""
    models = {parse(text).name: trained}
    return configure(text, trained.profile, options, models=models, inherited=trained.options)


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
        "neighbourhoods, as in --set around=ucb1(rand,graph)": lines(REGISTRY["neighbourhood"]),
        "policies": lines(REGISTRY["policy"]),
        "selectors, as in local(hmm)": lines(REGISTRY["selector"]),
        "moves, as in local(tabu) or local(hmm(first,mutate))": lines(REGISTRY["move"]),
        "profiles": lines(PROFILES),
        "options": {name: describe(name) for name in OPTIONS},
    }
