"""What gets compiled, and whether the compiled engine matches its sources."""

import hashlib
import os
from collections.abc import Iterable
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

from solvers.errors import InputError

PACKAGE = Path(__file__).parent
STAMP = PACKAGE / "built-from"
COMPILED_PACKAGES = ("engine", "propagators", "heuristics", "local")


def compiled_sources() -> list[Path]:
    files = [file for name in COMPILED_PACKAGES for file in (PACKAGE / name).rglob("*.py")]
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


def is_compiled() -> bool:
    return (PACKAGE / "engine" / f"variable{EXTENSION_SUFFIXES[0]}").exists()


def is_current() -> bool:
    return is_compiled() and STAMP.exists() and STAMP.read_text() == digest(compiled_sources())


def refuse_stale() -> None:
    """An extension module hides later edits to its source."""
    if is_compiled() and not is_current():
        raise InputError(
            "the engine's sources changed after it was compiled: "
            "start it with `python3 run.py`, which rebuilds it, or install it again"
        )


def require_compiled() -> None:
    """Interpreted, the engine is about 100 times slower, and its times mean nothing."""
    refuse_stale()
    if not is_compiled() and os.environ.get("ARENA_INTERPRETED") != "1":
        raise InputError(
            "the engine is not compiled: start it with `python3 run.py`, or install it with pip "
            "(to debug it uncompiled, set ARENA_INTERPRETED=1)"
        )
