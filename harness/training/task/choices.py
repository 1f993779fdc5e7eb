"""What a hyper-heuristic chooses among: configurations that share one search."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from harness.report.follow_up import learning
from harness.store.records import EntrantFacts
from solvers.configuration import Configuration, configure
from solvers.configuration.options import resolve_options
from solvers.configuration.syntax import without_folder
from solvers.errors import InputError
from solvers.trained import AnyModel, Trained, is_built_in

_CLASS = re.compile(r"[^(),+=]+\.py:\w+")  # in a configuration's spelling


@dataclass(frozen=True)
class Choices:
    """Their names have a user's class with no folder, as a trained file does."""

    names: Sequence[str]
    profile: str
    options: Mapping[str, Any]  # those that differ from the profile's
    places: Mapping[str, str] = field(default_factory=dict)  # each class, with its whole path
    scenario: str = ""  # whose algorithms they are, if they are not ours

    def trained(self, method: str, model: AnyModel) -> Trained:
        keys = self.profile, self.options
        return Trained(method, self.names, model, *keys, scenario=self.scenario)

    def located(self, text: str) -> str:
        return _CLASS.sub(lambda found: self.places.get(found[0], found[0]), text)

    def naming(self, file: str) -> str:
        """The configuration that runs a trained file of these choices."""
        classes = sorted({one for name in self.names for one in _CLASS.findall(name)})
        return f"{file}({self.located(','.join(classes))})" if classes else file

    def configured(self, name: str) -> Configuration:
        return configure(self.located(name), self.profile, inherited=self.options)

    def is_policy(self, name: str) -> bool:
        return any(part.arms for part in self.configured(name).root.walk())

    @property
    def restarts(self) -> bool:
        return not self.scenario and resolve_options(self.profile, self.options).restarts != "none"


def places_of(configurations: Iterable[Configuration], base: Path) -> dict[str, str]:
    places: dict[str, str] = {}
    for part in (part for one in configurations for part in one.root.walk()):
        if part.file:
            path, name = (base / part.file).resolve(), without_folder(f"{part.file}:{part.name}")
            quote = "'" if '"' in str(path) else '"'
            place = f"{quote}{path}{quote}:{part.name}"
            if places.setdefault(name, place) != place:
                raise InputError(f"two files give the class {name}: rename one")
    return places


def eligible(entrants: Iterable[EntrantFacts]) -> tuple[Choices, dict[str, str], dict[str, str]]:
    """The choices; by entrant, its choice; and by entrant, why it cannot be one.

    A results folder may be someone else's, so this resolves no configuration.
    """
    natives, refused = {}, {}
    for facts in entrants:
        if facts.solver != "native" or "search" not in facts.definition:
            refused[facts.name] = "it does not run on the native engine"
        elif ".json" in facts.definition["config"].lower():
            refused[facts.name] = "it is a trained file itself"
        elif not all(is_built_in(str(one)) for one in facts.definition["options"].values()):
            refused[facts.name] = "one of its options names a file: write that in its name"
        else:
            natives[facts.name] = facts
    # Choices may differ in this one option, which then becomes their parameter.
    apart = len({bool(one.definition["options"].get("clauses")) for one in natives.values()}) > 1
    searches = {name: _search(facts, apart) for name, facts in natives.items()}
    usual = Counter(search for _, search in searches.values()).most_common(1)
    names: dict[str, str] = {}
    for name, (config, search) in searches.items():
        if search != usual[0][0]:
            refused[name] = "its profile or options differ from the others'"
        elif config in names.values():
            refused[name] = f"another entrant is {config} too: write parameters in the name"
        else:
            names[name] = config
    if len(names) < 2:
        causes = "".join(f"; {name!r} cannot be one: {why}" for name, why in refused.items())
        raise InputError(f"training needs two or more entrants to choose among{causes}")
    profile, options = usual[0][0]
    return Choices(list(names.values()), profile, dict(options)), names, refused


def _search(
    facts: EntrantFacts, apart: bool
) -> tuple[str, tuple[str, tuple[tuple[str, Any], ...]]]:
    config, profile = facts.definition["config"], facts.definition["profile"]
    usual, options = asdict(resolve_options(profile, {})), dict(facts.definition["options"])
    if apart and options.pop("clauses", False):
        config = learning(config)
    changed = tuple(sorted(one for one in options.items() if usual.get(one[0]) != one[1]))
    return config, (profile, changed)


def require_same_search(choices: Choices, facts: EntrantFacts) -> None:
    """A parameter set as an option, such as `variant`, would be lost on the way to a choice."""
    alone = choices.configured(facts.definition["config"]).definition()
    if alone["search"] != facts.definition["search"]:
        raise InputError(
            f"entrant {facts.name!r} cannot be a choice: write its parameters in its name, "
            "as in pick/dom(variant=1)"
        )
