"""The values of `x + offset` as bits, in the numbering of any universe."""

from librt.vecs import vec
from mypy_extensions import i64, u64

from solvers.engine.bits import FULL, bit, bits_upto, lowest, shifted
from solvers.engine.reason import Reason
from solvers.engine.universe import Universe
from solvers.engine.variable import Variable


def view(x: Variable, offset: i64, universe: Universe, k: i64) -> u64:
    """Which of the indices 64k to 64k + 63 of the universe stand for a value of `x + offset`."""
    if x.small and offset == 0 and x.universe is universe:
        return x.word if k == 0 else u64(0)
    return _translated(x, offset, universe, k)


def put_view(x: Variable, offset: i64, universe: Universe, words: vec[u64], start: i64) -> None:
    """Writes all words of the view, from `start` on. The universe has every value of the term."""
    width = len(universe.words)
    if width == 1 or x.size > 2 * width:
        for k in range(width):
            words[start + k] = view(x, offset, universe, k)
        return
    for k in range(width):
        words[start + k] = 0
    own = x.first
    while own <= x.last:
        index = universe.ceiling(x.universe.value(own) + offset)
        words[start + (index >> 6)] |= bit(index)
        own = x.next_index(own)


def window(x: Variable, start: i64) -> u64:
    """The 64 indices from `start` on, as bits."""
    k, skip = start >> 6, start & 63
    return shifted(x.mask(k), -skip) | shifted(x.mask(k + 1), 64 - skip)


def _translated(x: Variable, offset: i64, universe: Universe, k: i64) -> u64:
    first = k << 6
    last = min(first + 63, universe.count - 1)
    if first > last:
        return 0
    if universe.dense and x.universe.dense and not x.huge:
        start = first + universe.base - offset - x.universe.base
        if x.small:
            return shifted(x.word, -start) & bits_upto(last)
        return window(x, start) & bits_upto(last)
    if offset == 0 and x.universe is universe and not x.huge:
        return x.mask(k)
    if x.huge:
        bottom, top = universe.value(first) - offset, universe.value(last) - offset
        if x.count_between(bottom, top) == top - bottom + 1:
            return bits_upto(last)
    word: u64 = 0
    if x.size <= last - first:
        bottom, top = universe.value(first) - offset, universe.value(last) - offset
        if bottom > x.hi or top < x.lo:
            return 0
        own = x.first if bottom <= x.lo else x.next_index(x.universe.ceiling(bottom) - 1)
        end = x.last if top >= x.hi else x.universe.floor(top)
        while own <= end:
            index = universe.index(x.universe.value(own) + offset)
            if index >= 0:
                word |= bit(index)
            own = x.next_index(own)
    else:
        for index in range(first, last + 1):
            if x.has(universe.value(index) - offset):
                word |= bit(index)
    return word


def keep_view(x: Variable, offset: i64, universe: Universe, k: i64, mask: u64) -> bool:
    """Keeps only these bits of the view. Values outside that word of the universe stay."""
    gone = view(x, offset, universe, k) & ~mask
    if gone == 0:
        return True
    if offset == 0 and x.universe is universe and not x.huge:
        return x.keep(k, mask)
    if universe.dense and x.universe.dense and not x.huge:
        start = (k << 6) + universe.base - offset - x.universe.base
        low, high = shifted(gone, start & 63), shifted(gone, (start & 63) - 64)
        if low != 0 and not x.keep(start >> 6, FULL ^ low):
            return False
        return high == 0 or x.keep((start >> 6) + 1, FULL ^ high)
    while gone != 0:
        if not x.remove(universe.value((k << 6) + lowest(gone)) - offset):
            return False
        gone &= gone - 1
    return True


def view_then(why: Reason, x: Variable, offset: i64, universe: Universe, k: i64) -> u64:
    """`view`, at the time of an explanation."""
    if x.latest < why.time:
        return view(x, offset, universe, k)
    first = k << 6
    last = min(first + 63, universe.count - 1)
    if first > last:
        return 0
    if offset == 0 and x.universe is universe and not x.huge:
        return why.mask(x, k)
    if universe.dense and x.universe.dense and not x.huge:
        start = first + universe.base - offset - x.universe.base
        low, high, skip = why.mask(x, start >> 6), why.mask(x, (start >> 6) + 1), start & 63
        return (shifted(low, -skip) | shifted(high, 64 - skip)) & bits_upto(last)
    word: u64 = 0
    for index in range(first, last + 1):
        if why.has(x, universe.value(index) - offset):
            word |= bit(index)
    return word


def cite_view(why: Reason, x: Variable, offset: i64, universe: Universe, k: i64, lost: u64) -> None:
    """`x + offset` had none of these among the indices 64k to 64k + 63 of the universe."""
    if x.latest < 0 or k << 6 >= universe.count:
        return
    lost &= bits_upto(min((k << 6) + 63, universe.count - 1))
    if offset == 0 and x.universe is universe and not x.huge:
        why.lost(x, k, lost)
    elif universe.dense and x.universe.dense and not x.huge:
        start = (k << 6) + universe.base - offset - x.universe.base
        why.lost(x, start >> 6, shifted(lost, start & 63))
        why.lost(x, (start >> 6) + 1, shifted(lost, (start & 63) - 64))
    else:
        while lost != 0:
            why.differs(x, universe.value((k << 6) + lowest(lost)) - offset)
            lost &= lost - 1


def confine(x: Variable, offset: i64, universe: Universe) -> bool:
    """Removes the values of `x + offset` that have no index in the universe."""
    if not (x.set_min(universe.base - offset) and x.set_max(universe.top - offset)):
        return False
    values = universe.values
    for at in range(1, len(values)):
        if not x.remove_range(values[at - 1] + 1 - offset, values[at] - 1 - offset):
            return False
    return True
