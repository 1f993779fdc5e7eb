"""What gets compiled, and whether the compiled engine matches its sources."""

import hashlib
import os
from collections.abc import Iterable
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

from solvers.errors import InputError

PACKAGE = Path(__file__).parents[1]
STAMP = PACKAGE / "built-from"
INTERFACE = PACKAGE / "interface.json.gz"  # what users' classes are compiled against
# Their subpackages set them up, once a run, and are interpreted.
COMPILED_PACKAGES = (
    "engine",
    "learning",
    "propagators",
    "heuristics",
    "search",
    "classic",
    "local",
)


@cache
def compiled_sources() -> list[Path]:
    files = [file for name in COMPILED_PACKAGES for file in (PACKAGE / name).glob("*.py")]
    return sorted(file for file in files if file.name != "__init__.py")


def digest(files: Iterable[Path]) -> str:
    total = hashlib.sha256()
    for file in files:
        total.update(file.name.encode() + b"\0" + file.read_bytes() + b"\0")
    return total.hexdigest()[:16]


@cache
def fingerprint() -> str:
    """Changes with any code that can change a native run."""
    files = sorted(PACKAGE.rglob("*.py"))
    return digest(file for file in files if file.parent != PACKAGE / "external")


def _extensions() -> list[Path]:
    return [source.with_suffix(EXTENSION_SUFFIXES[0]) for source in compiled_sources()]


def is_compiled() -> bool:
    return any(file.exists() for file in _extensions())


def is_current() -> bool:
    whole = all(file.exists() for file in [STAMP, *_extensions()])
    return whole and STAMP.read_text() == digest(compiled_sources())


@cache
def require_compiled() -> None:
    """An extension module hides later edits to its source. Interpreted, the engine is about 100
    times slower, and its times mean nothing."""
    if is_current():
        return
    if is_compiled():
        raise InputError(
            "the compiled engine does not match its sources: "
            "start it with `python3 run.py`, which rebuilds it, or install it again"
        )
    if os.environ.get("ARENA_INTERPRETED") != "1":
        raise InputError(
            "the engine is not compiled: start it with `python3 run.py`, or install it with pip "
            "(to debug it uncompiled, set ARENA_INTERPRETED=1)"
        )
