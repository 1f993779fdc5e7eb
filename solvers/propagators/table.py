"""Tables of any arity, with tuples as bits (Compact-Table, Demeulenaere et al. 2016)."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, u64

from solvers.engine.bits import FULL, bit, bits_upto, lowest, popcount, words_for
from solvers.engine.network import Network
from solvers.engine.propagator import AT_ONCE, DOMAIN, LINEAR, Propagator
from solvers.engine.trail import Cells, Words
from solvers.engine.variable import Variable

ABSENT: Final[i64] = -1  # a cell whose value is outside the universe
ANY: Final[i64] = -2


@final
class Column:
    """For each index of a universe, the tuples that hold it; in one more row, those with a star.

    Shared among constraints.
    """

    def __init__(self, indices: object, count: i64) -> None:
        cells: vec[i64] = vec[i64](indices)  # type: ignore[call-overload]
        width = words_for(len(cells))
        bits = vec[u64]([0] * ((count + 1) * width))
        starred = False
        for row in range(len(cells)):
            if cells[row] != ABSENT:
                index = count if cells[row] == ANY else cells[row]
                bits[index * width + (row >> 6)] |= bit(row)
                starred = starred or index == count
        self.bits: Final = bits
        self.stars: Final = count * width
        self.starred: Final = starred
        self.tuples: Final = len(cells)


@final
class SmallTable(Propagator):
    """The scope takes one of at most 64 tuples, over one-word domains. Domain consistent.

    It keeps no state. A check is one value.
    """

    def __init__(self, network: Network, scope: list[Variable], columns: list[Column]) -> None:
        super().__init__(network, scope, AT_ONCE, True)
        self.columns: Final = vec[Column](columns)
        self.watch_all(DOMAIN)

    def propagate(self) -> bool:
        valid = FULL
        checks: i64 = 0
        for position in range(len(self.scope)):
            column, left = self.columns[position], self.scope[position].word
            union = column.bits[column.stars]
            while left != 0:
                index = lowest(left)
                union |= column.bits[index]
                left &= left - 1
                checks += 1
            valid &= union
        self.meter.checks += checks
        if valid == 0:
            return False
        free: i64 = 0
        for position in range(len(self.scope)):
            x = self.scope[position]
            column = self.columns[position]
            if x.size > 1 and column.bits[column.stars] & valid == 0:
                left = x.word
                kept: u64 = 0
                while left != 0:
                    index = lowest(left)
                    kept |= bit(index) if column.bits[index] & valid != 0 else u64(0)
                    left &= left - 1
                x.keep_word(kept)
            free += 1 if x.size > 1 else 0
        return free > 1 or self.entail()


class TupleBits(Propagator):
    """Keeps the set of tuples that the domains still allow. A check is one word of that set."""

    def __init__(
        self, network: Network, scope: list[Variable], columns: list[Column], idempotent: bool
    ) -> None:
        super().__init__(network, scope, LINEAR, idempotent)
        width = words_for(columns[0].tuples)
        everything = vec[u64]([FULL] * width)
        everything[width - 1] = bits_upto(columns[0].tuples - 1)
        starts = vec[i64]([0])
        for x in scope:
            starts = append(starts, starts[-1] + words_for(x.universe.count))
        self.columns: Final = vec[Column](columns)
        self.width: Final = width
        self.valid: Final = Words(network.trail, everything)
        self.order: Final = vec[i64](range(width))  # words that are not 0 come first
        self.live: Final = Cells(network.trail, 1, width)
        self.sizes: Final = Cells(network.trail, len(scope))  # as last seen; 0 before that
        self.starts: Final = starts
        self.domains: Final = Words(network.trail, vec[u64]([0] * starts[-1]))
        self.scratch: Final = vec[u64]([0] * width)
        self.watch_all(DOMAIN)

    def update(self, position: i64) -> None:
        """Drops the tuples that this variable's removals have made invalid."""
        x, column, start = self.scope[position], self.columns[position], self.starts[position]
        live, removed = self.live.values[0], self.sizes.values[position] - x.size
        by_removals = 0 < removed < x.size
        self.meter.spend(live * (removed if by_removals else x.size))
        for at in range(live):
            word = column.stars + self.order[at]
            self.scratch[at] = column.bits[word] if column.starred and not by_removals else u64(0)
        first = i64(0) if by_removals else x.first >> 6
        end = self.starts[position + 1] - start if by_removals else (x.last >> 6) + 1
        for k in range(first, end):
            now = x.mask(k)
            left = self.domains.values[start + k] & ~now if by_removals else now
            while left != 0:
                row = ((k << 6) + lowest(left)) * self.width
                left &= left - 1
                for at in range(live):
                    word = row + self.order[at]
                    self.scratch[at] |= column.bits[word]
        flip: u64 = FULL if by_removals else u64(0)
        for at in range(live - 1, i64(-1), -1):
            k = self.order[at]
            old = self.valid.values[k]
            new = old & (self.scratch[at] ^ flip)
            if new != old:
                self.valid.put(k, new)
                if new == 0:
                    live -= 1
                    self.order[at] = self.order[live]
                    self.order[live] = k
        self.live.put(0, live)
        self.remember(position)

    def remember(self, position: i64) -> None:
        x, start = self.scope[position], self.starts[position]
        self.sizes.put(position, x.size)
        if x.size > 2:  # a smaller domain is never updated by its removals
            for k in range(self.starts[position + 1] - start):
                now = x.mask(k)
                if now != self.domains.values[start + k]:
                    self.domains.put(start + k, now)


@final
class CompactTable(TupleBits):
    """The scope takes one of the tuples, which may hold stars. Domain consistent."""

    def __init__(self, network: Network, scope: list[Variable], columns: list[Column]) -> None:
        super().__init__(network, scope, columns, True)
        firsts = vec[i64]([0])
        for x in scope:
            firsts = append(firsts, firsts[-1] + x.universe.count)
        self.firsts: Final = firsts
        self.residues: Final = vec[i64]([0] * firsts[-1])

    def propagate(self) -> bool:
        changes: i64 = 0
        only: i64 = -1
        for position in range(len(self.scope)):
            if self.scope[position].size != self.sizes.values[position]:
                changes += 1
                only = position if changes == 1 else i64(-1)
                self.update(position)
                if self.live.values[0] == 0:
                    return False
        if changes == 0:
            return True
        free: i64 = 0
        for position in range(len(self.scope)):
            x = self.scope[position]
            if x.size > 1 and position != only:
                self._filter(position, x)
            free += 1 if x.size > 1 else 0
        return free > 1 or self.entail()

    def _filter(self, position: i64, x: Variable) -> None:
        column, first, live = self.columns[position], self.firsts[position], self.live.values[0]
        if column.starred:
            for at in range(live):
                word = self.order[at]
                if column.bits[column.stars + word] & self.valid.values[word] != 0:
                    return
        size = checks = x.size
        for k in range(x.first >> 6, (x.last >> 6) + 1):
            left = x.mask(k)
            kept = left
            while left != 0:
                index = (k << 6) + lowest(left)
                left &= left - 1
                row, slot = index * self.width, first + index
                word = self.residues[slot]
                if column.bits[row + word] & self.valid.values[word] != 0:
                    continue
                at = 0
                while at < live:
                    word = self.order[at]
                    if column.bits[row + word] & self.valid.values[word] != 0:
                        self.residues[slot] = word
                        break
                    at += 1
                checks += at
                if at == live:
                    kept ^= bit(index)
            x.keep(k, kept)  # a valid tuple is left, so some value is
        if x.size != size:
            self.remember(position)
        self.meter.spend(checks)


@final
class ConflictTable(TupleBits):
    """The scope takes none of the tuples, which are distinct and hold no star. Domain consistent.

    A value goes when its conflicts cover all combinations of the other variables.
    """

    def __init__(self, network: Network, scope: list[Variable], columns: list[Column]) -> None:
        super().__init__(network, scope, columns, False)

    def propagate(self) -> bool:
        enough = self.width << 6
        for position in range(len(self.scope)):
            if self.scope[position].size != self.sizes.values[position]:
                self.update(position)
        if self.live.values[0] == 0:
            return self.entail()
        combinations: i64 = 1
        largest: i64 = 1
        for x in self.scope:
            largest = max(largest, x.size)
        for x in self.scope:
            combinations *= x.size
            if combinations > enough * largest:
                return True
        for position in range(len(self.scope)):
            x = self.scope[position]
            others = combinations // x.size
            index = x.first
            while others <= enough and index <= x.last:
                if self._conflicts(position, index) == others and not x.remove_index(index):
                    return False
                index = x.next_index(index)
        return True

    def _conflicts(self, position: i64, index: i64) -> i64:
        column, row = self.columns[position], index * self.width
        total: i64 = 0
        for at in range(self.live.values[0]):
            word = self.order[at]
            total += popcount(column.bits[row + word] & self.valid.values[word])
        self.meter.spend(self.live.values[0])
        return total
