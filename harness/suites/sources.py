"""An instance comes from a file, or from a generator's spec."""

from pathlib import Path
from typing import TypeAlias

from harness.suites.generators import PREFIX, Spec
from harness.xcsp import read
from solvers.model.problem import Problem

Location: TypeAlias = Path | Spec


def locate(text: str | Path) -> Location:
    """The inverse of `str`."""
    return Spec.parse(str(text)) if str(text).startswith(PREFIX) else Path(text)


def load(location: Location) -> Problem:
    return location.problem() if isinstance(location, Spec) else read(location)
