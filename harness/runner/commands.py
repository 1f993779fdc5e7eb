"""Command templates: argument lists with `{placeholders}` and paths. No shell sees them."""

import os
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from solvers.errors import InputError, unknown

# Each placeholder that the runner fills, and the limit that it gives away.
PLACEHOLDERS = {
    "instance": None,
    "seed": None,
    "scratch": None,
    "here": None,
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


def anchored(word: str, base: Path) -> tuple[str, Path | None]:
    """Runs start in a scratch folder, so `file` and `--key=file` become absolute.

    Returns the word, and the path that it names, if any.
    """
    key, equals, value = word.partition("=")
    for prefix, name in ("", word), (key + equals, value):
        path = base / name
        # os.path, since a word may be too long to be a path at all
        if os.path.isfile(path) or (("/" in name or name in (".", "..")) and os.path.isdir(path)):  # noqa: PTH112, PTH113
            return (
                word if name.startswith("/") else f"{prefix}{base}/{name.removeprefix('./')}"
            ), path
    return word, None
