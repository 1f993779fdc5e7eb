"""How many different values the terms take."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from solvers.engine.bits import FULL, bit, lowest, popcount, words_for
from solvers.engine.history import ENDLESS
from solvers.engine.network import Network
from solvers.engine.propagator import AT_ONCE, DOMAIN, FIXED, LINEAR, Propagator
from solvers.engine.reason import Reason
from solvers.engine.trail import ReversibleWords
from solvers.engine.universe import Universe
from solvers.engine.variable import Variable
from solvers.propagators.citing import blank_words
from solvers.propagators.lazy import Deferrable
from solvers.propagators.sparse_set import SparseSet
from solvers.propagators.views import cite_view, keep_view, view, view_then

RESULT: Final[i64] = -1  # the hint when the result is pruned; otherwise it is the term


@final
class ValueCount(Deferrable):
    """The result is the number of values that the terms take outside `excepting`. All their values
    lie in `universe`.

    Domain consistency is NP-hard. The lower bound counts the values taken and a greedy choice of
    disjoint domains; the upper bound the terms, and the values, that could add to them. The terms
    are filtered when the result meets either. A check is one word of a term looked at.

    For many values it cites terms with disjoint domains, fixed ones first. For few, it cites the
    terms that were confined to the values taken, or to those still offered.
    """

    def __init__(
        self,
        network: Network,
        terms: list[Variable],
        excepting: list[int],
        universe: Universe,
        result: Variable,
    ) -> None:
        super().__init__(network, [*terms, result], LINEAR)
        width = words_for(universe.count)
        excepted = _bits(universe, excepting)
        self.universe: Final = universe
        self.width: Final = width
        self.result: Final = result
        self.uncounted: Final = excepted
        self.excepted: Final[i64] = sum([popcount(excepted[k]) for k in range(width)])
        self.old: Final = ReversibleWords(
            network.trail, excepted
        )  # taking one of these adds nothing
        self.open: Final = SparseSet(
            network.trail, len(terms)
        )  # the terms that could still add one
        self.covered: Final = vec[u64]([0] * width)
        self.offered: Final = vec[u64]([0] * width)
        self.row: Final = vec[u64]([0] * width)
        self.watch_all(DOMAIN)

    def propagate(self) -> bool:
        self._record_fixed()
        taken = -self.excepted
        for k in range(self.width):
            taken += popcount(self.old.values[k])
            self.covered[k] = self.old.values[k]
            self.offered[k] = 0
        least = taken + self._survey()
        offered: i64 = 0
        for k in range(self.width):
            offered += popcount(self.offered[k])
        count = self.open.size()
        self.queue.hint = RESULT
        if not (self.result.set_min(least) and self.result.set_max(taken + min(count, offered))):
            return False
        if count == 0:
            return self.entail()
        no_more, all_new = self.result.hi == least, self.result.lo == taken + count
        if no_more or all_new:
            for at in range(count):
                term = self.open.items[at]
                self.queue.hint = term
                for k in range(self.width):
                    mask = self.covered[k] if no_more else FULL
                    if all_new:
                        mask &= ~self.old.values[k]
                    if not keep_view(self.scope[term], 0, self.universe, k, mask):
                        return False
        return True

    def explains(self) -> bool:
        return True

    def explain(self, why: Reason, x: Variable, low: i64, high: i64) -> None:
        if why.hint != RESULT:
            self.explain_bits(why, x, x.universe.ceiling(low) >> 6, bit(x.universe.ceiling(low)))
            return
        blank_words(why, 2 * self.width)
        if not (self._cite_many(why, high + 1) if low == -ENDLESS else self._cite_few(why, low)):
            self.cite_scope(why)

    def explain_bits(self, why: Reason, x: Variable, k: i64, gone: u64) -> None:
        """The scratch words hold the values that are still to explain, and then a second set."""
        words = blank_words(why, 2 * self.width)
        while gone != 0:
            index = self.universe.ceiling(x.universe.value((k << 6) + lowest(gone)))
            words[index >> 6] |= bit(index)
            gone &= gone - 1
        self._gather(why, True)
        old: u64 = 0
        new: u64 = 0
        for j in range(self.width):
            old |= words[j] & words[self.width + j]
            new |= words[j] & ~words[self.width + j]
        least, most = why.lo(self.result), why.hi(self.result)
        if old != 0 and self._cite_confined(why, least):
            why.at_least(self.result, least)
            if new == 0:
                return
            for j in range(self.width):
                words[j] &= ~words[self.width + j]
        if self._cite_many(why, most):
            why.at_most(self.result, most)
        else:
            self.cite_scope(why)

    def _cite_many(self, why: Reason, needed: i64) -> bool:
        """Looks for terms that add a value each, outside the first scratch set, and cites them."""
        words, width, chosen = why.words.items, self.width, why.numbers
        for k in range(width):
            if words[k] & self.uncounted[k] != 0:
                return False
            words[k] |= self.uncounted[k]
        chosen.size = 0
        for turn in range(i64(2)):
            self.meter.spend(len(self.scope) * width >> 1)
            for at in range(len(self.scope) - 2, i64(-1), -1):
                term = self.open.items[at]  # any order is sound; this one starts with the oldest
                x = self.scope[term]
                if chosen.size >= needed or term == why.hint or why.fixed(x) != (turn == 0):
                    continue
                shared: u64 = 0
                for k in range(width):
                    words[width + k] = view_then(why, x, 0, self.universe, k)
                    shared |= words[width + k] & words[k]
                if shared == 0:
                    chosen.push(term)
                    for k in range(width):
                        words[k] |= words[width + k]
        if chosen.size < needed:
            return False
        for at in range(chosen.size):
            why.domain(self.scope[chosen.items[at]])
        return True

    def _cite_few(self, why: Reason, limit: i64) -> bool:
        self._gather(why, True)
        if self._cite_confined(why, limit):
            return True
        self._gather(why, False)
        return self._cite_confined(why, limit)

    def _gather(self, why: Reason, fixed_only: bool) -> None:
        """The second scratch set becomes the terms' values, and the excepted ones."""
        words, width = why.words.items, self.width
        self.meter.spend(len(self.scope) * width >> 1)
        for k in range(width):
            word = self.uncounted[k]
            for term in range(len(self.scope) - 1):
                if not fixed_only or why.fixed(self.scope[term]):
                    word |= view_then(why, self.scope[term], 0, self.universe, k)
            words[width + k] = word

    def _cite_confined(self, why: Reason, limit: i64) -> bool:
        """Looks for enough terms within the second scratch set to leave fewer values than the
        limit, if the pruned term is within it too, and cites them."""
        words, width, chosen = why.words.items, self.width, why.numbers
        count: i64 = len(self.scope) - 1
        most = count - self.excepted - i64(why.hint != RESULT)
        for k in range(width):
            most += popcount(words[width + k])
        chosen.size = 0
        self.meter.spend(count * width >> 1)
        for at in range(count - 1, i64(-1), -1):
            term = self.open.items[at]
            if most >= limit and term != why.hint:
                new: u64 = 0
                for k in range(width):
                    new |= view_then(why, self.scope[term], 0, self.universe, k) & ~words[width + k]
                if new == 0:
                    chosen.push(term)
                    most -= 1
        if most >= limit:
            return False
        for at in range(chosen.size):
            x = self.scope[chosen.items[at]]
            for k in range(width):
                cite_view(why, x, 0, self.universe, k, FULL ^ words[width + k])
        return True

    def _record_fixed(self) -> None:
        for at in range(self.open.size() - 1, i64(-1), -1):
            term = self.open.items[at]
            if self.scope[term].size == 1:
                index = self.universe.index(self.scope[term].lo)
                k = index >> 6
                if self.old.values[k] & bit(index) == 0:
                    self.old.put(k, self.old.values[k] | bit(index))
                self.open.drop(term)

    def _survey(self) -> i64:
        """Fills `offered` and `covered`, and counts terms that must each add a value."""
        disjoint: i64 = 0
        self.meter.spend(self.open.size() * self.width)
        for at in range(self.open.size() - 1, i64(-1), -1):
            term = self.open.items[at]
            new: u64 = 0
            shared: u64 = 0
            for k in range(self.width):
                word = view(self.scope[term], 0, self.universe, k)
                self.row[k] = word
                shared |= word & self.covered[k]
                word &= ~self.old.values[k]
                self.offered[k] |= word
                new |= word
            if new == 0:
                self.open.drop(term)
            elif shared == 0:
                disjoint += 1
                for k in range(self.width):
                    self.covered[k] |= self.row[k]
        return disjoint


@final
class OneValue(Propagator):
    """The terms outside `excepting` all take the same value. All their values lie in `universe`.

    Domain consistency. A check is one word of a term looked at.

    It cites the oldest term that had lost both the value and all that are excepted.
    """

    def __init__(
        self,
        network: Network,
        terms: list[Variable],
        excepting: list[int],
        universe: Universe,
        long: bool = False,
    ) -> None:
        super().__init__(network, terms, LINEAR, True)
        self.long: Final = long
        self.universe: Final = universe
        self.excepted: Final = _bits(universe, excepting)
        self.common: Final = vec[u64]([0] * words_for(universe.count))
        self.watch_all(DOMAIN)

    def react(self, tag: i64) -> bool:
        return (self.long and self._escapes(tag)) or super().react(tag)

    def _escapes(self, term: i64) -> bool:
        for k in range(len(self.excepted)):
            word = self.excepted[k]
            if word != 0 and view(self.scope[term], 0, self.universe, k) & word != 0:
                return True
        return False

    def propagate(self) -> bool:
        width: i64 = len(self.common)
        self.meter.spend(len(self.scope) * width)
        for k in range(width):
            self.common[k] = FULL
        for term in range(len(self.scope)):
            if not self._escapes(term):
                for k in range(width):
                    self.common[k] &= view(self.scope[term], 0, self.universe, k)
        for term in range(len(self.scope)):
            for k in range(width):
                mask = self.common[k] | self.excepted[k]
                if not keep_view(self.scope[term], 0, self.universe, k, mask):
                    return False
        return True

    def explains(self) -> bool:
        return True

    def explain(self, why: Reason, x: Variable, low: i64, high: i64) -> None:
        best: i64 = -1
        width: i64 = len(self.common)
        self.meter.spend(len(self.scope) * width >> 1)
        for term in range(len(self.scope)):
            y = self.scope[term]
            if not why.has(y, low) and (best < 0 or why.age(y) < why.age(self.scope[best])):
                escapes: u64 = 0
                for k in range(width):
                    if self.excepted[k] != 0:
                        escapes |= view_then(why, y, 0, self.universe, k) & self.excepted[k]
                if escapes == 0:
                    best = term
        why.differs(self.scope[best], low)
        for k in range(width):
            cite_view(why, self.scope[best], 0, self.universe, k, self.excepted[k])


@final
class SeveralValues(Propagator):
    """The terms, two or more, are not all equal.

    Domain consistency. A check is one term looked at.

    It cites the value of all other terms.
    """

    def __init__(self, network: Network, terms: list[Variable], long: bool = False) -> None:
        super().__init__(network, terms, AT_ONCE, True)
        self.long: Final = long
        self.first: i64 = 0  # two terms that were free when last seen
        self.second: i64 = 1
        self.watch_all(FIXED)

    def react(self, tag: i64) -> bool:
        if not self.long:
            return self.execute()
        if tag != self.first and tag != self.second:
            return True
        other, count = self.first + self.second - tag, len(self.scope)
        for step in range(i64(1), count):
            term = tag + step if tag + step < count else tag + step - count
            if term != other and self.scope[term].size > 1:
                self.meter.spend(step)
                self.first, self.second = other, term
                return True
        return self.execute()

    def propagate(self) -> bool:
        free: i64 = -1
        fixed: i64 = -1
        for term in range(len(self.scope)):
            if self.scope[term].size > 1:
                if free >= 0:
                    self.meter.spend(term + 1)
                    self.first, self.second = free, term
                    return True
                free = term
            elif fixed < 0:
                fixed = term
            elif self.scope[term].lo != self.scope[fixed].lo:
                self.meter.spend(term + 1)
                return self.entail()
        self.meter.spend(len(self.scope))
        return free >= 0 and self.scope[free].remove(self.scope[fixed].lo) and self.entail()

    def explain(self, why: Reason, x: Variable, low: i64, high: i64) -> None:
        self.meter.spend(len(self.scope) >> 1)
        for term in range(len(self.scope)):
            if self.scope[term] is not x:
                why.equals(self.scope[term])
        why.covers_all = True


def _bits(universe: Universe, values: list[int]) -> vec[u64]:
    words = vec[u64]([0] * words_for(universe.count))
    for value in values:
        index = universe.index(value)
        if index >= 0:
            words[index >> 6] |= bit(index)
    return words
