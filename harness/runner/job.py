"""One run to be done, and the interface of whatever does it."""

from dataclasses import dataclass
from typing import Protocol

from harness.entrants import Entrant
from harness.store.records import Limits, Run
from harness.suites.sources import Location


@dataclass(frozen=True, eq=False)
class Job:
    instance: str
    path: Location
    hash: str
    entrant: Entrant
    seed: int
    limits: Limits
    followers: tuple["Job", ...] = ()  # with these, it heads a batch on its instance
    timeline: bool = False  # whether a native run records its rounds

    def __str__(self) -> str:
        return f"{self.entrant.facts.name} on {self.instance}, seed {self.seed}"


@dataclass(frozen=True)
class Lost:
    """A run that our side failed to see through. It says nothing of the solver."""

    cause: str
    fatal: bool = False  # every other run would be lost in the same way
    certain: bool = False  # this one would be lost again


class LostError(Exception):
    def __init__(self, lost: Lost) -> None:
        self.lost = lost


@dataclass(frozen=True)
class Shared:
    """The first runs of a batch. If it got `stuck`, the next one needs a process of its own."""

    runs: list[Run]
    stuck: bool


Result = Run | Shared | Lost


class Pool(Protocol):
    def has_room(self) -> bool: ...

    def submit(self, job: Job) -> None: ...

    def collect(self, timeout: float) -> list[tuple[Job, Result]]: ...

    def close(self) -> None:
        """Ends the runs in flight."""
