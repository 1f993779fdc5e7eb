"""From an experiment's patterns to instance files."""

import glob
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from harness.xcsp import is_instance_file
from solvers.errors import InputError

Wanted = Callable[[Path], bool]


def find(pattern: str, base: Path, wanted: Wanted = is_instance_file) -> list[Path]:
    """The files that a name, a folder (to any depth) or a glob pattern stands for."""
    pattern = os.path.expanduser(pattern)  # noqa: PTH111 (Path would raise on an unknown user)
    if (base / pattern).is_file():  # named outright, whatever its extension
        return [_tidy(base / pattern)]
    names = [pattern]
    if not (base / pattern).is_dir():
        names = glob.glob(_any_case(pattern), root_dir=base, recursive=True)  # noqa: PTH207
    found: set[Path] = set()
    visited: set[Path] = set()
    for name in sorted(names):
        path = _tidy(base / name)
        found.update(filter(wanted, _walk(path, visited) if path.is_dir() else [path]))
    if not found:
        raise InputError(f"{pattern!r} matches no file to run on (looked from {base})")
    return sorted(found)


def _any_case(pattern: str) -> str:
    """`*.xml` also stands for `*.XML`."""

    def either(extension: re.Match[str]) -> str:
        return "".join(f"[{c.lower()}{c.upper()}]" if c.isalpha() else c for c in extension[0])

    return re.sub(r"(\.[A-Za-z0-9]+)+$", either, pattern)


def _tidy(path: Path) -> Path:
    """Links keep their own names, but `..` is followed as the system follows it."""
    return path.parent.resolve() / path.name if ".." in path.parts[:-1] else path


def _walk(folder: Path, visited: set[Path]) -> Iterator[Path]:
    if (real := folder.resolve()) in visited:
        return
    visited.add(real)
    with os.scandir(real if folder.name == ".." else folder) as entries:
        for entry in sorted(entries, key=lambda entry: entry.name):
            if entry.name.startswith("."):
                continue
            if entry.is_dir():
                yield from _walk(Path(entry.path), visited)
            else:
                yield Path(entry.path)
