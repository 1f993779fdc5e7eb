"""The users' files of a bundle: classes, trained files, scripts and models. They are found by
reading, so bundling runs none of them."""

import os
import re
import zipfile
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

from harness.bundle.instances import holds_names, stream_holds_names
from harness.entrants import External, programs
from harness.entrants.commands import listed_files
from harness.entrants.external import OUTPUTS
from harness.experiment.origins import USER_FILE, Recipe, Settings
from harness.experiment.schema import Experiment
from harness.experiment.suite import of_model
from harness.store.anonymous import Anonymous
from harness.store.database.hashes import digest
from harness.store.records import EntrantFacts
from solvers.configuration.local_modules import LocalModules, read_source, sources_of
from solvers.configuration.parts import Part
from solvers.errors import InputError
from solvers.trained import load

FOLDER = "experiment"
_HISTORIES = (".git", ".hg", ".svn")  # compressed, so no name in them would be seen


class Code:
    """Files keep their places relative to the experiment. A class from outside its folder goes
    to `outside/`, and a program from outside is only named."""

    def __init__(self, anonymous: Anonymous, root: Path) -> None:
        self._anonymous, self._folder = anonymous, root / FOLDER
        self._folder.mkdir()
        self._copied: dict[Path, Path] = {}
        self._outside: dict[Path, str] = {}
        self._renamed: dict[str, str] = {}  # the words that named files outside
        self.rewritten: list[str] = []
        self.left_out: list[str] = []

    @property
    def files(self) -> list[str]:
        return sorted(f"{FOLDER}/{place}" for place in self._copied)

    def add_entrant(self, recipe: Recipe, facts: EntrantFacts) -> None:
        base = recipe.experiment.base
        if not recipe.is_native:
            for word in recipe.words():
                path = base / word
                if os.path.isfile(path) and path.suffix not in OUTPUTS:  # noqa: PTH113 (too long)
                    self._add_script(path, base)
            inner = [base / name for name in facts.programs if "/" in name]
            for path in (*filter(os.path.isfile, inner), *listed_files(recipe.table.files, base)):
                self._add_script(path, base)
            if "command" in facts.definition and not _is_as_run(recipe, facts):
                self._leave_out(
                    f"{facts.name} as it ran: a program or file of it has changed since"
                )
            return
        data = list(listed_files(recipe.table.files, base))
        if list(map(digest, data)) != facts.definition.get("other files", []):
            raise _changed(", ".join(recipe.table.files), facts)
        for word in recipe.words():
            path = Path(os.path.normpath(base / word))
            if word in recipe.table.files:
                files = list(listed_files([str(path)], base))
            elif not path.is_file():
                raise _changed(path, facts)
            else:
                files = _with_its_files(path)
                _require_as_run(path, facts)
            folder = self._place(path, base)
            if Path(folder, path.name) != Path(word):
                self._renamed[word] = str(Path(folder, path.name))
            for file in files:
                self._copy(file, Path(folder, file.relative_to(path.parent)))

    def add_models(self, experiment: Experiment) -> None:
        """With their data, for the reader: the bundle has their instances ready made."""
        base = experiment.base
        for table in experiment.model:
            try:
                data = [source.model[1] for source in of_model(table, base) if source.model]
            except InputError as error:
                self._leave_out(f"the model {table.file}: {error}")
                continue
            named = [table.file, table.parser, *data]
            named += [one.strip() for datum in data for one in (datum or "").strip("[]").split(",")]
            for word in dict.fromkeys(filter(None, named)):
                if os.path.isfile(path := Path(os.path.normpath(base / word))):  # noqa: PTH113
                    for file in _with_its_files(path):
                        place = Path(self._place(path, base), file.relative_to(path.parent))
                        self._copy(file, "models" / place)

    def _place(self, path: Path, base: Path) -> str:
        """The folder of this file in the bundle."""
        if path.is_relative_to(base):
            return str(path.parent.relative_to(base))
        return self._outside.setdefault(path.parent, f"outside/{len(self._outside) + 1}")

    def settings(self, stored: Settings) -> Settings:
        """With each entrant naming its files where the bundle has them. Its own name stays."""

        def moved(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: moved(one) for key, one in value.items()}
            if isinstance(value, list):
                return list(map(moved, value))
            return USER_FILE.sub(renamed, value) if isinstance(value, str) else value

        def renamed(found: re.Match[str]) -> str:
            word = found[0].strip("\"'")
            return found[0].replace(word, self._renamed.get(word, word))

        tables = dict(stored.get("entrant", {}))
        for name in stored.get("entrants") or list(tables):
            table = tables.get(name, {})
            if not table.get("command"):
                config = table.get("config", name)
                new = {"config": moved(config)} if moved(config) != config else {}
                new |= {"options": moved(table["options"])} if "options" in table else {}
                if "files" in table:
                    new["files"] = [self._renamed.get(word, word) for word in table["files"]]
                tables |= {name: table | new} if new else {}
        changed = {"entrant": tables, "options": moved(stored.get("options"))}
        return stored | {key: value for key, value in changed.items() if value}

    def _add_script(self, path: Path, base: Path) -> None:
        path = Path(os.path.normpath(path))
        if not path.is_relative_to(base):
            self._leave_out(f"{path}: outside the experiment's folder")
            return
        for file in _with_its_files(path):
            self._copy(file, file.relative_to(base))

    def _leave_out(self, note: str) -> None:
        self.left_out += [note] * (note not in self.left_out)

    def _copy(self, path: Path, place: Path) -> None:
        for history in (one for one in (place, *place.parents) if one.name in _HISTORIES):
            self._leave_out(f"{history}: a repository's history names its authors")
            return
        place, content = Path(self._anonymous(str(place))), path.read_bytes()
        if place in self._copied:
            if self._copied[place].read_bytes() != content:
                raise InputError(f"{self._copied[place]} and {path} would both be {place}")
            return
        if b"\0" in content:
            if holds_names(path, self._anonymous) or any(self._members_with_names(path)):
                self._leave_out(f"{place}: not text, and holds a home path or a user's name")
                return
        elif content != (content := self._anonymous.of_bytes(content)):
            self.rewritten.append(f"{FOLDER}/{place}")
        self._copied[place] = path
        (target := self._folder / place).parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content)
        target.chmod(0o755 if os.access(path, os.X_OK) else 0o644)

    def _members_with_names(self, path: Path) -> Iterator[bool]:
        """Of a jar, whose manifest may say who built it."""
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                for member in archive.infolist():
                    with archive.open(member) as file:
                        yield stream_holds_names(file, self._anonymous)


def _with_its_files(script: Path) -> list[Path]:
    """With the modules that it imports, and the visible files in its folder that they name."""
    inside = (file for file in sources_of(script)[1:] if file.is_relative_to(script.parent))
    named = (file for file in inside if "/." not in f"/{file.relative_to(script.parent)}")
    return [script, *(file for file in named if file.suffix not in OUTPUTS)]


def _is_as_run(recipe: Recipe, facts: EntrantFacts) -> bool:
    """Of a command. Its version covers its interpreter too, so a change is no cause to refuse."""
    base, words = recipe.experiment.base, tuple(facts.definition["command"])
    try:
        now = External(facts, None, words, None, tuple(recipe.table.files), True, base).located(
            base
        )
    except InputError:
        return False
    return now.facts.version == facts.version and not programs.changed(facts.programs, base)


def _require_as_run(path: Path, facts: EntrantFacts) -> None:
    """A bundle must not show one code beside the results of another."""
    if path.suffix == ".py":
        text = read_source(path)
        part = Part("heuristic", "", "", {}, path.name, modules=LocalModules.of(path))
        now = part.definition({path.name: text})
        # Release 0.1.0 hashed the whole text, and not the modules.
        wanted = [(now["source"], now.get("modules")), (sha256(text.encode()).hexdigest(), None)]
        ran = [(p.get("source"), p.get("modules")) for p in _parts(facts, path.name)]
        same = not ran or any(one in wanted for one in ran)
    else:
        models = [part.get("model") for part in _parts(facts, path.name)]
        same = not models or load(path).digest in models
    if not same:
        raise _changed(path, facts)


def _parts(facts: EntrantFacts, file: str) -> list[dict[str, Any]]:
    parts = [facts.definition.get("search", {}), *facts.definition.get("classes", {}).values()]
    for part in parts:
        parts += [*part.get("arms", []), *([part["value"]] if "value" in part else [])]
    return [part for part in parts if Path(part.get("name", "").partition(":")[0]).name == file]


def _changed(file: Path | str, facts: EntrantFacts) -> InputError:
    return InputError(
        f"{file}: gone, or changed since the runs of {facts.name}. Put it back, or bring the "
        "folder up to date with `arena run`"
    )
