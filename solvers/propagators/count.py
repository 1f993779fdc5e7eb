"""How many terms take certain values."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from solvers.engine.bits import FULL, lowest
from solvers.engine.history import ENDLESS
from solvers.engine.network import Network
from solvers.engine.propagator import AT_ONCE, DOMAIN, LINEAR, Propagator
from solvers.engine.reason import Reason
from solvers.engine.trail import ReversibleInts
from solvers.engine.universe import Universe, span_mask
from solvers.engine.variable import Variable
from solvers.propagators.citing import cite_quota
from solvers.propagators.sparse_set import SparseSet
from solvers.propagators.views import view

# Hints: what was pruned.
RESULT: Final[i64] = 0
EXCLUDED: Final[i64] = 1  # a term, since no more may count
INCLUDED: Final[i64] = 2  # a term, since all that can must count
VALUE: Final[i64] = 3


@final
class Among(Propagator):
    """The number of terms with a value in `ranges` lies in `low..high`, and is the result if any.

    Domain consistency, in constant time for each event. A check is one term looked at.

    It cites the result's bound, and the earliest terms that fill the quota by lying inside, or
    outside, the values.
    """

    def __init__(
        self,
        network: Network,
        terms: list[Variable],
        ranges: tuple[tuple[int, int], ...],
        low: i64,
        high: i64,
        result: Variable | None,
    ) -> None:
        super().__init__(network, terms if result is None else [*terms, result], AT_ONCE)
        self.count: Final[i64] = len(terms)
        self.starts: Final = vec[i64]([start for start, _ in ranges])
        self.ends: Final = vec[i64]([end for _, end in ranges])
        self.low: Final = low
        self.high: Final = high
        self.result: Final = result
        self.undecided: Final = SparseSet(network.trail, len(terms))
        self.inside: Final = ReversibleInts(network.trail, 1)
        self.masks: Final = vec[u64]([0] * len(terms))  # the counted indices of a small term
        for at in range(self.count):
            if terms[at].small:
                self.masks[at] = self._mask(terms[at].universe)
        self.watch_all(DOMAIN)

    def propagate(self) -> bool:
        for term in range(self.count):
            if self.undecided.has(term):
                self._decide(term)
        return self._filter()

    def react(self, tag: i64) -> bool:
        if tag == self.count or (self.undecided.has(tag) and self._decide(tag)):
            return self._filter()
        return True

    def explains(self) -> bool:
        return True

    def explain(self, why: Reason, x: Variable, low: i64, high: i64) -> None:
        result = self.result
        if why.hint == RESULT:
            if low == -ENDLESS and high >= self.low:
                self._cite_decided(why, True, high + 1)
            elif high == ENDLESS and low <= self.high:
                self._cite_decided(why, False, self.count - low + 1)
            return
        why.covers_all = True
        if why.hint == EXCLUDED:
            most = self.high
            if result is not None:
                most = why.hi(result)
                why.at_most(result, most)
            self._cite_decided(why, True, most)
        else:
            least = self.low
            if result is not None:
                least = why.lo(result)
                why.at_least(result, least)
            self._cite_decided(why, False, self.count - least)

    def explain_bits(self, why: Reason, x: Variable, k: i64, gone: u64) -> None:
        self.explain(why, x, 0, 0)  # only terms lose bits, and all for one reason

    def explain_failure(self, why: Reason) -> None:
        if self.inside.values[0] > self.high:
            self._cite_decided(why, True, self.high + 1)
        else:
            self._cite_decided(why, False, self.count - self.low + 1)

    def _cite_decided(self, why: Reason, inside: bool, needed: i64) -> None:
        """Decided terms keep their places until backtracking, the earliest at the end."""
        at = self.count
        while needed > 0:
            at -= 1
            term = self.undecided.items[at]
            x = self.scope[term]
            if x.small:
                if (why.word(x) & self.masks[term] != 0) == inside:
                    why.lost(x, 0, FULL ^ self.masks[term] if inside else self.masks[term])
                    needed -= 1
            elif self._counts(why.lo(x)) == inside:
                self._cite_side(why, x, inside)
                needed -= 1
        self.meter.spend((self.count - at) >> 1)

    def _counts(self, value: i64) -> bool:
        self.meter.spend(len(self.starts) >> 1)
        for at in range(len(self.starts)):
            if value <= self.ends[at]:
                return value >= self.starts[at]
        return False

    def _cite_side(self, why: Reason, x: Variable, inside: bool) -> None:
        start = -ENDLESS
        for at in range(len(self.starts)):
            if inside:
                why.outside(x, start, self.starts[at] - 1)
                start = self.ends[at] + 1
            else:
                why.outside(x, self.starts[at], self.ends[at])
        if inside:
            why.outside(x, start, ENDLESS)

    def _decide(self, term: i64) -> bool:
        """Whether the term now lies wholly inside or wholly outside the values."""
        x = self.scope[term]
        self.meter.spend(1)
        if x.small:
            word = x.word & self.masks[term]
            some, every = word != 0, word == x.word
        else:
            counted: i64 = 0
            self.meter.note(len(self.starts))
            for at in range(len(self.starts)):
                counted += x.count_between(self.starts[at], self.ends[at])
            some, every = counted > 0, counted == x.size
        if some and not every:
            return False
        self.undecided.drop(term)
        if every:
            self.inside.put(0, self.inside.values[0] + 1)
        return True

    def _filter(self) -> bool:
        least = self.inside.values[0]
        most = least + self.undecided.size()
        low, high, result = self.low, self.high, self.result
        if result is not None:
            self.queue.hint = RESULT
            if not (result.set_min(max(least, low)) and result.set_max(min(most, high))):
                return False
            low, high = result.lo, result.hi
        if least > high or most < low:
            return False
        if least == most or (result is None and low <= least and most <= high):
            return self.entail()
        if least < high and most > low:
            return True
        self.meter.spend(most - least)
        self.queue.hint = EXCLUDED if least == high else INCLUDED
        for at in range(most - least):
            term = self.undecided.items[at]
            self.meter.note(len(self.starts))
            self.meter.spend(0)
            if not (self._exclude(term) if least == high else self._include(term)):
                return False
        return self.entail()

    def _exclude(self, term: i64) -> bool:
        x = self.scope[term]
        if x.small:
            return x.keep_word(FULL ^ self.masks[term])
        at: i64 = 0
        while at < len(self.starts) and x.remove_range(self.starts[at], self.ends[at]):
            at += 1
        return at == len(self.starts)

    def _include(self, term: i64) -> bool:
        x = self.scope[term]
        if x.small:
            return x.keep_word(self.masks[term])
        start = x.lo
        for at in range(len(self.starts)):
            if not x.remove_range(start, self.starts[at] - 1):
                return False
            start = self.ends[at] + 1
        return x.set_max(start - 1)

    def _mask(self, universe: Universe) -> u64:
        mask: u64 = 0
        for at in range(len(self.starts)):
            low, high = max(self.starts[at], universe.base), min(self.ends[at], universe.top)
            if low <= high:
                mask |= span_mask(0, universe.ceiling(low), universe.floor(high))
        return mask


@final
class Occurrences(Propagator):
    """The result is the number of terms equal to `value`, a variable that is not huge.

    Domain consistency on the value and bounds on the result; on all once the value is fixed. A
    check is one word of a term, or one of its values, looked at.

    It cites, for each value in question, as many terms that had taken it, or had lost it, as the
    result's bound needs.
    """

    def __init__(
        self, network: Network, terms: list[Variable], value: Variable, result: Variable
    ) -> None:
        super().__init__(network, [*terms, value, result], LINEAR)
        self.count: Final[i64] = len(terms)
        self.value: Final = value
        self.result: Final = result
        self.least: Final = vec[i64]([0] * 64)
        self.most: Final = vec[i64]([0] * 64)
        self.watch_all(DOMAIN)

    def propagate(self) -> bool:
        fixed = self.value.size == 1
        low = self.count
        high: i64 = 0
        for k in range(self.value.first >> 6, (self.value.last >> 6) + 1):
            word = self.value.mask(k)
            if word != 0:
                self._tally(k, word)
            while word != 0:
                at = lowest(word)
                word &= word - 1
                if self.result.next(self.least[at] - 1) <= min(self.most[at], self.result.hi):
                    low, high = min(low, self.least[at]), max(high, self.most[at])
                else:
                    self.queue.hint = VALUE
                    if not self.value.remove_index((k << 6) + at):
                        return False
        if self.result.lo < low or self.result.hi > high:
            # The result may be one of the terms, so forcing waits for the next tally.
            self.queue.hint = RESULT
            return self.result.set_min(low) and self.result.set_max(high)
        if fixed and (self.result.hi == low or self.result.lo == high):
            self._force(self.result.hi == low)
        return True

    def explains(self) -> bool:
        return True

    def explain(self, why: Reason, x: Variable, low: i64, high: i64) -> None:
        value = self.value
        if why.hint == VALUE:
            self._explain_value(why, low)
            return
        why.domain(value)
        if why.hint == EXCLUDED:
            self._cite_full(why, why.lo(value), 0)
        elif why.hint == INCLUDED:
            self._cite_short(why, why.lo(value), 0)
        else:
            equal = low == -ENDLESS
            needed = high + 1 if equal else self.count - low + 1
            for k in range(why.first(value) >> 6, (why.last(value) >> 6) + 1):
                word = why.mask(value, k)
                while word != 0:
                    self._cite(why, value.universe.value((k << 6) + lowest(word)), equal, needed)
                    word &= word - 1
        why.covers_all = why.hint != RESULT

    def _explain_value(self, why: Reason, value: i64) -> None:
        least: i64 = 0
        most: i64 = 0
        for term in range(self.count):
            if why.has(self.scope[term], value):
                most += 1
                least += i64(why.fixed(self.scope[term]))
        if least > why.hi(self.result):
            self._cite_full(why, value, 1)
        elif most < why.lo(self.result):
            self._cite_short(why, value, 1)
        else:
            why.outside(self.result, least, most)
            self._cite(why, value, True, least)
            self._cite(why, value, False, self.count - most)

    def _cite_full(self, why: Reason, value: i64, excess: i64) -> None:
        most = why.hi(self.result)
        why.at_most(self.result, most)
        self._cite(why, value, True, most + excess)

    def _cite_short(self, why: Reason, value: i64, excess: i64) -> None:
        least = why.lo(self.result)
        why.at_least(self.result, least)
        self._cite(why, value, False, self.count - least + excess)

    def _cite(self, why: Reason, value: i64, equal: bool, needed: i64) -> None:
        self.meter.spend(self.count >> 1)
        cite_quota(why, self, self.count, value, equal, needed)

    def _force(self, exclude: bool) -> None:
        self.queue.hint = EXCLUDED if exclude else INCLUDED
        value = self.value.lo
        for term in range(self.count):
            x = self.scope[term]
            if x.size > 1 and x.has(value):
                if exclude:
                    x.remove(value)
                else:
                    x.assign(value)

    def _tally(self, k: i64, mask: u64) -> None:
        word = mask
        while word != 0:
            at = lowest(word)
            word &= word - 1
            self.least[at] = 0
            self.most[at] = 0
        checks = self.count
        self.meter.note(self.count * self.value.bulk)
        for term in range(self.count):
            x = self.scope[term]
            word = view(x, 0, self.value.universe, k) & mask
            while word != 0:
                at = lowest(word)
                word &= word - 1
                checks += 1
                self.most[at] += 1
                if x.size == 1:
                    self.least[at] += 1
        self.meter.spend(checks)
