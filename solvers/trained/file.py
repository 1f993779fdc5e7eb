"""A model with what it chooses among and what it was trained on, as JSON."""

import json
from collections.abc import Mapping
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

from msgspec import field, to_builtins

from solvers.errors import InputError
from solvers.trained.auto import Auto, PerInstance
from solvers.trained.features import INSTANCE_FEATURES
from solvers.trained.hedged import Hedged
from solvers.trained.record import Items, Record, checked, require, require_features
from solvers.trained.selectors import CostGrid, Matrix, Mlp, Points, RandomChoice

FORMAT = "csp-arena trained heuristic"
VERSION = 2
MAX_BYTES = 1 << 24
MAX_CHOICES = 1000

AnyModel = RandomChoice | CostGrid | Matrix | Points | Mlp | Auto | Hedged


def is_built_in(text: str) -> bool:
    """Whether a configuration, or an option's value, names neither a user's class nor a file."""
    return ":" not in text and ".json" not in text.lower()


class Trained(Record, frozen=True, dict=True):
    """`choices` are configurations: a heuristic with or without a value order and, for a model
    that chooses per instance, policies over those. A user's class in one runs only where the user
    names it too. `instances` are the SHA-256 hashes of the training files. `profile` and `options`
    say how it was trained, and `notes` holds anything else, as JSON. With the name of an ASlib
    `scenario`, the choices and features are that scenario's."""

    method: str
    choices: Items[str]
    model: AnyModel
    profile: str = "classic"
    options: Mapping[str, Any] = field(default_factory=dict)
    instances: Items[str] = ()
    notes: Mapping[str, Any] = field(default_factory=dict)
    scenario: str = ""

    def check(self) -> None:
        require(0 < len(self.choices) <= MAX_CHOICES, f"choices: expected 1 to {MAX_CHOICES}")
        self.model.check_choices(len(self.choices))
        if isinstance(self.model, PerInstance) and not self.scenario:
            require_features(self.model.features, INSTANCE_FEATURES)
        for text in map(str, self.options.values()):
            require(is_built_in(text), f"its options name only what is built in, not {text[:80]!r}")
        for text in (self.profile, self.scenario, *self.choices, *map(str, self.options.values())):
            # Messages repeat these, so they must not steer a terminal.
            require("".join(text.split()).isprintable(), f"{text[:80]!r} has a control character")

    @cached_property
    def digest(self) -> str:
        """Of all that decides a search, so that notes can change and finished runs stay valid."""
        return sha256(_json([self.choices, self.model]).encode()).hexdigest()

    def dumps(self) -> str:
        entries = {"format": FORMAT, "version": VERSION, **to_builtins(self)}
        lines = [f" {_json(key)}: {_json(value)}" for key, value in entries.items()]
        text = "{\n" + ",\n".join(lines) + "\n}\n"
        require(len(text) <= MAX_BYTES, f"a trained file holds at most {MAX_BYTES >> 20} MB")
        return text

    def save(self, path: Path) -> None:
        """Replaces the file in one step, so an interruption leaves the old one."""
        partial = path.with_name(f".{path.name}.partial")
        partial.write_text(self.dumps(), encoding="utf-8")
        partial.replace(path)


def load(path: Path) -> Trained:
    """Raises InputError for a file that is damaged, foreign or newer."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        require(len(content) <= MAX_BYTES, f"a trained file holds at most {MAX_BYTES >> 20} MB")
        return _parse(content)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _parse(content: bytes) -> Trained:
    try:
        data = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"is damaged, or not JSON: {error}") from error
    ours = isinstance(data, dict) and data.pop("format", None) == FORMAT
    require(ours, "is not a file that `arena train` wrote")
    version = data.pop("version", None)
    require(type(version) is int and version >= 1, "is damaged: it has no version")
    require(version <= VERSION, f"has format version {version}: it needs a newer csp-arena")
    try:
        trained: Trained = checked(data, Trained)
    except InputError as error:
        raise InputError(f"is damaged: {error}") from error
    return trained


def _json(value: Any) -> str:
    return json.dumps(to_builtins(value), separators=(",", ":"))
