"""The state of a race, which is saved so that the race can go on."""

from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from harness.tuning.costs import Seen
from solvers.errors import InputError

VERSION = 1
DEFAULT = "default"  # the key of the entrant as the file has it


class Candidate(Struct, eq=False):
    """`key` is the same for all values that make the same search."""

    key: str
    values: dict[str, Any]
    runs: dict[int, Seen] = {}  # by case
    state: Literal["racing", "beaten", "wrong", "incumbent"] = "racing"
    standing: float | None = None  # for the sampler: an estimate of log(its cost / the default's)
    chances: int = 1  # doubles each time that it is proposed again


class Record(Struct):
    """The first candidate is the default."""

    task: str = ""  # a hash of all that the results depend on
    candidates: list[Candidate] = []
    reigns: list[tuple[float, int]] = []  # each incumbent, after what had been spent when it won
    leads: list[float] = []  # the latest amounts by which a challenger beat the incumbent in a run
    spent_s: float = 0.0
    runs: int = 0
    capped: int = 0
    refused: int = 0  # proposals that make no valid configuration
    closed_at: float = 0.0  # the budget that has been used up
    exhausted: bool = False  # it ended for lack of anything to try
    written: str = ""  # a hash of the experiment file that was last written
    version: int = VERSION

    def __post_init__(self) -> None:
        known = all(0 <= index < len(self.candidates) for _, index in self.reigns)
        if not known or bool(self.reigns) != bool(self.candidates):
            raise ValueError("the incumbents are not among the candidates")

    def save(self, path: Path) -> None:
        draft = path.with_name(f".{path.name}")
        draft.write_bytes(msgspec.json.encode(self))
        draft.replace(path)


class _Versioned(Struct):
    version: int


def load_record(path: Path) -> Record:
    """An empty one, if there is no file."""
    if not path.exists():
        return Record()
    try:
        content = path.read_bytes()
        if (version := msgspec.json.decode(content, type=_Versioned).version) != VERSION:
            raise InputError(f"{path}: has format {version}, and this arena reads {VERSION}")
        return msgspec.json.decode(content, type=Record)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        advice = "delete it to race again; the stored runs will be reused"
        raise InputError(f"{path}: is damaged ({error}); {advice}") from error
