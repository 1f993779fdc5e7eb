"""The experiment that runs some heuristics together, and each alone."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomli_w

from harness.experiment.origins import USER_FILE
from harness.store.results import Results
from harness.suites.generators import PREFIX
from solvers.configuration.syntax import parse

POLICIES = ("uniform", "ucb1")  # the paper's, which share out rounds however much these cost
RECOMMENDED = "share"
_SWEPT = re.compile(r"(.+)\[clauses=(true|false)\]")
_INHERITED = ("seeds", "shuffle", "batches", "families", "limits", "generate", "cluster")


def mix(policy: str, *arms: str) -> str:
    return f"{policy}({','.join(arms)})"


def arm_settings(results: Results, name: str) -> dict[str, Any] | None:
    """How an entrant was configured, if a bandit can take it as an arm.

    This reads only the stored settings: resolving a configuration might run a user's file.
    """
    settings = results.settings
    tables, facts = settings.get("entrant", {}), results.entrants[name]
    written, swept = {*settings.get("entrants", []), *tables}, {}
    if name not in written and (found := _SWEPT.fullmatch(name)):
        name, swept = found[1], {"clauses": found[2] == "true"}
    if facts.solver != "native" or name not in written:
        return None
    table = tables.get(name, {})
    config = table.get("config") or name
    if parse(config).arms:  # already a combination
        return None
    options = settings.get("options", {}) | table.get("options", {}) | swept
    if options.pop("clauses", False):  # the one option in which arms can differ
        config = learning(config)
    return {"config": config, "profile": facts.profile, "options": options}


def learning(config: str) -> str:
    """The same heuristic with the parameter `clauses=true`, unless it has that parameter."""
    term = parse(config)
    if "clauses" in term.parameters:
        return config
    head, tail = term.text, ""
    if term.value:
        head, tail = head.removesuffix(term.value.text).rstrip(" +"), f"+{term.value.text}"
    opening = f"{head[:-1]}," if term.parameters or term.arms else f"{head}("
    return f"{opening}clauses=true){tail}"


def experiment_text(results: Results, team: Sequence[Mapping[str, Any]], folder: Path) -> str:
    """The folder's experiment with new entrants, on its whole suite, for a file in `folder`."""
    settings = results.settings

    def moved(path: str) -> str:
        if path.startswith(("/", "~", PREFIX)):
            return path
        return os.path.relpath(Path(settings["base"], path).resolve(), folder.resolve())

    def moved_model(model: dict[str, Any]) -> dict[str, Any]:
        scripts = {key: moved(model[key]) for key in ("file", "parser") if model.get(key)}
        return model | scripts | {"data": moved_datum(model.get("data", []))}

    def moved_datum(datum: Any) -> Any:
        if isinstance(datum, list):
            return list(map(moved_datum, datum))
        if not isinstance(datum, str) or not datum:
            return datum
        if datum[0] + datum[-1] == "[]":
            return f"[{','.join(moved_datum(item.strip()) for item in datum[1:-1].split(','))}]"
        with suppress(OSError):  # too long for a file's name
            if (
                "*" in datum
                or datum.lower().endswith(".json")
                or Path(settings["base"], datum).exists()
            ):
                return moved(datum)
        return datum

    def moved_file(found: re.Match[str]) -> str:
        path = moved(found[0].strip("\"'"))
        return path if re.fullmatch(r"[\w./-]+", path) else f'"{path}"'

    arms = [USER_FILE.sub(moved_file, arm["config"]) for arm in team]
    experiment = {
        "instances": list(map(moved, settings.get("instances", []))),
        "entrants": [*arms, *(mix(policy, *arms) for policy in (RECOMMENDED, *POLICIES))],
        "profile": team[0]["profile"],
        "options": team[0]["options"],
        "model": list(map(moved_model, settings.get("model", []))),
    }
    kept = {key: value for key, value in experiment.items() if value}
    kept |= {key: settings[key] for key in _INHERITED if key in settings}
    comment = "# From `arena pairs`: the recommended arms, alone and under three policies.\n"
    return comment + tomli_w.dumps(kept)
