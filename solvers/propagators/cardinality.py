"""The propagator of cardinality: a flow, explained by its cuts."""

from typing import final

from mypy_extensions import i64, u64

from solvers.engine.bits import FULL, bit, lowest
from solvers.engine.history import ENDLESS
from solvers.engine.reason import Reason
from solvers.engine.stack import Stack
from solvers.engine.variable import Variable
from solvers.propagators.citing import blank_words, cite_quota
from solvers.propagators.flow import COUNT, OVERTAKEN, UNPLACED, Flow
from solvers.propagators.views import cite_view, view_then


@final
class GlobalCardinality(Flow):
    """It cites a cut of the flow: the terms that fill a set of values and the upper bounds of its
    counts, or the terms that had lost a set and its lower bounds. Explanations work in the arrays
    that each call fills anew.
    """

    def explains(self) -> bool:
        return True

    def explain(self, why: Reason, x: Variable, low: i64, high: i64) -> None:
        if why.hint & 7 == COUNT:
            value, equal = self.universe.value(self.counted[why.hint >> 3]), low == -ENDLESS
            needed = high + 1 if equal else self.terms - low + 1
            self.meter.spend(self.terms >> 1)
            cite_quota(why, self, self.terms, value, equal, needed)
        else:
            self._recall(why)
            self._reach_value(low)
            self._explain_pruning(why)

    def explain_bits(self, why: Reason, x: Variable, k: i64, gone: u64) -> None:
        self._recall(why)
        while gone != 0:
            self._reach_value(x.universe.value((k << 6) + lowest(gone)))
            gone &= gone - 1
        self._explain_pruning(why)

    def explain_failure(self, why: Reason) -> None:
        kind, subject = why.hint & 7, (why.hint >> 3) & 0xFFFFFFF
        if kind == OVERTAKEN:
            self._recall_counts(why)
            self.reached[subject >> 6] = bit(subject)
            most = self._cite_counts(why, True)
            cite_quota(why, self, self.terms, self.universe.value(subject), True, most + 1)
            return
        self._recall(why)
        if kind == UNPLACED:
            for k in range(self.width):
                self.reached[k] = why.words.items[subject * self.width + k]
            self._reach_forward(why)
        else:
            self._reach_back(subject)
        self._cite_cut(why, kind == UNPLACED, -1)

    def _explain_pruning(self, why: Reason) -> None:
        """Either all that the values reach is full, or all that reaches the term's is in need."""
        term = (why.hint >> 3) & 0xFFFFFFF
        full = self._reach_forward(why)
        if not full:
            self._reach_back(i64(self.trail.frames.items[(why.hint >> 31) + term] >> 1))
            why.covers_all = True
        self._cite_cut(why, full, term)

    def _recall_counts(self, why: Reason) -> None:
        self.meter.spend(len(self.counted) >> 1)
        for at in range(len(self.counted)):
            x, value = self.scope[self.terms + at], self.counted[at]
            self.lows[value] = why.lo(x)
            self.highs[value] = why.hi(x)
        for k in range(self.width):
            self.reached[k] = 0

    def _recall(self, why: Reason) -> None:
        """Rebuilds the loads and the arcs between values. The scratch words are the terms' rows."""
        width, other, frame = self.width, self.other, why.hint >> 31
        self._recall_counts(why)
        self.meter.spend(((self.terms + other) * width) >> 1)
        rows, arcs = blank_words(why, self.terms * width), self.graph.rows
        for cell in range((other + 1) * width):
            arcs[cell] = 0
        for value in range(other + 1):
            self.loads[value] = 0
        for term in range(self.terms):
            x, code = self.scope[term], i64(self.trail.frames.items[frame + term])
            for k in range(width):
                rows[term * width + k] = view_then(why, x, 0, self.universe, k)
            if code & 1 != 0:
                rows[term * width + (other >> 6)] |= bit(other)
            node = code >> 1
            if node == other + 2:
                node = other if code & 1 != 0 else self.universe.ceiling(why.lo(x))
            if node <= other:
                self.loads[node] += 1
                for k in range(width):
                    arcs[node * width + k] |= rows[term * width + k]

    def _reach_value(self, value: i64) -> None:
        index = self.universe.index(value)
        node = index if index >= 0 else self.other
        self.reached[node >> 6] |= bit(node)

    def _reach_forward(self, why: Reason) -> bool:
        """Closes `reached` under the arcs. It gives up, with False, at a value that has room."""
        width, todo = self.width, why.numbers
        todo.size = 0
        for k in range(width):
            _push_bits(todo, k, self.reached[k])
        while todo.size > 0:
            node = todo.pop()
            if self.loads[node] < self.highs[node]:
                return False
            for k in range(width):
                word = self.graph.rows[node * width + k] & ~self.reached[k]
                self.reached[k] |= word
                _push_bits(todo, k, word)
        return True

    def _reach_back(self, goal: i64) -> None:
        """`reached` becomes the values that lead to the goal, less those that need no term."""
        width = self.width
        for k in range(width):
            self.reached[k] = bit(goal) if k == goal >> 6 else u64(0)
        grown = True
        while grown:
            grown = False
            self.meter.spend((self.other * width) >> 2)
            for node in range(self.other + 1):
                if self.reached[node >> 6] & bit(node) == 0:
                    for k in range(width):
                        if self.graph.rows[node * width + k] & self.reached[k] != 0:
                            self.reached[node >> 6] |= bit(node)
                            grown = True
        for node in range(self.other + 1):
            if self.lows[node] <= 0:
                self.reached[node >> 6] &= FULL ^ bit(node)

    def _cite_counts(self, why: Reason, full: bool) -> i64:
        """Cites the upper bounds, or else the lower ones, of `reached`, and returns their sum."""
        for at in range(len(self.counted)):
            x, value = self.scope[self.terms + at], self.counted[at]
            if self.reached[value >> 6] & bit(value) != 0:
                if full:
                    why.at_most(x, self.highs[value])
                else:
                    why.at_least(x, self.lows[value])
        total: i64 = 0
        for node in range(self.other + 1):
            if self.reached[node >> 6] & bit(node) != 0:
                total += self.highs[node] if full else self.lows[node]
        return total

    def _cite_cut(self, why: Reason, full: bool, pruned: i64) -> None:
        """Other terms than the pruned one fill `reached`, or else leave it none to spare. With no
        pruned term, it takes one more."""
        width, rows = self.width, why.words.items
        total = self._cite_counts(why, full)
        needed = (total if full else self.terms - total) + i64(pruned < 0)
        flip = FULL if full else u64(0)
        for turn in range(i64(2)):
            for term in range(self.terms):
                x = self.scope[term]
                if needed <= 0 or term == pruned or (why.age(x) >= why.recent) != (turn == 1):
                    continue
                across: u64 = 0
                for k in range(width):
                    across |= rows[term * width + k] & (self.reached[k] ^ flip)
                if across == 0:
                    needed -= 1
                    for k in range(width):
                        cite_view(why, x, 0, self.universe, k, self.reached[k] ^ flip)
                    if full:
                        self._cite_listed(why, x)
        if needed > 0:
            self.cite_scope(why)

    def _cite_listed(self, why: Reason, x: Variable) -> None:
        """x had no value outside the universe."""
        if x.latest >= 0 and x.universe is not self.universe:
            why.at_least(x, self.universe.base)
            why.at_most(x, self.universe.top)
            values = self.universe.values
            self.meter.spend(len(values) >> 2)
            for at in range(1, len(values)):
                why.outside(x, values[at - 1] + 1, values[at] - 1)


def _push_bits(stack: Stack, k: i64, word: u64) -> None:
    while word != 0:
        stack.push((k << 6) + lowest(word))
        word &= word - 1
