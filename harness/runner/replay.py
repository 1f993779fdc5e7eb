"""Stored runs, shown or done again. Nothing is stored."""

import json
import random
import shlex
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from harness.entrants import Entrant, Native, programs
from harness.experiment import EntrantTable, Experiment
from harness.experiment.entrants import resolve_entrant
from harness.experiment.origins import Origins, Recipe
from harness.runner.dispatch import run_each
from harness.runner.job import Job
from harness.runner.session import consent
from harness.store.database.bundled import MANIFEST, placed, settings_of
from harness.store.database.connection import MALFORMED, explained
from harness.store.database.details import stored_run, transcript
from harness.store.database.origins import current_runs
from harness.store.records import Ending, Limits, Run
from harness.suites.sources import hash_of
from harness.timeline import frame, require_rounds
from solvers.errors import InputError
from solvers.external import PEERS
from solvers.outcome import Status

if TYPE_CHECKING:
    import pandas as pd

_FIGURES = ("objective", "cpu_s", "wall_s", "memory_mb", "nodes", "fails", "checks", "restarts")
_ANSWER = ("status", "outcome", "objective", "violated")
_CUT_SHORT = (Ending.TIMEOUT, Ending.MEMORY)  # where such a run ends depends on the machine
Verdict = Literal["same", "different", "not comparable", "not repeated"]


@dataclass(frozen=True)
class Replay:
    title: str
    stored: Run
    again: Run | None = None
    notes: tuple[str, ...] = ()  # what has changed since
    threaded: bool = False  # then chance decides how many nodes there are

    @property
    def timeline(self) -> "pd.DataFrame":
        """A row for each round of the repeat, if `replay` was asked for them."""
        return frame(self.again.timeline if self.again else [])

    @property
    def answers(self) -> Verdict:
        old, new = self.stored, self.again
        if new is None:
            return "not repeated"
        if old.outcome in _CUT_SHORT or new.outcome in _CUT_SHORT:
            return "different" if self._contradicts(new) else "not comparable"
        same = all(getattr(old, key) == getattr(new, key) for key in _ANSWER)
        return "same" if same else "different"

    def _contradicts(self, new: Run) -> bool:
        """Whether one run, though cut short, shows the other to be wrong."""
        if new.outcome == Ending.WRONG:
            return True
        for proof, other in (self.stored, new), (new, self.stored):
            if other.verified and proof.status == Status.UNSAT:
                return True
            if other.verified and proof.status == Status.OPTIMUM:
                gain = (other.objective or 0) - (proof.objective or 0)
                return gain > 0 if new.kind == "max" else gain < 0
        return False

    @property
    def nodes(self) -> Verdict:
        old, new = self.stored, self.again
        if new is None:
            return "not repeated"
        if old.nodes is None or new.nodes is None:
            return "not comparable"
        if self.threaded and old.nodes != new.nodes:
            return "not comparable"
        ends = [run.nodes or 0 for run in (old, new) if run.outcome not in _CUT_SHORT]
        if ends and max(old.nodes, new.nodes) > min(ends):  # one went past the other's end
            return "different"
        return "same" if len(ends) == 2 else "not comparable"

    def __str__(self) -> str:
        shown = self.again or self.stored
        lines = [self.title, *(f"Note: {note}" for note in self.notes)]
        lines += [f"Command: {shlex.join(shown.command)}", "", shown.log.rstrip(), ""]
        for label, run in ("Stored", self.stored), ("Again ", self.again):
            if run:
                figures = [f"{k}={v}" for k in _FIGURES if (v := getattr(run, k)) is not None]
                words = [f"{run.outcome} ({run.status})", *figures, run.message]
                lines.append(f"{label}: {', '.join(filter(None, words))}")
        return "\n".join(lines)


@dataclass(frozen=True)
class Sample:
    replays: list[Replay]

    @property
    def passed(self) -> bool:
        """Every run was repeated, and none differs."""
        verdicts = {verdict for one in self.replays for verdict in (one.answers, one.nodes)}
        return not verdicts & {"different", "not repeated"}

    def __str__(self) -> str:
        lines = []
        for one in self.replays:
            lines.append(one.title)
            if new := one.again:
                old = one.stored
                lines += [
                    f"  answer {one.answers}: {_answer(old)}, now {_answer(new)}",
                    f"  nodes {one.nodes}: {old.nodes}, now {new.nodes}".replace("None", "unknown"),
                ]
            lines += [f"  Note: {note}" for note in one.notes]
        lines.append("")
        for what in ("answers", "nodes"):
            counts = Counter(getattr(one, what) for one in self.replays)
            others = "".join(f", {n} {word}" for word, n in counts.items() if word != "same")
            lines.append(
                f"{what.capitalize()}: {counts['same']} of {counts.total()} the same{others}"
            )
        return "\n".join(lines)


def _answer(run: Run) -> str:
    words = [
        run.status,
        run.objective,
        None if run.outcome == Ending.SOLVED else f"({run.outcome})",
    ]
    return " ".join(str(word) for word in words if word is not None)


def replay(
    folder: Path | str,
    run: int,
    *,
    repeat: bool = True,
    trust: bool = False,
    timeline: bool = False,
) -> Replay:
    """Before it runs a command or a class of someone else's, it asks, unless told to `trust` it."""
    folder = Path(folder)
    row, shown = _stored(folder, int(run))  # SQLite would not match a DataFrame's own integer
    if timeline and not repeat:
        raise InputError("no timeline is stored, so the run has to be repeated: drop --show")
    if not repeat:
        return shown
    planner = _Planner(folder, trust)
    job, notes = planner.job(row, planner.recipe(row))
    if timeline:
        require_rounds(job.entrant.configuration if isinstance(job.entrant, Native) else None)
    (again,) = run_each([replace(job, timeline=timeline)])
    if timeline and again.nodes is None:
        notes += ("the run did not live to report its rounds, so the timeline is empty",)
    return replace(shown, again=again, notes=notes)


def replay_sample(folder: Path | str, size: int, *, seed: int = 0, trust: bool = False) -> Sample:
    """Repeats `size` of the runs that count, drawn by `seed`. Those that time or memory ended say
    little, so they only make up the number."""
    folder, draw = Path(folder), random.Random(seed)
    if size < 1:
        raise InputError(f"a sample has at least one run, not {size}")
    chosen: list[int] = []
    for runs in current_runs(folder):
        chosen += draw.sample(runs, min(size - len(chosen), len(runs)))
    if not chosen:
        raise InputError(f"{folder}: no run has finished yet")
    planner, jobs = _Planner(folder, trust), {}
    rows, replays = map(list, zip(*(_stored(folder, run) for run in sorted(chosen)), strict=True))
    recipes = [planner.recipe(row) for row in rows]  # every question comes before any run
    for at, (row, recipe) in enumerate(zip(rows, recipes, strict=True)):
        try:
            jobs[at], notes = planner.job(row, recipe)
        except InputError as error:  # a solver that is not installed must not stop the others
            notes = (f"not repeated: {error}",)
        replays[at] = replace(replays[at], notes=notes)
    for at, again in zip(jobs, run_each(list(jobs.values())), strict=True):
        replays[at] = replace(replays[at], again=again)
    return Sample(replays)


def _stored(folder: Path, run: int) -> tuple[dict[str, Any], Replay]:
    if (row := stored_run(folder, run)) is None:
        raise InputError(f"{folder}: no run {run}; `arena status` and `arena export` give ids")
    with explained(folder, *MALFORMED):
        figures = {name: row[name] for name in (*_FIGURES, "message", "violated", "verified")}
        stored = Run(Status(row["status"]), Ending(row["outcome"]), **figures)
        title = f"Run {run}: {row['entrant_name']} on {row['instance_name']}, seed {row['seed']}"
        title += f" ({row['limits']})"
        threaded = bool(row["limits"].cores) and "search" not in json.loads(row["definition"])
    return row, Replay(title, replace(stored, **vars(transcript(folder, run))), threaded=threaded)


class _Planner:
    """Turns stored runs into jobs. It asks about an entrant once, and resolves it once."""

    def __init__(self, folder: Path, trust: bool) -> None:
        self._folder, self._trust = folder, trust
        self._origins = Origins(folder, consent.is_own)
        self._recipes: dict[str, Recipe] = {}
        self._entrants: dict[tuple[str, Limits], Entrant] = {}

    def recipe(self, row: dict[str, Any]) -> Recipe:
        folder, name = self._folder, row["entrant_name"]
        if row["imported"]:
            raise InputError(f"{folder}: imported runs cannot be repeated")
        if name not in self._recipes:
            with explained(folder, *MALFORMED):
                settings = None if row["current"] else settings_of(folder, row["settings"])
            recipe = self._recipes[name] = self._origins.recipe(name, settings)
            # The user's own settings vouch only for the files at the place that they name.
            own = not (folder / MANIFEST).exists() and any(map(consent.is_own, recipe.twins))
            if not (own or self._trust) and (code := _code(recipe.experiment, recipe.listed)):
                consent.ask(folder, code)
        return self._recipes[name]

    def job(self, row: dict[str, Any], recipe: Recipe) -> tuple[Job, tuple[str, ...]]:
        """With notes on what has changed since."""
        key = row["entrant_name"], row["limits"]
        if key not in self._entrants:
            self._entrants[key] = _entrant(recipe, *key)
        entrant = self._entrants[key]
        was = placed(self._folder, row["path"])
        path = self._origins.instance(row["instance_name"], was, row["hash"])
        if isinstance(path, Path) and not path.is_file():
            where = row["path"] or row["instance_name"]
            raise InputError(f"{where}: the instance is no longer there; --show needs no files")
        with explained(self._folder, *MALFORMED):
            inner = dict(json.loads(row["programs"]))
        now = json.dumps(entrant.facts.definition, sort_keys=True), entrant.facts.version
        same = now == (row["definition"], row["version"])
        same = same and not programs.changed(inner, recipe.experiment.base)
        notes = ["the entrant has changed since"] * (not same)
        notes += ["the instance has changed since"] * (hash_of(path) != row["hash"])
        job = Job(row["instance_name"], path, row["hash"], entrant, row["seed"], row["limits"])
        return job, tuple(notes)


def _entrant(recipe: Recipe, name: str, limits: Limits) -> Entrant:
    """Resolves only the one wanted: the others may need programs that are gone. This already
    imports classes, and asks programs for their versions."""
    for entrant in resolve_entrant(recipe.listed, recipe.experiment, limits):
        if entrant.facts.name == name:
            return entrant
    raise InputError(f"the entrant {name!r} is no longer defined; --show prints the stored run")


def _code(experiment: Experiment, name: str) -> dict[str, list[str]]:
    """What an entrant would run, by label. Nothing for a built-in configuration."""
    table = experiment.entrant.get(name, EntrantTable())
    config, options = table.config or name, table.options
    if table.command:
        code = {"the command": table.command}
    elif config in PEERS:
        program = [table.program] if table.program else []
        code = {"the solver": [config, *table.args], "as the program": program}
    else:
        code, options = {"the classes of": [config]}, experiment.options | options
        if not any(":" in str(text) for text in (config, *options.values())):
            return {}  # a class is named as in `mine.py:Order`
    return code | {
        "with the options": [f"{key}={value}" for key, value in options.items()],
        "from the folder": [str(experiment.base)],
    }
