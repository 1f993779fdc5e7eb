"""Text files of numbers, under titles and headings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NoReturn

from harness.xcsp.files import open_instance
from harness.xcsp.limits import MalformedError, excerpt, within

MAX_BYTES = 1 << 25
MAX_NUMBER = 1e9
_NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")  # and not a spreadsheet's error cell
_APART = re.compile(r"[0-9][\s;]+[-+0-9]")


@dataclass
class Line:
    number: int
    text: str
    indent: int = 0  # characters stripped from its start

    @cached_property
    def words(self) -> list[str]:
        """Beside another separator, a comma is a decimal or a thousands mark: nobody knows."""
        text = self.text if _APART.search(self.text) else self.text.replace(",", " ")
        words = (word.strip(",") for word in text.replace(";", " ").split())
        return list(filter(None, words))

    @cached_property
    def is_data(self) -> bool:
        """Even with a slip in it, so that the slip is reported."""
        words = self.words[:20]
        numeric = sum(bool(_NUMBER.fullmatch(word.replace(",", ""))) for word in words)
        return 2 * numeric > len(words) or (
            self.text[0] in "0123456789" and 2 * numeric == len(words)
        )

    def numbers(self, count: int | None = None, what: str = "") -> list[float]:
        for word in self.words:
            if not _NUMBER.fullmatch(word):
                hint = ": write decimals with a point, and no thousands marks" * ("," in word)
                self.fail(f"{excerpt(word)} is not a number{hint}")
        if count is not None and len(self.words) != count:
            self.fail(f"expected {count} numbers ({what}), not {len(self.words)}")
        return [float(word) for word in self.words]

    def amounts(self, count: int | None = None, what: str = "") -> list[float]:
        """Numbers that are small enough to add up exactly."""
        numbers = self.numbers(count, what)
        if max(map(abs, numbers), default=0) > MAX_NUMBER:
            self.fail(f"a number is beyond the limit of {MAX_NUMBER:,.0f}")
        return numbers

    def integers(self, count: int | None = None, what: str = "") -> list[int]:
        numbers = self.amounts(count, what)
        for number in numbers:
            if number < 0 or not number.is_integer():
                self.fail(f"expected a whole number from 0 up, not {number:g}")
        return list(map(int, numbers))

    def fail(self, cause: str) -> NoReturn:
        raise MalformedError(f"line {self.number}: {cause}")


def lines_of(path: Path) -> list[Line]:
    """Those with something on them, but for comments."""
    with open_instance(path) as file:
        content = file.read(MAX_BYTES + 1)
    within(len(content), MAX_BYTES, "bytes")
    if b"\0" in content:
        raise MalformedError("this is not text in UTF-8")
    texts = content.decode("utf-8-sig", "replace").splitlines()
    bare = ((whole.strip().strip(",; \t"), whole) for whole in map(_unquoted, texts))
    return [
        Line(at, text, whole.index(text))
        for at, (text, whole) in enumerate(bare, 1)
        if text and not _COMMENT.match(text)
    ]


def _unquoted(text: str) -> str:
    """A comma within a cell's quotes separates nothing, so the others become semicolons."""
    if re.search(r'"[-+]?[0-9.]+,[0-9.,]+"', text):
        text = re.sub(r'(?<="),|,(?=")', ";", text)
    return text.replace('"', " ")


def numbered(lines: Sequence[Line], first: int, columns: Sequence[str]) -> list[list[float]]:
    """The rows in the order of the number that each begins with, and less that number."""
    rows: dict[float, list[float]] = {}
    for line in lines:
        number, *row = line.amounts(len(columns) + 1, ", ".join(["number", *columns]))
        if number in rows:
            line.fail(f"the number {number:g} comes twice")
        if not (number.is_integer() and first <= number < first + len(lines)):
            line.fail(
                f"{len(lines)} rows numbered from {first} have no {number:g}: is one missing?"
            )
        rows[number] = row
    return [rows[number] for number in sorted(rows)]
