"""ASlib scenarios: a YAML description, and the runs in ARFF."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import yaml

from harness.store.delimited import Rows, text_of
from harness.store.records import Ending
from solvers.errors import InputError

if TYPE_CHECKING:
    from harness.store.results import Results

DESCRIPTION, RUNS = "description.txt", "algorithm_runs.arff"
_VALUE = re.compile(r"""\s*(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|([^,]*?))\s*,""")
_ATTRIBUTE = re.compile(r"""@attribute\s+['"]?([^\s'"]+)""", re.IGNORECASE)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_RUNSTATUS = {
    Ending.SOLVED: "ok",
    Ending.TIMEOUT: "timeout",
    Ending.MEMORY: "memout",
    Ending.UNSUPPORTED: "not_applicable",
    Ending.CRASHED: "crash",
}


def read(folder: Path, encoding: str) -> tuple[Rows, float | None]:
    """A scenario's runs, and its cutoff time."""
    path = folder / DESCRIPTION
    try:
        description = yaml.safe_load(text_of(path, encoding))
        measures, kinds = (
            value if isinstance(value, list) else [value]
            for value in (description["performance_measures"], description["performance_type"])
        )
        timed = [name for name, kind in zip(measures, kinds, strict=False) if kind == "runtime"]
        cutoff = description.get("algorithm_cutoff_time")
        cutoff = None if cutoff in (None, "?") else float(cutoff)
    except (yaml.YAMLError, KeyError, TypeError, ValueError) as error:
        cause = " ".join(str(error).split())
        if isinstance(error, KeyError | TypeError):
            cause = "it needs performance_measures and performance_type"
        raise InputError(f"{path}: not an ASlib description: {cause}") from error
    if not timed:
        raise InputError(f"{path}: this scenario measures no runtime")
    return _rows(folder / RUNS, str(timed[0]), encoding), cutoff


def _rows(path: Path, runtime: str, encoding: str) -> Rows:
    theirs = ("instance_id", "repetition", "algorithm", runtime.lower(), "runstatus")
    ours = dict(zip(("instance", "seed", "entrant", "cpu_s", "status"), theirs, strict=True))
    attributes = []
    for line, text in enumerate(map(str.strip, text_of(path, encoding).split("\n")), 1):
        if found := _ATTRIBUTE.match(text):
            attributes.append(found[1].lower())
        if not text or text[0] in "@%":
            continue
        if lacking := set(theirs) - set(attributes):
            raise InputError(
                f"{path}:{line}: no attribute {', '.join(sorted(lacking))} is declared"
            )
        values = [
            bare or re.sub(r"\\(.)", lambda m: _ESCAPES.get(m[1], m[1]), single or double)
            for single, double, bare in _VALUE.findall(text + ",")
        ]
        if len(values) != len(attributes):
            raise InputError(
                f"{path}:{line}: {len(values)} values for {len(attributes)} attributes"
            )
        yield line, {name: values[attributes.index(column)] for name, column in ours.items()}


def scenario(results: "Results") -> dict[str, str]:
    """The files of a scenario, by name. It has no instance features."""
    clock = "cpu_s" if results.limits.cpu_s else "wall_s"
    cutoff = getattr(results.limits, clock)
    if not cutoff:
        raise InputError(f"{results.folder}: ASlib needs a time limit, and these runs had none")
    runs = results.runs
    stochastic = runs["seed"].nunique() > 1
    description = {
        "scenario_id": results.folder.resolve().name,
        "performance_measures": ["runtime"],
        "performance_type": ["runtime"],
        "maximize": [False],
        "algorithm_cutoff_time": cutoff,
        "algorithm_cutoff_memory": results.limits.memory_mb or "?",
        "features_cutoff_time": "?",
        "features_cutoff_memory": "?",
        "features_deterministic": [],
        "features_stochastic": [],
        "number_of_feature_steps": 0,
        "feature_steps": {},
        "default_steps": [],
        "metainfo_algorithms": {
            name: {"configuration": "", "deterministic": not stochastic}
            for name in runs["entrant"].unique()
        },
    }
    columns: dict[str, Iterable[object]] = {
        "instance_id STRING": runs["instance"].map(_quoted),
        "repetition NUMERIC": runs.groupby("entrant")["seed"].rank(method="dense").astype(int),
        "algorithm STRING": runs["entrant"].map(_quoted),
        # Readers of ASlib take a runtime below the cutoff for a success.
        "runtime NUMERIC": runs[clock].where(runs["solved"], cutoff),
        "runstatus {ok, timeout, memout, not_applicable, crash, other}": [
            _RUNSTATUS.get(outcome, "other") for outcome in runs["outcome"]
        ],
    }
    lines = [
        "@RELATION algorithm_runs",
        "",
        *(f"@ATTRIBUTE {name}" for name in columns),
        "",
        "@DATA",
    ]
    lines += [",".join(map(str, row)) for row in zip(*columns.values(), strict=True)]
    return {
        DESCRIPTION: yaml.safe_dump(description, allow_unicode=True),
        RUNS: "\n".join(lines) + "\n",
    }


def _quoted(name: str) -> str:
    if re.fullmatch(r"\w[\w./()+-]*", name):
        return name
    name = re.sub(r"['\\]", r"\\\g<0>", name)
    return "'" + name.translate({ord(c): f"\\{letter}" for letter, c in _ESCAPES.items()}) + "'"
