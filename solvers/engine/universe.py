"""A variable's initial values, numbered in increasing order. Equal domains share one universe."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, u64

from solvers.engine.bits import FULL, bits_from, bits_upto, words_for

MAX_BITS: Final = 1 << 16
MAX_LOOKUP: Final = 1 << 16


@final
class Universe:
    """Indices run from 0 to `count - 1`.

    In a dense universe index i is the value `base + i`, and holes are indices that start out
    absent. A sparse one lists its values. A huge one is dense and too large for a bit a value.
    """

    def __init__(self, ranges: tuple[tuple[int, int], ...], enumerated: bool = False) -> None:
        size = sum([high - low + 1 for low, high in ranges])
        span = ranges[-1][1] - ranges[0][0] + 1
        huge = not enumerated and size > max(MAX_BITS, 64 * len(ranges))
        dense = huge or span <= 64 or (size > 64 and span <= 2 * size)
        self.ranges: Final = ranges
        self.base: Final[i64] = ranges[0][0]
        self.top: Final[i64] = ranges[-1][1]
        self.size: Final[i64] = size
        self.huge: Final = huge
        self.dense: Final = dense
        self.count: Final[i64] = span if dense else size
        values = vec[i64]() if dense else _values(ranges)
        self.values: Final = values
        self._ceilings: Final = _ceilings(values) if span <= MAX_LOOKUP else vec[i64]()
        self.words: Final = vec[u64]() if huge else _words(ranges if dense else ((1, size),))

    def value(self, index: i64) -> i64:
        return self.base + index if self.dense else self.values[index]

    def ceiling(self, value: i64) -> i64:
        """The first index whose value is at least this one, which lies in `base..top`."""
        if self.dense:
            return value - self.base
        if len(self._ceilings) > 0:
            offset = value - self.base
            return self._ceilings[offset]
        low: i64 = 0
        high = self.count - 1
        while low < high:
            middle = (low + high) >> 1
            if self.values[middle] < value:
                low = middle + 1
            else:
                high = middle
        return low

    def floor(self, value: i64) -> i64:
        """The last index whose value is at most this one, which lies in `base..top`."""
        index = self.ceiling(value)
        return index if self.dense or self.values[index] == value else index - 1

    def index(self, value: i64) -> i64:
        """The index of any value, or -1 if it has none."""
        if value < self.base or value > self.top:
            return -1
        index = self.ceiling(value)
        return index if self.dense or self.values[index] == value else i64(-1)


def _values(ranges: tuple[tuple[int, int], ...]) -> vec[i64]:
    return vec[i64]([value for low, high in ranges for value in range(low, high + 1)])


def _ceilings(values: vec[i64]) -> vec[i64]:
    ceilings = vec[i64]()
    for index in range(len(values)):
        while values[0] + len(ceilings) <= values[index]:
            ceilings = append(ceilings, index)
    return ceilings


def _words(ranges: tuple[tuple[int, int], ...]) -> vec[u64]:
    base = ranges[0][0]
    words = vec[u64]([0] * words_for(ranges[-1][1] - base + 1))
    for low, high in ranges:
        first: i64 = low - base
        last: i64 = high - base
        for k in range(first >> 6, (last >> 6) + 1):
            words[k] |= span_mask(k, first, last)
    return words


def span_mask(k: i64, first: i64, last: i64) -> u64:
    """The bits of word k that lie in `first..last`. The word must overlap that span."""
    mask = bits_from(first) if k == first >> 6 else FULL
    return mask & bits_upto(last) if k == last >> 6 else mask
