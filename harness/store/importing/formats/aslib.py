"""Reads an ASlib scenario: a YAML description, and the runs in ARFF."""

import re
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import yaml

from harness.store.importing.formats.delimited import text_of
from harness.store.importing.numbers import NUMBER
from harness.store.importing.sheet import MOST_DECIMALS, Sheet
from solvers.errors import InputError

DESCRIPTION, RUNS = "description.txt", "algorithm_runs.arff"
ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_VALUE = re.compile(r"""\s*(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|([^,]*?))\s*,""")
_ATTRIBUTE = re.compile(r"""@attribute\s+(?:'([^']*)'|"([^"]*)"|(\S+))(.*)""", re.IGNORECASE)
_DIGITS = 15  # that a quality keeps

Runs = list[tuple[int, dict[str, str]]]


@dataclass(frozen=True)
class Description:
    cutoff: float | None
    runtime: str | None
    quality: str | None  # if that is the measure of primary interest
    sense: str
    unused: list[str]
    content: dict[str, Any]


def read(folder: Path, encoding: str) -> tuple[Sheet, float | None]:
    """A scenario's runs, and its cutoff time."""
    about = description(folder / DESCRIPTION, encoding)
    theirs = {"instance": "instance_id", "seed": "repetition", "entrant": "algorithm"}
    measures = {"cpu_s": about.runtime, "objective": about.quality}
    theirs |= {"status": "runstatus"} | {k: name.lower() for k, name in measures.items() if name}
    runs = _runs(folder / RUNS, theirs, encoding)
    for _, run in runs:
        run["status"], time = run["status"].lower(), _number(run.get("cpu_s", ""))
        # An anytime algorithm that is stopped at the cutoff has also ended "ok".
        if run["status"] == "ok" and about.cutoff and time and float(time) >= about.cutoff:
            run["status"] = "timeout"
        if run["status"] == "timeout" and about.cutoff and time and float(time) > about.cutoff:
            run["cpu_s"] = f"{about.cutoff:f}"  # a penalty, such as PAR10's
    notes = [f"Measures left out: {', '.join(about.unused)}."] * bool(about.unused)
    if about.quality:
        notes += _round(runs, about.quality)
        _claim(runs, about)
    header = [*dict.fromkeys([*theirs, "cpu_s", "outcome", "sense", "objective_decimals"])]
    rows = ((line, [run.get(name, "") for name in header]) for line, run in runs)
    return Sheet((1, header), rows, title="an ASlib scenario", notes=notes), about.cutoff


def description(path: Path, encoding: str = "utf-8-sig") -> Description:
    def listed(value: Any) -> list[str]:
        return [str(one) for one in (value if isinstance(value, list) else [value])]

    try:
        content = yaml.safe_load(text_of(path, encoding))
        measures = listed(content["performance_measures"])
        kinds = [kind.lower() for kind in listed(content["performance_type"])]
        cutoff = content.get("algorithm_cutoff_time")
        cutoff = None if cutoff in (None, "?") else float(cutoff)
        maximise = listed(content.get("maximize"))[0]
    except (yaml.YAMLError, LookupError, TypeError, ValueError) as error:
        cause = " ".join(str(error).split())
        if isinstance(error, LookupError | TypeError):
            cause = "it needs performance_measures and performance_type"
        raise InputError(f"{path}: not an ASlib description: {cause}") from error
    if not measures or not kinds or not set(kinds) <= {"runtime", "solution_quality"}:
        raise InputError(f"{path}: each performance_type must be runtime or solution_quality")
    timed = (name for name, kind in zip(measures, kinds, strict=False) if kind == "runtime")
    runtime, quality = next(timed, None), None if kinds[0] == "runtime" else measures[0]
    sense = {"true": "max", "false": "min"}.get(maximise.lower(), "")
    unused = [name for name in measures if name not in (runtime, quality)]
    return Description(cutoff or None, runtime, quality, sense, unused, content)


def table(path: Path, encoding: str = "utf-8-sig") -> tuple[dict[str, str], dict[int, list[str]]]:
    """The type of each attribute of an ARFF file, and its rows by their line."""
    types: dict[str, str] = {}
    rows = {}
    for line, text in enumerate(map(str.strip, text_of(path, encoding).split("\n")), 1):
        if found := _ATTRIBUTE.match(text):
            name = "".join(found.groups("")[:3])
            if name.lower() in map(str.lower, types):
                raise InputError(f"{path}:{line}: the attribute {name} is declared twice")
            types[name] = found[4].strip()
        if not text or text[0] in "@%":
            continue
        if not types:
            raise InputError(f"{path}:{line}: no attribute is declared")
        rows[line] = [
            bare or re.sub(r"\\(.)", lambda m: ESCAPES.get(m[1], m[1]), single or double)
            for single, double, bare in _VALUE.findall(text + ",")
        ]
    for line, values in rows.items():
        if len(values) != len(types):
            raise InputError(f"{path}:{line}: {len(values)} values for {len(types)} attributes")
    return types, rows


def _runs(path: Path, theirs: dict[str, str], encoding: str) -> Runs:
    types, rows = table(path, encoding)
    attributes = [name.lower() for name in types]
    if rows and (lacking := set(theirs.values()) - set(attributes)):
        cause = f"no attribute {', '.join(sorted(lacking))} is declared"
        raise InputError(f"{path}:{min(rows)}: {cause}")
    return [
        (line, {name: values[attributes.index(one)] for name, one in theirs.items()})
        for line, values in rows.items()
    ]


def _number(text: str) -> Decimal | None:
    return Decimal(text) if NUMBER.fullmatch(text) and "," not in text else None


def _round(runs: Runs, quality: str) -> list[str]:
    """Gives all objectives one number of decimals, as many as they need and have room for."""
    for _, run in runs:
        if run["status"] not in ("ok", "timeout"):  # its value is only imputed
            run["objective"] = ""
    values = [(run, value) for _, run in runs if (value := _number(run["objective"])) is not None]
    decimals = max((-int(one.normalize().as_tuple().exponent) for _, one in values), default=0)
    room = _DIGITS - 1 - max((one.adjusted() for _, one in values if one), default=0)
    power = max(0, min(decimals, room, MOST_DECIMALS))
    for run, value in values:
        run["objective"] = f"{value:.{power}f}"
        run["objective_decimals"] = str(power)
    return [f"{quality} is rounded to {power} decimals."] * (power < decimals)


def _claim(runs: Runs, about: Description) -> None:
    """A run that ended by itself has solved its instance, unless another found a better value."""
    sign = -1 if about.sense == "max" else 1
    best: dict[str, Decimal] = {}
    for _, run in runs:
        if (value := _number(run["objective"])) is not None:
            best[run["instance"]] = min(sign * value, best.get(run["instance"], sign * value))
    for _, run in runs:
        run["sense"], value = about.sense, _number(run["objective"])
        if value is None:
            continue
        if run["status"] == "timeout":
            run["status"], run["outcome"] = "SAT", "timeout"
        elif about.runtime and about.sense and sign * value == best[run["instance"]]:
            run["status"] = "OPTIMUM"
        else:
            run["status"], run["outcome"] = "SAT", "unsolved"
