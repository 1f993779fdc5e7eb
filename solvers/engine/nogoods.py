"""Nogoods from restarts, so that no run enters a subtree that an earlier one has refuted."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from solvers.engine.branchers import Brancher, exclude
from solvers.engine.network import Network
from solvers.engine.propagator import AT_ONCE, BOUNDS, FIXED, Propagator
from solvers.engine.stack import Stack
from solvers.engine.variable import Variable

BUCKETS: Final[i64] = 32


@final
class Nogoods(Propagator):
    """No nogood has all its literals true: two watched literals. A check is one literal looked at.

    A literal says that a variable lies in an interval. The nogoods of one branch share its
    positive decisions, so they take space linear in its length: nogood g has the literals from
    `starts[g]` up to `ends[g]`, and `owns[g]`, which stands at position `ends[g]`.

    Its watches 2g and 2g + 1 are chained in buckets: by variable and value for single values,
    and one more bucket a variable for wider intervals.
    """

    def __init__(self, network: Network) -> None:
        super().__init__(network, [], AT_ONCE)
        self.variables: Final = vec[Variable](network.variables)
        self.subjects: Final = Stack()
        self.lows: Final = Stack()
        self.highs: Final = Stack()
        self.starts: Final = Stack()
        self.ends: Final = Stack()
        self.owns: Final = Stack()
        self.positions: Final = Stack()
        self.chain: Final = Stack()
        self.heads: Final = Stack()
        self.units: Final = Stack()
        # By tag: twice the variable's id, plus 1 for intervals.
        self.buckets: Final = vec[i64]([-1] * (2 * len(network.variables)))

    def learn(self, branch: Brancher) -> None:
        """Call it before unwinding the branch, and `propagate` after."""
        last = branch.positive.size - 1
        while last >= 0 and branch.positive.items[last] != 0:
            last -= 1
        start = self.subjects.size
        for step in range(last):
            if branch.positive.items[step] != 0:
                self._copy(branch, step)
        end = start
        for step in range(last + 1):
            if branch.positive.items[step] != 0:
                end += 1
            elif end == start:
                self.units.push(self._copy(branch, step))
            else:
                self.starts.push(start)
                self.ends.push(end)
                self.owns.push(self._copy(branch, step))
                for position in range(end - 1, end + 1):
                    self.positions.push(position)
                    self.chain.push(-1)
                    self._attach(self.chain.size - 1)

    def propagate(self) -> bool:
        while self.units.size > 0:
            if not self._deny(self.units.pop()):
                return False
        return True

    def react(self, tag: i64) -> bool:
        number = tag >> 1
        bucket = self.buckets[tag]
        if tag & 1 == 0:
            bucket += self.variables[number].lo & (BUCKETS - 1)
        watch = self.heads.items[bucket]
        self.heads.items[bucket] = -1
        consistent = True
        while watch >= 0:
            following = self.chain.items[watch]
            consistent = consistent and self._revise(watch)
            self._attach(watch)
            watch = following
        return consistent

    def _revise(self, watch: i64) -> bool:
        """Moves the watch off a true literal, or else denies the last one that is not true."""
        nogood, twin = watch >> 1, watch ^ 1
        position, other = self.positions.items[watch], self.positions.items[twin]
        self.meter.spend(1)
        if not self._holds(self._literal(nogood, position)):
            return True
        last = self._literal(nogood, other)
        if self._is_false(last):
            return True
        start, end = self.starts.items[nogood], self.ends.items[nogood]
        for looked in range(end - start):
            position = position - 1 if position > start else end
            if position != other and not self._holds(self._literal(nogood, position)):
                self.positions.items[watch] = position
                self.meter.spend(looked)
                return True
        self.meter.spend(end - start)
        return self._deny(last)

    def _literal(self, nogood: i64, position: i64) -> i64:
        return self.owns.items[nogood] if position == self.ends.items[nogood] else position

    def _subject(self, literal: i64) -> Variable:
        number = self.subjects.items[literal]
        return self.variables[number]

    def _holds(self, literal: i64) -> bool:
        x = self._subject(literal)
        return x.lo >= self.lows.items[literal] and x.hi <= self.highs.items[literal]

    def _is_false(self, literal: i64) -> bool:
        x, low, high = self._subject(literal), self.lows.items[literal], self.highs.items[literal]
        return not x.has(low) if low == high else x.hi < low or x.lo > high

    def _deny(self, literal: i64) -> bool:
        return exclude(self._subject(literal), self.lows.items[literal], self.highs.items[literal])

    def _tag(self, literal: i64) -> i64:
        tag = 2 * self.subjects.items[literal]
        return tag if self.lows.items[literal] == self.highs.items[literal] else tag + 1

    def _attach(self, watch: i64) -> None:
        literal = self._literal(watch >> 1, self.positions.items[watch])
        tag = self._tag(literal)
        bucket = self.buckets[tag]
        if tag & 1 == 0:
            bucket += self.lows.items[literal] & (BUCKETS - 1)
        self.chain.items[watch] = self.heads.items[bucket]
        self.heads.items[bucket] = watch

    def _copy(self, branch: Brancher, step: i64) -> i64:
        literal = self.subjects.size
        self.subjects.push(branch.variables.items[step])
        self.lows.push(branch.lows.items[step])
        self.highs.push(branch.highs.items[step])
        tag = self._tag(literal)
        if self.buckets[tag] < 0:
            self.buckets[tag] = self.heads.size
            self._subject(literal).watch(self, FIXED if tag & 1 == 0 else BOUNDS, tag)
            count: i64 = BUCKETS if tag & 1 == 0 else i64(1)
            for _ in range(count):
                self.heads.push(-1)
        return literal
