"""Value orders that count conflicts or removals. They take the smallest among equals, and in a
huge domain."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr, u64

from solvers.classic.subproblem import log2, tightness
from solvers.engine.bits import lowest
from solvers.engine.history import Listener
from solvers.engine.propagator import Propagator
from solvers.engine.state import State
from solvers.engine.trail import ReversibleWords
from solvers.engine.variable import Variable
from solvers.heuristics.base import ValueOrder

ZERO_PRODUCT: Final[i64] = -1


def _least(x: Variable, scores: vec[i64]) -> i64:
    best = x.first
    index = x.next_index(best)
    while index <= x.last:
        if scores[index] < scores[best]:
            best = index
        index = x.next_index(index)
    return x.universe.value(best)


@mypyc_attr(allow_interpreted_subclasses=True)
class FewestConflicts(ValueOrder):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.view: Final = tightness(state)
        widest: i64 = 0
        for x in state.candidates:
            widest = widest if x.huge else max(widest, x.universe.count)
        self._counts: Final = vec[i64]([0] * widest)
        self._scores: Final = vec[i64]([0] * widest)

    def combine(self, score: i64, conflicts: i64) -> i64:
        return score + conflicts

    def choose(self, x: Variable) -> i64:
        number, graph, scores = x.id, self.view.graph, self._scores
        if x.huge or number >= self.view.declared:
            return x.lo
        for index in range(x.first, x.last + 1):
            scores[index] = 0
        for at in range(graph.firsts[number], graph.firsts[number + 1]):
            if self.view.conflicts_by_value(x, graph.links[at], self._counts):
                for index in range(x.first, x.last + 1):
                    scores[index] = self.combine(scores[index], self._counts[index])
        return _least(x, scores)


@mypyc_attr(allow_interpreted_subclasses=True)
class MinProduct(FewestConflicts):
    def combine(self, score: i64, conflicts: i64) -> i64:
        return ZERO_PRODUCT if score == ZERO_PRODUCT or conflicts == 0 else score + log2(conflicts)


@final
class Tally:
    """How often propagation removed each index of one variable."""

    def __init__(self, state: State, x: Variable) -> None:
        self.counts: Final = vec[i64]([0] * x.universe.count)
        self.seen: Final = ReversibleWords(
            state.trail, x.universe.words
        )  # the domain, when last noted

    def count(self, k: i64, gone: u64) -> None:
        while gone != 0:
            index = (k << 6) + lowest(gone)
            self.counts[index] += 1
            gone &= gone - 1


@final
class Removals(Listener):
    def __init__(self, state: State) -> None:
        self._state: Final = state
        self._tallies: Final = vec[Tally | None]([None] * len(state.variables))

    def tally(self, x: Variable) -> Tally | None:
        number = x.id
        if self._tallies[number] is None and not x.huge and x.place >= 0:
            self._tallies[number] = Tally(self._state, x)
        return self._tallies[number]

    def note(self, variable: i64, cause: i64) -> None:
        x = self._state.variables[variable]
        tally = self.tally(x)
        if tally is not None:
            for k in range(len(tally.seen.values)):
                present = x.mask(k)
                gone = tally.seen.values[k] & ~present
                if gone != 0:
                    tally.seen.put(k, present)
                    if cause >= 0:
                        tally.count(k, gone)


@mypyc_attr(allow_interpreted_subclasses=True)
class Frequency(ValueOrder):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.reads_journal = True
        self._removals: Final = Removals(state)
        state.history.tell(self._removals)

    def failed(self, culprit: Propagator | None) -> None:
        wiped = self.state.queue.wiped
        if culprit is not None and wiped >= 0:
            x = self.state.variables[wiped]
            tally = self._removals.tally(x)
            if tally is not None:
                for k in range(len(tally.seen.values)):
                    tally.count(k, x.mask(k))

    def choose(self, x: Variable) -> i64:
        tally = self._removals.tally(x)
        self.state.queue.meter.note(x.size if tally is not None else i64(0))
        return x.lo if tally is None else _least(x, tally.counts)
