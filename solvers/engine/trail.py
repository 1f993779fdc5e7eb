"""Everything that backtracking undoes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, u64

from solvers.engine.history import History
from solvers.engine.marks import Marks
from solvers.engine.propagator import Propagator
from solvers.engine.stack import Stack, WordStack

if TYPE_CHECKING:
    from solvers.engine.variable import Variable


@final
class Snapshot:
    """A domain as it was before its first change at some level."""

    def __init__(self) -> None:
        self.number: i64 = 0  # the variable's id
        self.lo: i64 = 0
        self.hi: i64 = 0
        self.first: i64 = 0
        self.last: i64 = 0
        self.size: i64 = 0
        self.word: u64 = 0
        self.saved_at: i64 = 0


@final
class Level:
    """Where each part of the trail stood when a level began."""

    def __init__(self) -> None:
        self.stamp: i64 = 0
        self.snapshots: i64 = 0
        self.fixed: i64 = 0
        self.entailed: i64 = 0
        self.cells: i64 = 0
        self.words: i64 = 0
        self.frames: i64 = 0


@final
class Feed:
    """After `Trail.collect`, `changed` has the id of each variable whose domain is not as it was at
    the call before. What was done and undone in between costs the feed nothing."""

    def __init__(self, count: i64) -> None:
        self.changed: Final = Marks(count)
        self.read: i64 = 0  # it knows of this many snapshots
        for number in range(count):
            self.changed.add(number)


@final
class Trail:
    """Changes at level 0 are for good.

    `snapshots[began.snapshots:top]` holds each variable that changed at this level, once.
    `fixed` lists the ids of variables in the order that they lost their last alternative.
    `frames` is room for any state: what is claimed at a level is given up with it.
    """

    def __init__(self, variables: vec[Variable]) -> None:
        self.level: i64 = 0
        self.stamp: i64 = 1  # a variable is saved once for each of these
        self.top: i64 = 0
        self.began = Level()
        self.snapshots = vec[Snapshot]()
        self.fixed: Final = Stack()
        self.entailed: Final = Stack()
        self.frames: Final = WordStack()
        self.cell_log: Final = Stack()
        self.word_log: Final = WordStack()
        self.variables = variables
        self.propagators = vec[Propagator]()
        self.cells = vec[ReversibleInts]()
        self.words = vec[ReversibleWords]()
        self.history: History | None = None  # while it is whole
        self._levels = vec[Level]([self.began])
        self._feeds = vec[Feed]()
        self._again: Final = Stack()  # ids of variables that changed and needed no snapshot

    def push(self) -> None:
        self._renew()
        level = self.level + 1
        if level == len(self._levels):
            self._levels = append(self._levels, Level())
        began = self._levels[level]
        began.stamp = self.stamp
        began.snapshots = self.top
        began.fixed = self.fixed.size
        began.entailed = self.entailed.size
        began.cells = self.cell_log.size
        began.words = self.word_log.size
        began.frames = self.frames.size
        self.level = level
        self.began = began

    def pop(self) -> None:
        began, level = self.began, self.level - 1
        self.level = level
        self.began = self._levels[level]
        self._again.size = 0
        self.fixed.size = began.fixed
        self.frames.size = began.frames
        self._restore_domains(began.snapshots)
        if self.history is not None:
            self.history.backtrack(level)
        while self.entailed.size > began.entailed:
            woken = self.entailed.pop()
            self.propagators[woken].seen = 0
        if self.word_log.size > began.words:
            self._restore_words(began.words)
        if self.cell_log.size > began.cells:
            self._restore_cells(began.cells)

    def save(self, x: Variable) -> None:
        if x.saved_at >= self.began.stamp:
            self._again.push(x.id)
        else:
            top = self.top
            if top == len(self.snapshots):
                self.snapshots = append(self.snapshots, Snapshot())
            old = self.snapshots[top]
            self.top = top + 1
            old.number = x.id
            old.lo = x.lo
            old.hi = x.hi
            old.first = x.first
            old.last = x.last
            old.size = x.size
            old.word = x.word
            old.saved_at = x.saved_at
        x.saved_at = self.stamp

    def subscribe(self) -> Feed:
        """The new feed starts with all variables."""
        feed = Feed(len(self.variables))
        self._feeds = append(self._feeds, feed)
        return feed

    def end_feeds(self) -> None:
        self._feeds = vec[Feed]()

    def collect(self, feed: Feed) -> None:
        self._renew()
        self._tell(feed, feed.read, self.top)
        feed.read = self.top

    def _renew(self) -> None:
        """Passes on the changes that left no snapshot, and watches for the next ones."""
        self.stamp += 1
        if self._again.size > 0:
            for feed in self._feeds:
                if feed.read > self.began.snapshots or self.level == 0:
                    for at in range(self._again.size):
                        feed.changed.add(self._again.items[at])
            self._again.size = 0

    def _tell(self, feed: Feed, start: i64, end: i64) -> None:
        for at in range(start, end):
            feed.changed.add(self.snapshots[at].number)

    def _restore_domains(self, mark: i64) -> None:
        for at in range(mark, self.top):
            old = self.snapshots[at]
            x = self.variables[old.number]
            x.lo = old.lo
            x.hi = old.hi
            x.first = old.first
            x.last = old.last
            x.size = old.size
            x.word = old.word
            x.saved_at = old.saved_at
        self.top = mark
        for feed in self._feeds:
            if feed.read > mark:
                self._tell(feed, mark, feed.read)
                feed.read = mark

    def _restore_cells(self, mark: i64) -> None:
        log, cells = self.cell_log.items, self.cells
        for at in range(self.cell_log.size - 2, mark - 2, -2):
            owner, index, old = log[at] >> 32, log[at] & 0xFFFFFFFF, log[at + 1]
            cells[owner].values[index] = old
        self.cell_log.size = mark

    def _restore_words(self, mark: i64) -> None:
        log, words = self.word_log.items, self.words
        for at in range(self.word_log.size - 2, mark - 2, -2):
            owner, index, old = i64(log[at] >> 32), i64(log[at] & 0xFFFFFFFF), log[at + 1]
            words[owner].values[index] = old
        self.word_log.size = mark


@final
class ReversibleInts:
    """Integers that backtracking restores. Read `values`; write through `put`."""

    def __init__(self, trail: Trail, count: i64, initial: i64 = 0) -> None:
        self.values: Final = vec[i64]([initial] * count)
        self._trail: Final = trail
        self._key: Final[i64] = len(trail.cells) << 32
        trail.cells = append(trail.cells, self)

    def put(self, index: i64, value: i64) -> None:
        old = self.values[index]
        if old != value:
            self.values[index] = value
            if self._trail.level > 0:
                self._trail.cell_log.push_pair(self._key | index, old)


@final
class ReversibleWords:
    """Bit sets that backtracking restores. Read `values`; write through `put`."""

    def __init__(self, trail: Trail, initial: vec[u64]) -> None:
        self.values: Final = initial[:]
        self._trail: Final = trail
        self._key: Final[i64] = len(trail.words) << 32
        trail.words = append(trail.words, self)

    def put(self, index: i64, word: u64) -> None:
        old = self.values[index]
        self.values[index] = word
        if self._trail.level > 0:
            at = self._trail.word_log.claim(2)
            log = self._trail.word_log.items
            log[at] = u64(self._key | index)
            log[at + 1] = old
