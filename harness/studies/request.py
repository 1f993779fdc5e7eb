"""What a user asks of a study."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from pathlib import Path

from solvers.errors import InputError


@dataclass(frozen=True)
class Request:
    out: Path
    suite: Sequence[str]
    time_limit: float | None
    quick: bool
    seeds: int | None  # None leaves that to the study
    jobs: int | None

    def __post_init__(self) -> None:
        if self.time_limit is not None and not 0 < self.time_limit < inf:
            raise InputError(f"the time limit must be a positive number, not {self.time_limit:g}")
