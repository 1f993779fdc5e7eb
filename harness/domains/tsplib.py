"""The layout of TSPLIB and VRPLIB files: `KEY : value` lines, and sections of numbers."""

import re
from collections.abc import Collection, Sequence

from harness.domains.text import Line, numbered
from harness.xcsp.limits import MalformedError, excerpt, within

_KEYWORD = re.compile(r"(\w+)[\s:=,;]*(.*)")
_REMARKS = (
    "NAME",
    "COMMENT",
    "NODE_COORD_TYPE",
    "DISPLAY_DATA_TYPE",
    "DISPLAY_DATA_SECTION",
    "EOF",
)
_COMMON = ("TYPE", "DIMENSION", "EDGE_WEIGHT_TYPE", "NODE_COORD_SECTION")


def is_tsplib(lines: Sequence[Line]) -> bool:
    return any(re.match(r"(?i)\w+_SECTION|DIMENSION\b", line.text) for line in lines)


class Tsplib:
    """Anything above the first keyword is a title."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self.keys: dict[str, Line] = {}
        self._sections: dict[str, list[Line]] = {}
        key = ""
        for line in lines:
            found = _KEYWORD.match(line.text)
            if key == "EOF":
                line.fail("there is more after EOF")
            if key in self._sections and line.text[0] in "+-.0123456789":
                self._sections[key].append(line)
            elif found and (key or found[1].upper() in (*_COMMON, *_REMARKS) or "_" in found[1]):
                key = found[1].upper()
                if key in self.keys and key != "COMMENT":
                    line.fail(f"{key} comes twice")
                self.keys[key] = Line(line.number, found[2])
                if key.endswith("_SECTION"):
                    self._sections[key] = [self.keys[key]] if found[2] else []
            elif key:
                line.fail(f"expected a keyword, not {excerpt(line.text)}")

    def allow(self, keys: Collection[str]) -> None:
        for key, line in self.keys.items():
            if key not in (*_COMMON, *_REMARKS, *keys):
                line.fail(f"{excerpt(key)} is no keyword that arena reads for this problem")

    def line(self, key: str) -> Line:
        if key not in self.keys:
            raise MalformedError(f"it has no {key}")
        return self.keys[key]

    def choice(self, key: str, choices: Collection[str]) -> str:
        line = self.line(key)
        word = "".join(line.words[:1]).upper()
        if word not in choices:
            line.fail(f"{key} is {excerpt(word)}, but arena reads {', '.join(choices)}")
        return word

    def dimension(self, least: int, most: int) -> int:
        line = self.line("DIMENSION")
        count = line.integers(1, "DIMENSION")[0]
        within(count, most, "nodes")
        if count < least:
            line.fail(f"DIMENSION must be at least {least}")
        return count

    def section(self, key: str) -> list[Line]:
        self.line(key)
        return self._sections[key]

    def table(self, key: str, count: int, *columns: str) -> list[list[float]]:
        """A row for each node. Some writers number them from 0."""
        lines = self.section(key)
        if len(lines) != count:
            self.line(key).fail(f"DIMENSION is {count}, but {key} has {len(lines)} rows")
        return numbered(lines, int(all(line.words[0] != "0" for line in lines)), columns)
