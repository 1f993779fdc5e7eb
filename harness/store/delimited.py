"""A table of runs as people save it: any usual separator, a title above it, decimal commas."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Mapping
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from pathlib import Path

from harness.store.spreadsheet import unguarded
from solvers.errors import InputError, unknown

Rows = Iterator[tuple[int, dict[str, str]]]  # a line's number, and its cells by our column names

_TITLE_LINES = 100
_REQUIRED = (["instance"], ["entrant"], ["status", "solved", "outcome"], ["cpu_s", "wall_s"])
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d{1,2})?", re.IGNORECASE | re.ASCII)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def text_of(path: Path, encoding: str = "utf-8-sig") -> str:
    try:
        return path.read_text(encoding)
    except UnicodeError as error:
        raise InputError(
            f"{path}: not {encoding.removesuffix('-sig')} text: save it as a UTF-8 CSV, "
            "or name its encoding, such as --encoding cp1252 or --encoding utf-16"
        ) from error
    except LookupError as error:
        raise InputError(str(error)) from error


@lru_cache(maxsize=1024)
def word(text: str) -> str:
    """A heading or a status, without the differences of case and spacing."""
    return " ".join(text.casefold().replace("_", " ").replace("-", " ").split())


def read(
    path: Path, text: str, ours: Collection[str], mapped: Mapping[str, str]
) -> tuple[Rows, str]:
    """The rows below the header, and the separator."""
    for name in mapped:
        if name not in ours:
            raise InputError(f"--columns: {unknown('column', name, ours)}")
    claimed = set(map(word, mapped.values()))
    wanted = {name: word(name) for name in ours if word(name) not in claimed}
    wanted |= {name: word(theirs) for name, theirs in mapped.items()}

    def likeness(candidate: tuple[str, int, list[str]]) -> tuple[int, int]:
        cells = candidate[2]
        return len(set(map(word, cells)) & set(wanted.values())), sum(map(bool, cells))

    top = "".join(islice(io.StringIO(text), _TITLE_LINES))
    candidates = [(mark, *row) for mark in ",;\t|" for row in _lines(path, top, mark, strict=False)]
    if not candidates:
        raise InputError(f"{path}: the file is empty")
    separator, start, header = max(candidates, key=likeness)
    headings = [word(cell) for cell in header]
    for name, theirs in mapped.items():
        if word(theirs) not in headings:
            raise InputError(f"{path}:{start}: for {name}, {unknown('column', theirs, header)}")
    for name, heading in wanted.items():
        if headings.count(heading) > 1:
            raise InputError(f"{path}:{start}: two columns are named {mapped.get(name, name)!r}")
    places = {name: headings.index(head) for name, head in wanted.items() if head in headings}
    if missing := [group for group in _REQUIRED if not places.keys() & group]:
        raise InputError(
            f"{path}:{start}: no column {', no '.join(map(' or '.join, missing))} among "
            f"{', '.join(header)}: pass --columns {','.join(f'{g[0]}=THEIRS' for g in missing)}"
        )

    def rows() -> Rows:
        for line, cells in _lines(path, text, separator, strict=True):
            if line <= start or cells == header:
                continue
            if any(cells[len(header) :]):
                raise InputError(f"{path}:{line}: {len(cells)} cells under {len(header)} headings")
            cells += [""] * (len(header) - len(cells))
            yield line, {name: unguarded(cells[at]) for name, at in places.items()}

    return rows(), separator


def _lines(path: Path, text: str, separator: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict
    )
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}:{reader.line_num}: not a valid CSV row: {error}") from error


class Numbers:
    """Reads one file's numbers, and refuses to guess whether 1,234 is over a thousand."""

    def __init__(self, separator: str) -> None:
        self._comma_is_decimal = separator == ";"
        self._first: dict[str, str] = {}

    def read(self, text: str, place: str) -> Decimal | None:
        if not _NUMBER.fullmatch(text):
            return None
        for mark in ".,":
            if mark in text:
                self._first.setdefault(mark, f"{place}: {text!r}")
        if "," in text and not _GROUPED.fullmatch(text):
            self._comma_is_decimal = True
        return Decimal(text.replace(",", "."))

    def require_unambiguous(self) -> None:
        fix = "write numbers with one decimal mark and no thousands separator"
        if len(self._first) == 2:
            raise InputError(
                f"{self._first[',']} has a comma, but {self._first['.']} a point: {fix}"
            )
        if "," in self._first and not self._comma_is_decimal:
            raise InputError(f"{self._first[',']} may have decimals or thousands: {fix}")
