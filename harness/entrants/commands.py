"""Command templates: argument lists with `{placeholders}` and paths. No shell sees them."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from solvers.errors import InputError, unknown

# Each placeholder that the runner fills, and the limit that it gives away.
PLACEHOLDERS = {
    "instance": None,
    "seed": None,
    "scratch": None,
    "here": None,
    "cores": "cores",
    "cpu_s": "cpu_s",
    "wall_s": "wall_s",
    "memory_mb": "memory_mb",
    "heap_mb": "memory_mb",
}
_FIELD = re.compile(r"(?<!\$)\{(\{[A-Za-z_]\w*\}|[A-Za-z_]\w*)\}")


def fields(words: Iterable[str]) -> set[str]:
    return {name for word in words for name in _FIELD.findall(word) if name[0] != "{"}


def require_known(words: Sequence[str], options: Iterable[str]) -> None:
    known = {*PLACEHOLDERS, *options}
    for name in sorted(fields(words) - known):
        raise InputError(f"{unknown('placeholder', name, known)} ({{{{{name}}}}} is a literal one)")


def fill(words: Iterable[str], values: Mapping[str, object], *, final: bool) -> list[str]:
    """Replaces the given placeholders. The final pass also turns `{{x}}` into `{x}`."""

    def replace(match: re.Match[str]) -> str:
        if match[1] in values:
            return show(values[match[1]])
        return match[1] if final and match[1][0] == "{" else match[0]

    return [_FIELD.sub(replace, word) for word in words]


def literal(value: Any) -> Any:
    """A value whose braces `fill` will not take for a placeholder."""
    return _FIELD.sub(r"{\g<0>}", value) if isinstance(value, str) else value


def show(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def program(word: str, base: Path) -> Path:
    """As a shell in `base` would find it. Links stay: a virtual environment's Python is one."""
    path = base / os.path.expanduser(word)  # noqa: PTH111 (Path would raise on an unknown user)
    if "/" not in word:
        if found := shutil.which(word):
            return Path(found).absolute()
        hint = f"; write ./{word} for the file beside the experiment" if path.is_file() else ""
        raise InputError(f"the program {word!r} is not on the PATH{hint}")
    if not path.is_file():
        raise InputError(f"{path}: no such program")
    if not os.access(path, os.X_OK):
        raise InputError(f"{path} is not executable: chmod +x it, or name its interpreter first")
    return path


def anchored(word: str, base: Path) -> tuple[str, list[Path]]:
    """Runs start in a scratch folder, so `file`, `--key=file` and `a.jar:b.jar` become absolute.

    Returns the word, and the paths that it names.
    """
    key, equals, value = word.partition("=")
    for prefix, text in ("", word), (key + equals, value):
        for names in [text], text.split(":"):
            if all(_is_path(name, base) for name in names):
                whole = (n if n[0] == "/" else f"{base}/{n.removeprefix('./')}" for n in names)
                return prefix + ":".join(whole), [base / name for name in names]
    # The rest stays as it is, but the files of `/lib/*:/a.jar` are still the solver's.
    return word, [Path(n) for n in re.split("[:=]", word) if n[:1] == "/" and _is_path(n, base)]


def listed_files(names: Iterable[str], base: Path) -> Iterator[Path]:
    """What an entrant's `files` stand for."""
    for path in (base / name for name in names):
        inside = sorted(path.rglob("*")) if path.is_dir() else [path]
        found = [one for one in inside if one.is_file() and "__pycache__" not in one.parts]
        if not found:
            raise InputError(f"{path}: no such file")
        yield from found


def _is_path(name: str, base: Path) -> bool:
    # os.path, since a word may be too long to be a path at all
    folder = ("/" in name or name in (".", "..")) and os.path.isdir(base / name)  # noqa: PTH112
    return folder or os.path.isfile(base / name)  # noqa: PTH113
