"""An instance comes from a file, a PyCSP3 model or a generator's spec."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from harness.store.hashes import digest
from harness.suites.generators import PREFIX, Spec
from harness.xcsp import read
from solvers.errors import InputError
from solvers.model.problem import Problem

Location: TypeAlias = Path | Spec


def locate(text: str | Path) -> Location:
    """The inverse of `str`."""
    return Spec.parse(str(text)) if str(text).startswith(PREFIX) else Path(text)


def load(location: Location) -> Problem:
    return location.problem() if isinstance(location, Spec) else read(location)


def hash_of(location: Location) -> str:
    return location.hash if isinstance(location, Spec) else digest(location)


def instance_file(file: Path, data: Sequence[str] = (), variant: str | None = None) -> Path:
    """The file itself, unless it is a PyCSP3 model: that is compiled, with its data and variant."""
    if file.suffix.lower() == ".py":
        from harness.suites.models import compile_model

        return compile_model(file, data[0] if len(data) == 1 else data, variant)
    if data or variant:
        raise InputError(f"{file}: --data and --variant are for a PyCSP3 model, a .py file")
    return file
