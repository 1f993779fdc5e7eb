"""What a results folder holds, as plain records."""

import re
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any, Literal, cast

from solvers.outcome import Descent, Status

Kind = Literal["csp", "min", "max"]
Limit = Literal["cpu_s", "wall_s", "memory_mb", "checks", "nodes"]
UNCOMPILED = " uncompiled"  # ends the version of an engine whose times mean nothing


class Ending(StrEnum):
    """How a run ended: the `outcome` column."""

    SOLVED = "solved"
    TIMEOUT = "timeout"
    MEMORY = "out of memory"
    CHECKS = "out of checks"
    NODES = "out of nodes"
    GAVE_UP = "gave up"  # ended by itself within its limits, undecided
    CRASHED = "crashed"
    UNSUPPORTED = "unsupported"
    BAD_INSTANCE = "bad instance"
    WRONG = "wrong"


FAILURES = (Ending.WRONG, Ending.CRASHED, Ending.BAD_INSTANCE, Ending.UNSUPPORTED)


@dataclass(frozen=True)
class Limits:
    """What one run may spend. None is no limit."""

    cpu_s: float | None = None
    wall_s: float | None = None
    memory_mb: int | None = None
    checks: int | None = None
    nodes: int | None = None
    cores: int | None = None  # the processors of a parallel run; None is one

    def passed(self, **spent: float) -> Limit | None:
        """The first of these limits that the amount spent exceeds."""
        for name, amount in spent.items():
            if (limit := getattr(self, name)) is not None and amount > limit:
                return cast(Limit, name)
        return None

    def __str__(self) -> str:
        return ", ".join(f"{key}={value:.12g}" for key, value in asdict(self).items() if value)


@dataclass(frozen=True)
class InstanceFacts:
    name: str  # unique within an experiment
    hash: str  # of the file; imported results, which have none, use the name
    family: str
    path: str = ""
    kind: Kind | None = None  # None until a run has read the file
    content: str | None = None  # the same for all copies of the instance; None if unknown


def family_of(name: str) -> str:
    """The first word of the file's name, less its number: `frb` for `frb30-15-1`."""
    word = re.split(r"(?<=.)[-_.,\s]", name.rpartition("/")[2], maxsplit=1)[0]
    return word.rstrip("0123456789") or word


@dataclass(frozen=True)
class EntrantFacts:
    """`definition` and `version` are an entrant's identity; its name is only a label."""

    name: str
    solver: str  # "native", a peer's name, or else the name of the entrant's table
    definition: dict[str, Any] = field(default_factory=dict)
    version: str = ""
    profile: str | None = None
    interpreted: bool = False
    # The hashes of the further programs that its stored runs were seen to start, by name.
    programs: dict[str, str] = field(default_factory=dict, compare=False)


@dataclass
class Run:
    """One finished run."""

    status: Status  # what the solver claimed within its limits
    outcome: Ending
    objective: int | None = None
    verified: bool = False  # it gave a solution, which passed the checker
    cpu_s: float | None = None
    wall_s: float | None = None
    memory_mb: float | None = None
    nodes: int | None = None
    fails: int | None = None
    checks: int | None = None
    restarts: int | None = None
    clauses: int | None = None  # learnt from failures, with their mean length and LBD
    clause_length: float | None = None
    clause_lbd: float | None = None
    stopped_by: Limit | None = None
    message: str = ""
    kind: Kind | None = None  # of the instance
    hardware: str = ""
    bounds: list[tuple[float, int]] = field(default_factory=list)  # (CPU seconds, objective)
    dual_bounds: list[tuple[float, int]] = field(default_factory=list)  # from the other side
    plays: dict[str, int] = field(default_factory=dict)
    command: list[str] = field(default_factory=list)
    log: str = ""
    violated: int | None = None  # local search: the fewest violated constraints, verified
    descent: Descent = field(default_factory=list)
    # Seconds that a native run was spared: the engine's start, and what a batch saved it besides.
    start_up_s: float | None = None
    saved_s: float | None = None
    programs: dict[str, str] = field(default_factory=dict)  # as in `EntrantFacts`
    timeline: list[dict[str, Any]] = field(default_factory=list)  # of a replay; never stored
