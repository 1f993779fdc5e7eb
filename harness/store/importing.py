"""The Python counterpart of `arena import`: runs made elsewhere become a results folder."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, cast

from harness.store import aslib, delimited
from harness.store.delimited import Numbers, Rows, word
from harness.store.records import Ending, EntrantFacts, InstanceFacts, Kind, Limits, Run, family_of
from harness.store.verdicts import SENSES, TRUTHS, VERDICTS, verdict
from harness.store.writer import Writer
from solvers.errors import InputError, unknown
from solvers.outcome import Status

_MEASURES = ("cpu_s", "wall_s", "memory_mb")
_INTEGERS = ("objective", "nodes", "fails", "checks", "restarts")
COLUMNS = (
    *("instance", "entrant", "seed", "status", "solved", "objective", *_MEASURES, *_INTEGERS[1:]),
    *("outcome", "family", "sense", "solver", "hardware", "message"),
)
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}[.,]000")
_BLANKS = {"", "-", "?", "na", "n/a", "#n/a", "nan", "null", "none"}


@dataclass
class Imported:
    """What an import found."""

    runs: int = 0
    late: int = 0  # answers after the limit, stored as timeouts
    words: Counter[str] = field(default_factory=Counter)  # of the status column
    unknown_words: Counter[str] = field(default_factory=Counter)  # scored as unsolved
    lookalikes: list[str] = field(default_factory=list)  # names that differ only in case
    only_bounds: int = 0  # SAT answers on optimisation instances, which are unsolved
    assumed_minimised: int = 0  # instances with an objective but no sense


class _Row(NamedTuple):
    line: int
    status: Status
    outcome: Ending
    numbers: tuple[Any, ...]  # the measures, then the integers
    hardware: str
    message: str


def import_results(
    source: Path | str,
    out: Path | str,
    time_limit: float | None = None,
    columns: Mapping[str, str] | None = None,
    *,
    sense: str | None = None,
    encoding: str = "utf-8-sig",
) -> Imported:
    """Reads a CSV, a TSV or an ASlib scenario. Nothing is written unless all of it is valid.

    `columns` maps our names to the file's. The limit is on `cpu_s`, or on `wall_s` without it.
    """
    source, separator = Path(source), ","
    if sense is not None and sense not in SENSES:
        raise InputError(unknown("sense", sense, SENSES))
    if source.is_dir() or source.name == aslib.DESCRIPTION or source.suffix.lower() == ".arff":
        if columns:
            raise InputError("an ASlib scenario has fixed columns: leave out --columns")
        source = (source if source.is_dir() else source.parent) / aslib.RUNS
        rows, cutoff = aslib.read(source.parent, encoding)
        time_limit = cutoff if time_limit is None else time_limit
        if cutoff and time_limit and time_limit > cutoff:
            raise InputError(f"{source}: the runs were stopped at {cutoff:g} s, not {time_limit:g}")
    else:
        text = delimited.text_of(source, encoding)
        rows, separator = delimited.read(source, text, COLUMNS, columns or {})
    if time_limit is None or not 0 < time_limit < math.inf:
        raise InputError("give the runs' limit as a positive number of seconds with --time-limit")
    reader = _Reader(source, time_limit, Numbers(separator))
    reader.read(rows)
    return reader.store(Path(out), sense)


class _Reader:
    def __init__(self, source: Path, limit: float, numbers: Numbers) -> None:
        self.source, self.limit, self.numbers = source, limit, numbers
        self.found = Imported()
        self.rows: dict[tuple[str, str, int], _Row] = {}
        self.families: dict[str, str] = {}
        self.solvers: dict[str, str] = {}
        self.senses: dict[str, str] = {}  # of optimisation instances; empty if not given
        self.clock = "cpu_s"

    def read(self, rows: Rows) -> None:
        for line, cells in rows:
            place = f"{self.source}:{line}"
            instance, entrant = cells["instance"], cells["entrant"]
            if not instance or not entrant:
                raise InputError(f"{place}: the {'entrant' if instance else 'instance'} is empty")
            key = (instance, entrant, self._number(cells, "seed", place) or 0)
            if key in self.rows:
                raise InputError(
                    f"{place}: duplicate of line {self.rows[key].line}, {entrant} on {instance}; "
                    "repeated runs need a seed column that tells them apart"
                )
            self.rows[key] = self._row(line, cells, place)
            if instance not in self.families:
                self.families[instance] = cells.get("family") or family_of(instance)
            self.solvers.setdefault(entrant, cells.get("solver") or entrant)
        self.numbers.require_unambiguous()
        if not self.rows:
            raise InputError(f"{self.source}: holds no runs")

    def _row(self, line: int, cells: dict[str, str], place: str) -> _Row:
        said = self._verdict(cells, place)
        status, outcome = said or (Status.UNKNOWN, Ending.GAVE_UP)
        self.clock = clock = "cpu_s" if "cpu_s" in cells else "wall_s"
        answered = outcome == Ending.SOLVED
        values = {
            name: self._number(cells, name, place, answered) for name in _MEASURES + _INTEGERS
        }
        spent, message = values[clock], cells.get("message", "")
        if answered and spent is None:
            raise InputError(f"{place}: a solved run has no time: {clock} is {cells[clock]!r}")
        if outcome == Ending.WRONG:
            message = message or f"imported as {cells.get('status') or 'wrong'}"
        self._note_sense(cells, status == Status.OPTIMUM or values["objective"] is not None, place)
        if answered and spent > self.limit:
            self.found.late += 1
            outcome, message = Ending.TIMEOUT, f"answered {status} after the limit"
            status = Status.UNKNOWN if values["objective"] is None else Status.SAT
        # A run stopped at the limit takes a moment to end. Any later, its bound is undated.
        # An unknown word may mean that the solution was invalid.
        if (spent or 0) > 1.05 * self.limit + 1 or said is None:
            values["objective"] = None
        return _Row(
            line, status, outcome, tuple(values.values()), cells.get("hardware", ""), message
        )

    def _verdict(self, cells: dict[str, str], place: str) -> tuple[Status, Ending] | None:
        status, outcome = cells.get("status", ""), cells.get("outcome", "")
        unknown_words = [text for text in (status, outcome) if text and word(text) not in VERDICTS]
        if unknown_words or not (status or outcome or "solved" in cells):
            self.found.unknown_words[unknown_words[0] if unknown_words else ""] += 1
            return None
        if status:
            self.found.words[status.upper()] += 1
        if (solved := TRUTHS.get(word(cells.get("solved", "1")))) is None:
            raise InputError(f"{place}: solved is {cells['solved']!r}, not 0 or 1")
        return verdict(word(status), word(outcome), solved)

    def _note_sense(self, cells: dict[str, str], optimised: bool, place: str) -> None:
        instance, sense = cells["instance"], word(cells.get("sense", ""))
        if sense and sense not in SENSES:
            raise InputError(f"{place}: {unknown('sense', sense, SENSES)}")
        if sense or optimised:
            before, sense = self.senses.get(instance), SENSES.get(sense, "")
            if before and sense and before != sense:
                raise InputError(f"{place}: {instance} is both minimised and maximised")
            self.senses[instance] = sense or before or ""

    def _number(self, cells: dict[str, str], name: str, place: str, strict: bool = True) -> Any:
        """Unless `strict`, a measure may be anything: tables hold 'timeout' or -1 for no time."""
        text = cells.get(name, "")
        if text.lower() in _BLANKS:
            return None
        value = self.numbers.read(text, place)
        if value is None or (value < 0 and name not in ("objective", "seed")):
            if not strict and name != "objective":
                return None
            cause = "not a plain number" if value is None else "negative"
            raise InputError(f"{place}: {name} is {text!r}, which is {cause}")
        if name in _MEASURES:
            return float(value)
        if abs(value) >= 2**63 or value != int(value) or _THOUSANDS.fullmatch(text):
            raise InputError(
                f"{place}: {name} is {text!r}: write a 64-bit integer, without separators"
            )
        return int(value)

    def store(self, out: Path, sense: str | None) -> Imported:
        kinds = {name: given or SENSES[sense or "min"] for name, given in self.senses.items()}
        instances = [
            InstanceFacts(name, name, family, kind=cast(Kind, kinds.get(name, "csp")))
            for name, family in self.families.items()
        ]
        entrants = [EntrantFacts(name, solver) for name, solver in self.solvers.items()]
        seeds = sorted({seed for _, _, seed in self.rows})
        limits = Limits(self.limit if self.clock == "cpu_s" else None, self.limit)
        with Writer(out) as writer:
            writer.begin(instances, entrants, seeds, limits, imported=True)
            for key, row in self.rows.items():
                values = dict(zip(_MEASURES + _INTEGERS, row.numbers, strict=True))
                run = Run(
                    row.status, row.outcome, hardware=row.hardware, message=row.message, **values
                )
                # A solution decides a satisfaction instance, but not an optimisation.
                if key[0] in kinds and (run.status, run.outcome) == (Status.SAT, Ending.SOLVED):
                    run.outcome = Ending.GAVE_UP
                    self.found.only_bounds += 1
                writer.add(*key, run)
        for names in (self.solvers, self.families):
            uses = Counter(map(str.casefold, names))
            self.found.lookalikes += [name for name in names if uses[name.casefold()] > 1]
        self.found.runs = len(self.rows)
        self.found.assumed_minimised = 0 if sense else list(self.senses.values()).count("")
        return self.found
