"""What a landscape is taken of: a file, a generated instance, or a class of model B."""

import re
from pathlib import Path

from harness.suites import sources
from harness.suites.generators import Spec, specs
from solvers.model.problem import Problem

_CLASS = re.compile(r"(\d+)\.(\d+)\.(\d+(?:\.\d+)?)%\.(\d+(?:\.\d+)?)%")


def locate(source: Path | str, seed: int = 0) -> Path | Spec:
    """A class is written n.d.p1%.p2%, and the seed chooses its instance."""
    found = _CLASS.fullmatch(str(source))
    if not found or Path(source).exists():
        return sources.locate(source)
    n, d, p1, p2 = found.groups()
    return specs("B", seed=seed, n=n, m=d, p1=float(p1) / 100, p2=float(p2) / 100)[0]


def load(source: Path | str, seed: int = 0) -> Problem:
    return sources.load(locate(source, seed))
