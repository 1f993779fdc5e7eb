"""A native run's best solution and bounds, kept where they outlive its process.

They are written to a mapped file, which costs no system call and wakes nobody. A kill may come
between any two writes, so each part has two copies, and one word, written last, says which holds.
"""

import mmap
import os
from array import array
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from harness.runner.worker.timed.capture import MOST_BOUNDS
from solvers.outcome import Descent

# The words at the start of the file. Each copy of the values has its cost.
_SOLUTIONS, _END, _SIZE, _COSTS, _HEAD = 0, 1, 2, 3, 5
# A bound is one word in each of three rows: its CPU time, its objective and its checks.
_ROW = 2 * MOST_BOUNDS
_TIMES, _OBJECTIVES, _CHECKS, _VALUES = (_HEAD + row * _ROW for row in range(4))
_TICKS = 10_000  # in a second


class Kept(NamedTuple):
    """The files of one run."""

    incumbent: Path
    nearest: Path  # of local search, where the objective is the number of violated constraints
    duals: Path  # the bounds from the other side, with no values


class Incumbent:
    """The file is made at the first solution, unless it is opened before."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._words: memoryview | None = None

    def post(self, values: Sequence[int], objective: int, cpu_s: float | None) -> None:
        """Without `cpu_s` the solution is late, and serves only to prove the earlier bounds."""
        self.keep(values, objective)
        if cpu_s is not None:
            self.record(objective, cpu_s)

    def keep(self, values: Sequence[int], objective: int) -> None:
        size = len(values)
        words = self._words or self.open(size)
        count = words[_SOLUTIONS] + 1
        at = _VALUES + count % 2 * size
        words[at : at + size] = values if isinstance(values, memoryview) else array("q", values)
        words[_COSTS + count % 2] = objective
        words[_SOLUTIONS] = count

    def record(self, objective: int, cpu_s: float, checks: int = 0) -> None:
        """Adds a bound to the history, once the file is open."""
        if words := self._words:
            end = words[_END]
            if end % MOST_BOUNDS == MOST_BOUNDS - 1:
                end = _thin(words, end)
            words[_TIMES + end], words[_OBJECTIVES + end] = int(cpu_s * _TICKS), objective
            words[_CHECKS + end] = checks
            words[_END] = end + 1

    def bounds(self) -> list[tuple[float, int]]:
        return _bounds(self._words) if self._words else []

    def open(self, size: int) -> memoryview:
        file = os.open(self._path, os.O_RDWR | os.O_CREAT | os.O_TRUNC, 0o600)
        os.ftruncate(file, 8 * (_VALUES + 2 * size))
        self._words = words = memoryview(mmap.mmap(file, 0)).cast("q")
        os.close(file)
        words[_SIZE] = size
        return words


def _thin(words: memoryview, end: int) -> int:
    """Copies every other bound, with the first and the last, to the other half of the rows."""
    first = end - end % MOST_BOUNDS
    other, kept = MOST_BOUNDS - first, MOST_BOUNDS // 2
    for row in _TIMES, _OBJECTIVES, _CHECKS:
        words[row + other : row + other + kept] = words[row + first : row + end : 2]
    return other + kept


def _history(words: memoryview) -> Descent:
    end = words[_END]
    return [
        (words[_TIMES + at] / _TICKS, words[_CHECKS + at], words[_OBJECTIVES + at])
        for at in range(end - end % MOST_BOUNDS, end)
    ]


def _bounds(words: memoryview) -> list[tuple[float, int]]:
    return [(cpu_s, objective) for cpu_s, _, objective in _history(words)]


def left_behind(path: Path) -> tuple[list[int] | None, list[tuple[float, int]]]:
    """The last whole solution, and the bounds that came in time."""
    values, _, history = read_kept(path)
    return values, [(cpu_s, objective) for cpu_s, _, objective in history]


def read_kept(path: Path) -> tuple[list[int] | None, int, Descent]:
    """The last whole copy of the values, its cost, and the history."""
    words = memoryview(path.read_bytes() if path.exists() else b"").cast("q")
    if not words or not words[_SOLUTIONS]:
        return None, 0, []
    copy = words[_SOLUTIONS] % 2
    at = _VALUES + copy * words[_SIZE]
    return words[at : at + words[_SIZE]].tolist(), words[_COSTS + copy], _history(words)
