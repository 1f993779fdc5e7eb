"""Everything that backtracking undoes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, u64

from solvers.engine.propagator import Propagator
from solvers.engine.stack import Stack

if TYPE_CHECKING:
    from solvers.engine.variable import Variable


@final
class Snapshot:
    """A domain as it was before its first change at some level."""

    def __init__(self, variable: Variable) -> None:
        self.variable = variable
        self.lo: i64 = 0
        self.hi: i64 = 0
        self.first: i64 = 0
        self.last: i64 = 0
        self.size: i64 = 0
        self.word: u64 = 0
        self.saved_at: i64 = 0


@final
class Trail:
    """Changes at level 0 are for good.

    `snapshots[level_start():top]` holds each variable that changed at this level, once.
    `fixed` lists the ids of variables in the order that they lost their last alternative.
    `touched` lists those changed or restored since its reader last cleared their flags.
    """

    def __init__(self) -> None:
        self.level: i64 = 0
        self.snapshots = vec[Snapshot]()
        self.top: i64 = 0
        self.fixed: Final = Stack()
        self.touched: Final = Stack()
        self.cells = vec[Cells]()
        self.words = vec[Words]()
        self.propagators = vec[Propagator]()
        self.cell_log: Final = Stack()
        self.word_log: Final = Stack()
        self.entailed: Final = Stack()
        self._marks: Final = Stack()

    def push(self) -> None:
        self.level += 1
        self._marks.push_pair(self.cell_log.size, self.word_log.size)
        self._marks.push_pair(self.entailed.size, self.fixed.size)
        self._marks.push(self.top)

    def level_start(self) -> i64:
        return self._marks.items[self._marks.size - 1] if self.level > 0 else i64(0)

    def pop(self) -> None:
        self.level -= 1
        self._restore_domains(self._marks.pop())
        self.fixed.size = self._marks.pop()
        mark = self._marks.pop()
        while self.entailed.size > mark:
            woken = self.entailed.pop()
            self.propagators[woken].seen = 0
        self._restore_words(self._marks.pop())
        self._restore_cells(self._marks.pop())

    def save(self, x: Variable) -> None:
        top = self.top
        if top == len(self.snapshots):
            self.snapshots = append(self.snapshots, Snapshot(x))
        old = self.snapshots[top]
        self.top = top + 1
        old.variable = x
        old.lo = x.lo
        old.hi = x.hi
        old.first = x.first
        old.last = x.last
        old.size = x.size
        old.word = x.word
        old.saved_at = x.saved_at
        x.saved_at = self.level

    def touch(self, x: Variable) -> None:
        if not x.touched:
            x.touched = True
            self.touched.push(x.id)

    def _restore_domains(self, mark: i64) -> None:
        snapshots = self.snapshots
        for at in range(mark, self.top):
            old = snapshots[at]
            x = old.variable
            x.lo = old.lo
            x.hi = old.hi
            x.first = old.first
            x.last = old.last
            x.size = old.size
            x.word = old.word
            x.saved_at = old.saved_at
            self.touch(x)
        self.top = mark

    def _restore_cells(self, mark: i64) -> None:
        log, cells = self.cell_log.items, self.cells
        for at in range(self.cell_log.size - 2, mark - 2, -2):
            owner, index, old = log[at] >> 32, log[at] & 0xFFFFFFFF, log[at + 1]
            cells[owner].values[index] = old
        self.cell_log.size = mark

    def _restore_words(self, mark: i64) -> None:
        log, words = self.word_log.items, self.words
        for at in range(self.word_log.size - 2, mark - 2, -2):
            owner, index = log[at] >> 32, (log[at] & 0xFFFFFFFF) >> 1
            old = (u64(log[at + 1]) << 1) | u64(log[at] & 1)
            words[owner].values[index] = old
        self.word_log.size = mark


@final
class Cells:
    """Integers that backtracking restores. Read `values`; write through `put`."""

    def __init__(self, trail: Trail, count: i64, initial: i64 = 0) -> None:
        self.values: Final = vec[i64]([initial] * count)
        self._trail: Final = trail
        self._key: Final[i64] = len(trail.cells) << 32
        trail.cells = append(trail.cells, self)

    def put(self, index: i64, value: i64) -> None:
        old = self.values[index]
        if old != value and self._trail.level > 0:
            self._trail.cell_log.push_pair(self._key | index, old)
        self.values[index] = value


@final
class Words:
    """Bit sets that backtracking restores. Read `values`; write through `put`."""

    def __init__(self, trail: Trail, initial: vec[u64]) -> None:
        self.values: Final = initial[:]
        self._trail: Final = trail
        self._key: Final[i64] = len(trail.words) << 32
        trail.words = append(trail.words, self)

    def put(self, index: i64, word: u64) -> None:
        if self._trail.level > 0:
            # The log is signed, so the lowest bit of the old word travels with its address.
            old = self.values[index]
            self._trail.word_log.push_pair(self._key | (index << 1) | i64(old & 1), i64(old >> 1))
        self.values[index] = word
