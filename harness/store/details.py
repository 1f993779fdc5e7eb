"""The bulky parts of a run, read on demand."""

import json
import zlib
from dataclasses import dataclass
from pathlib import Path

from harness.store.database import reading

LARGEST_LOG = 1 << 26  # bytes; a runner writes far less


@dataclass(frozen=True)
class Transcript:
    command: list[str]
    log: str


def transcript(folder: Path, run: int) -> Transcript:
    with reading(folder) as database:
        row = database.execute("SELECT command, log FROM details WHERE run = ?", (run,)).fetchone()
        if row is None:
            return Transcript([], "")
        log = zlib.decompressobj().decompress(row[1], LARGEST_LOG)
        return Transcript(json.loads(row[0]), log.decode(errors="replace"))
