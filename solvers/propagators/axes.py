"""What the propagators of element gather supports in: an index, and the result."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from solvers.engine.bits import bit, popcount, words_for
from solvers.engine.reason import Reason
from solvers.engine.universe import Universe
from solvers.engine.variable import Variable
from solvers.propagators.views import cite_view, keep_view, view, view_then


@final
class Axis:
    """An index: `x + offset` is an index of `places`, to which posting has confined it."""

    def __init__(self, x: Variable, offset: i64, places: Universe) -> None:
        self.x: Final = x
        self.offset: Final = offset
        self.places: Final = places
        self.aligned: Final = x.small and offset == 0 and x.universe is places
        self.supported: Final = vec[u64]([0] * words_for(places.count))

    def first_word(self) -> i64:
        return (self.x.lo + self.offset) >> 6

    def end_word(self) -> i64:
        return ((self.x.hi + self.offset) >> 6) + 1

    def has(self, place: i64) -> bool:
        if self.aligned:
            return self.x.word & bit(place) != 0
        return self.x.has(place - self.offset)

    def mask(self, k: i64) -> u64:
        return view(self.x, self.offset, self.places, k)

    def mask_then(self, why: Reason, k: i64) -> u64:
        return view_then(why, self.x, self.offset, self.places, k)

    def lost_then(self, why: Reason, k: i64) -> u64:
        """The places that it lacked, less those known to have gone at the root."""
        if self.aligned:
            return why.root_word(self.x) & ~why.word(self.x)
        return self.places.words[k] & ~self.mask_then(why, k)

    def cite(self, why: Reason, k: i64, lost: u64) -> None:
        if lost != 0:
            cite_view(why, self.x, self.offset, self.places, k, lost)

    def clear(self) -> None:
        for k in range(self.first_word(), self.end_word()):
            self.supported[k] = 0

    def keep_supported(self) -> bool:
        if self.aligned:
            return self.x.keep_word(self.supported[0])
        for k in range(self.first_word(), self.end_word()):
            if not keep_view(self.x, self.offset, self.places, k, self.supported[k]):
                return False
        return True


@final
class Image:
    """Gathers the values of `result` that some term supports: only their bounds if it is huge."""

    def __init__(self, result: Variable) -> None:
        self.result: Final = result
        self.words: Final = vec[u64]([0] * len(result.universe.words))
        self.missing: i64 = 0  # 0 once every value has a support
        self.low: i64 = 0
        self.high: i64 = 0

    def clear(self) -> None:
        self.missing = self.result.size
        self.low, self.high = self.result.hi, self.result.lo
        if not self.result.huge:
            for k in range(self.result.first >> 6, (self.result.last >> 6) + 1):
                self.words[k] = 0

    def add_index(self, index: i64) -> None:
        """Supports the value with this index, which the result has."""
        if self.result.huge:
            value = self.result.universe.value(index)
            self.low, self.high = min(self.low, value), max(self.high, value)
        else:
            k = index >> 6
            self.words[k] |= bit(index)

    def add(self, x: Variable) -> bool:
        """Supports the values of the term. False if the result has none of them."""
        if self.result.size == 1:
            self.missing = 0
            return x.has(self.result.lo)
        if self.result.small:
            word = view(x, 0, self.result.universe, 0) & self.result.word
            self._add_word(0, word)
            return word != 0
        low, high = max(x.lo, self.result.lo), min(x.hi, self.result.hi)
        if low > high:
            return False
        if self.result.huge:
            if low == high and not (x.has(low) and self.result.has(low)):
                return False
            self.low, self.high = min(self.low, low), max(self.high, high)
            self.missing = i64(self.low > self.result.lo) + i64(self.high < self.result.hi)
            return True
        universe = self.result.universe
        meets = False
        for k in range(universe.ceiling(low) >> 6, (universe.floor(high) >> 6) + 1):
            word = self.result.mask(k)
            if word != 0:
                word &= view(x, 0, universe, k)
                if word != 0:
                    self._add_word(k, word)
                    meets = True
                    if self.missing == 0:
                        break
        return meets

    def keep_supported(self) -> bool:
        if self.missing == 0:
            return True
        if self.result.huge:
            return self.result.set_min(self.low) and self.result.set_max(self.high)
        for k in range(self.result.first >> 6, (self.result.last >> 6) + 1):
            if not self.result.keep(k, self.words[k]):
                return False
        return True

    def _add_word(self, k: i64, word: u64) -> None:
        self.missing -= popcount(word & ~self.words[k])
        self.words[k] |= word
