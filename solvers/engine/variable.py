"""Integer variables: one interface over three ways to store a domain."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, u64

from solvers.engine.bits import FULL, bit, bits_from, bits_upto, highest, lowest, popcount
from solvers.engine.gaps import Gaps
from solvers.engine.history import BITS, ENDLESS, RANGE, VALUE
from solvers.engine.meter import Meter
from solvers.engine.propagator import DOMAIN, EVENT_BITS, FIXED, LOWER, UPPER, Propagator
from solvers.engine.trail import ReversibleWords, Trail
from solvers.engine.universe import Universe, span_mask

if TYPE_CHECKING:
    from solvers.engine.queue import Queue


@final
class Variable:
    """A domain holds `size` values, from `lo` to `hi`; their indices run from `first` to `last`.

    A `small` domain is the one `word`. A wide one has a word for every 64 indices, and a `huge`
    one a list of gaps; in both, what lies outside the bounds is stale and ignored. Every operation
    is exact for all three, except that a huge domain has no `mask` and no `keep`.

    A change returns False if it would empty the domain, which it then leaves as it was.
    """

    def __init__(self, number: i64, universe: Universe, trail: Trail, queue: Queue) -> None:
        self.lo: i64 = universe.base
        self.hi: i64 = universe.top
        self.size: i64 = universe.size
        self.place: i64 = -1  # among the candidates of the search
        self.word: u64 = universe.words[0] if universe.count <= 64 else u64(0)
        self.first: i64 = 0
        self.last: i64 = universe.count - 1
        self.events: i64 = 0  # not yet told to the watchers; other than 0 while queued
        self.changed_at: i64 = 0  # on the queue's clock
        self.saved_at: i64 = 0  # the trail's stamp when it last heard of a change
        self.phase: i64 = universe.base  # the value that it was last fixed to
        self.small: Final = universe.count <= 64
        self.huge: Final = universe.huge
        self._plain: Final = universe.count <= 64 and universe.dense  # a bit for each integer
        self.in_clauses = False  # a learnt clause watches it
        self.lazy = False  # a watcher leaves it values until the search tries them
        self._base: Final = universe.base
        self.id: Final = number
        self.universe: Final = universe
        self.watchers = vec[Propagator]()
        self.codes = vec[i64]()  # for each watcher: its tag, above the events that wake it
        self.eager_start: i64 = 0  # watchers outside this span wait for it to be fixed
        self.eager_end: i64 = 0
        self.bulk: Final[i64] = 1 + (len(universe.words) >> 6)  # what a look at it may cost
        self._trail: Final = trail
        self._queue: Final = queue
        self._bits = universe.words  # shared until the first hole
        self._words: ReversibleWords | None = None
        self._gaps: Final = _initial_gaps(universe, trail, queue.meter)
        self.latest: i64 = -1  # its chain of changes in the history
        self.earliest: i64 = -1

    def watch(self, propagator: Propagator, events: i64, tag: i64 = 0) -> None:
        """Calls `propagator.react(tag)` after any of these events."""
        if events != FIXED:
            if self.eager_end == 0:
                self.eager_start = len(self.codes)
            self.eager_end = len(self.codes) + 1
        self.watchers = append(self.watchers, propagator)
        self.codes = append(self.codes, (tag << EVENT_BITS) | events)

    def vetoed(self, value: i64) -> bool:
        """Asks the watchers of a `lazy` variable. If True, propagating will remove the value."""
        objected = False
        for at in range(len(self.codes)):
            objected = self.watchers[at].objects(self.codes[at] >> EVENT_BITS, value) or objected
        return objected

    # Reading, by value

    def has(self, value: i64) -> bool:
        if self._plain:
            return self.word & self._bit_of(value) != 0
        if value < self.lo or value > self.hi:
            return False
        index = self.universe.index(value)
        return index >= 0 and self.has_index(index)

    def next(self, value: i64) -> i64:
        """The least value above this one; past `hi` if there is none."""
        if value < self.lo:
            return self.lo
        if value >= self.hi:
            return value + 1
        return self.universe.value(self.next_index(self.universe.ceiling(value + 1) - 1))

    def previous(self, value: i64) -> i64:
        """The greatest value below this one; below `lo` if there is none."""
        if value > self.hi:
            return self.hi
        if value <= self.lo:
            return value - 1
        return self.universe.value(self.previous_index(self.universe.floor(value - 1) + 1))

    def count_between(self, low: i64, high: i64) -> i64:
        """How many values lie in `low..high`."""
        low, high = max(low, self.lo), min(high, self.hi)
        if low > high:
            return 0
        return self._count(self.universe.ceiling(low), self.universe.floor(high))

    def nth(self, rank: i64) -> i64:
        """The value with `rank` smaller ones."""
        low, high = self.first, self.last
        while low < high:
            middle = (low + high) >> 1
            below = self._count(low, middle)
            if below > rank:
                high = middle
            else:
                low, rank = middle + 1, rank - below
        return self.universe.value(low)

    def values(self) -> list[int]:
        found: list[int] = []
        index = self.first
        while index <= self.last:
            found.append(self.universe.value(index))
            index = self.next_index(index)
        return found

    # Reading, by index

    def has_index(self, index: i64) -> bool:
        """Whether the value with this index of the universe is still there."""
        if self.small:
            return self.word & bit(index) != 0
        if index < self.first or index > self.last:
            return False
        if self._gaps is not None:
            return self._gaps.absent(index, index) == 0
        k = index >> 6
        return self._bits[k] & bit(index) != 0

    def count_indices(self, first: i64, last: i64) -> i64:
        return self._count(max(first, self.first), min(last, self.last))

    def unclipped(self, k: i64) -> u64:
        """Word k of a wide domain, without regard to the bounds."""
        return self._bits[k]

    def in_gap(self, index: i64) -> bool:
        """The same for one index of a huge domain."""
        return self._gaps is not None and self._gaps.absent(index, index) != 0

    def mask(self, k: i64) -> u64:
        """The indices 64k to 64k + 63, as bits."""
        if self.small:
            return self.word if k == 0 else u64(0)
        if k < self.first >> 6 or k > self.last >> 6:
            return 0
        word = self._bits[k]
        return word & span_mask(k, self.first, self.last)

    def next_index(self, index: i64) -> i64:
        """The least present index above this one; past `last` if there is none."""
        index += 1
        if index > self.last:
            return index
        if self.small:
            return lowest(self.word & bits_from(index))
        if index <= self.first:
            return self.first
        if self._gaps is not None:
            return self._gaps.skip(index, 1)
        k = index >> 6
        word = self._bits[k]
        word &= bits_from(index)
        while word == 0:
            k += 1
            word = self._bits[k]
        return (k << 6) + lowest(word)

    def previous_index(self, index: i64) -> i64:
        """The greatest present index below this one; below `first` if there is none."""
        index -= 1
        if index < self.first:
            return index
        if index >= self.last:
            return self.last
        if self.small:
            return highest(self.word & bits_upto(index))
        if self._gaps is not None:
            return self._gaps.skip(index, -1)
        k = index >> 6
        word = self._bits[k]
        word &= bits_upto(index)
        while word == 0:
            k -= 1
            word = self._bits[k]
        return (k << 6) + highest(word)

    # Changing, by value. Each change tells the history what it claims.

    def assign(self, value: i64) -> bool:
        if self._plain:
            return self._keep_word(self._bit_of(value), VALUE, value, value)
        index = self.universe.index(value) if self.lo <= value <= self.hi else i64(-1)
        if index < 0:
            return self._fail(VALUE, value, value)
        return self._clip(index, index, VALUE, value, value)

    def remove(self, value: i64) -> bool:
        if self._plain:
            return self._keep_word(~self._bit_of(value) & self.word, RANGE, value, value)
        if value < self.lo or value > self.hi:
            return True
        index = self.universe.index(value)
        return index < 0 or self._remove(index, value)

    def set_min(self, value: i64) -> bool:
        return value <= self.lo or self._raise_lo(-ENDLESS, value - 1)

    def set_max(self, value: i64) -> bool:
        return value >= self.hi or self._lower_hi(value + 1, ENDLESS)

    def remove_range(self, low: i64, high: i64) -> bool:
        if low > high or high < self.lo or low > self.hi:
            return True
        if low <= self.lo:
            return self._raise_lo(low, high)
        if high >= self.hi:
            return self._lower_hi(low, high)
        self._punch(self.universe.ceiling(low), self.universe.floor(high), low, high)
        return True

    def touch(self) -> None:
        """Wakes all its watchers, for changes that they have not heard of."""
        self._queue.changed(self, DOMAIN | LOWER | UPPER | (FIXED if self.size == 1 else i64(0)))
        if self._queue.history is not None:
            self._record(0, BITS, 0, 0)
            self._queue.announce(self)

    # Changing, by index

    def remove_index(self, index: i64) -> bool:
        if index < self.first or index > self.last:
            return True
        return self._remove(index, self.universe.value(index))

    def keep_word(self, mask: u64) -> bool:
        """Keeps only these indices of a small domain."""
        return self._keep_word(mask, BITS, 0, 0)

    def confine_word(self, mask: u64) -> bool:
        """The same, for a cause that rules out all other indices, even those already gone."""
        if self.word & ~mask == 0:
            return True
        consistent = self._shrink_to(self.word & mask, BITS, 0, 0)
        history = self._queue.history
        if not consistent:
            self._queue.attempt.bits = FULL ^ mask
        elif history is not None and history.lacking == ENDLESS:
            history.changes[history.size - 1].bits = FULL ^ mask
        return consistent

    def keep(self, k: i64, mask: u64) -> bool:
        """Keeps only these among the indices 64k to 64k + 63."""
        if self.small:
            return k != 0 or self.keep_word(mask)
        gone = self.mask(k) & ~mask
        if gone == 0:
            return True
        size = self.size - popcount(gone)
        if size == 0:
            self._fail(BITS, 0, 0)
            self._queue.attempt.at = k
            self._queue.attempt.bits = gone
            return False
        self._save()
        self._clear(k, gone)
        self._record_holes(self.size - size, BITS, 0, 0, k, gone)
        first, last = self.first, self.last
        first = first if self.has_index(first) else self.next_index(first)
        last = last if self.has_index(last) else self.previous_index(last)
        self._commit(first, last, size)
        return True

    def _bit_of(self, value: i64) -> u64:
        index = value - self._base
        return bit(index) if index >> 6 == 0 else u64(0)

    def _raise_lo(self, low: i64, high: i64) -> bool:
        if high >= self.hi:
            return self._fail(RANGE, low, high)
        return self._clip(self.universe.ceiling(high + 1), self.last, RANGE, low, high)

    def _lower_hi(self, low: i64, high: i64) -> bool:
        if low <= self.lo:
            return self._fail(RANGE, low, high)
        return self._clip(self.first, self.universe.floor(low - 1), RANGE, low, high)

    def _remove(self, index: i64, value: i64) -> bool:
        if self.small:
            return self._keep_word(~bit(index) & self.word, RANGE, value, value)
        if index == self.first:
            return self._clip(index + 1, self.last, RANGE, value, value)
        if index == self.last:
            return self._clip(self.first, index - 1, RANGE, value, value)
        self._punch(index, index, value, value)
        return True

    def _keep_word(self, mask: u64, claim: i64, low: i64, high: i64) -> bool:
        word = self.word & mask
        return word == self.word or self._shrink_to(word, claim, low, high)

    def _shrink_to(self, word: u64, claim: i64, low: i64, high: i64) -> bool:
        if word == 0:
            return self._fail(claim, low, high)
        self._save()
        size = popcount(word)
        if self._queue.history is not None:
            self._record(self.size - size, claim, low, high)
        self.word = word
        self._commit(lowest(word), highest(word), size)
        return True

    def _clip(self, first: i64, last: i64, claim: i64, low: i64, high: i64) -> bool:
        """Keeps only `first..last`, a span within the bounds."""
        if first > last:
            return self._fail(claim, low, high)
        if self.small:
            return self._keep_word(bits_from(first) & bits_upto(last), claim, low, high)
        if self.size <= self.last - self.first:  # it has holes
            first, last = self.next_index(first - 1), self.previous_index(last + 1)
            if first > last:
                return self._fail(claim, low, high)
        if first == self.first and last == self.last:
            return True
        if self.size > self.last - self.first:
            size = last - first + 1
        elif 2 * (last - first) < self.last - self.first:
            size = self._count(first, last)
        else:
            size = self.size - self._count(self.first, first - 1) - self._count(last + 1, self.last)
        self._save()
        if self._queue.history is not None:
            # One value at a bound is cited as a hole, which claims less than the new bound does.
            index = self.first if first != self.first else self.last
            hole = bit(index) if claim == RANGE and low == high and not self.huge else u64(0)
            self._record_holes(self.size - size, claim, low, high, index >> 6, hole)
        self._commit(first, last, size)
        return True

    def _punch(self, first: i64, last: i64, low: i64, high: i64) -> None:
        """Removes `first..last`, a span strictly inside the bounds."""
        gone = self._count(first, last)
        if gone == 0:
            return
        if self.small:
            self._shrink_to(self.word & ~span_mask(0, first, last), RANGE, low, high)
            return
        self._save()
        history = self._queue.history
        piecewise = history is not None and history.explained
        if self._gaps is None:
            for k in range(first >> 6, (last >> 6) + 1):
                holes = self._bits[k] & span_mask(k, first, last)
                self._clear(k, holes)
                if piecewise and holes != 0:
                    self._record_holes(popcount(holes), RANGE, low, high, k, holes)
        else:
            first = self._gaps.skip(first, 1)
            while first <= last:
                length = self._gaps.present_until(first, last) - first + 1
                self._gaps.add(first, first + length - 1)
                if piecewise:
                    self._record_holes(length, RANGE, low, high, first, u64(length))
                first = self._gaps.skip(first + length, 1)
                self._queue.meter.spend(0)
        if not piecewise:
            self._record_holes(gone, RANGE, low, high, 0, 0)
        self._commit(self.first, self.last, self.size - gone)

    def _count(self, first: i64, last: i64) -> i64:
        """How many indices are present in `first..last`, a span within the bounds."""
        if first > last:
            return 0
        if self.small:
            return popcount(self.word & bits_from(first) & bits_upto(last))
        if self.size == self.last - self.first + 1:
            return last - first + 1
        if self._gaps is not None:
            return last - first + 1 - self._gaps.absent(first, last)
        total: i64 = 0
        bits = self._bits
        for k in range(first >> 6, (last >> 6) + 1):
            total += popcount(bits[k] & span_mask(k, first, last))
        return total

    def _clear(self, k: i64, gone: u64) -> None:
        if self._words is None:
            self._words = ReversibleWords(self._trail, self._bits)
            self._bits = self._words.values
        self._words.put(k, self._bits[k] & ~gone)

    def _save(self) -> None:
        if self.saved_at != self._trail.stamp:
            self._trail.save(self)

    def _commit(self, first: i64, last: i64, size: i64) -> None:
        # Which bounds move is hard to predict, so this takes no branch on it.
        events = DOMAIN | LOWER * i64(first != self.first) | UPPER * i64(last != self.last)
        self.first, self.last = first, last
        self.lo, self.hi = self.universe.value(first), self.universe.value(last)
        if size == 1:
            self._trail.fixed.push(self.id)
            self.phase = self.lo
            events |= FIXED
        self.size = size
        self._queue.changed(self, events)
        if self._queue.history is not None:
            self._queue.announce(self)

    def _record(self, removed: i64, claim: i64, low: i64, high: i64) -> None:
        self._record_holes(removed, claim, low, high, 0, 0)

    def _record_holes(
        self, removed: i64, claim: i64, low: i64, high: i64, at: i64, bits: u64
    ) -> None:
        queue = self._queue
        history = queue.history
        if history is not None:
            change = history.record(self, self._trail.level)
            change.cause = queue.running
            change.source = queue.source
            change.removed = removed
            change.hint = queue.hint
            if history.explained:
                change.word = self.word
                change.claim = claim
                change.low = low
                change.high = high
                change.at = at
                change.bits = bits

    def _fail(self, claim: i64, low: i64, high: i64) -> bool:
        if self._queue.history is not None:
            attempt = self._queue.attempt
            attempt.claim = claim
            attempt.low = low
            attempt.high = high
            attempt.at = 0
            attempt.bits = self.word
        self._queue.wiped = self.id
        return False


def _initial_gaps(universe: Universe, trail: Trail, meter: Meter) -> Gaps | None:
    if not universe.huge:
        return None
    gaps, ranges = Gaps(trail, meter), universe.ranges
    for at in range(1, len(ranges)):
        gaps.add(ranges[at - 1][1] + 1 - universe.base, ranges[at][0] - 1 - universe.base)
    meter.note(len(ranges))
    meter.spend(0)
    return gaps
