"""What variable and value orders derive from, built in or a user's."""

from typing import Final

from librt.random import Random
from librt.vecs import append, vec
from mypy_extensions import i64, mypyc_attr

from solvers.engine.propagator import Propagator
from solvers.engine.state import State
from solvers.engine.variable import Variable
from solvers.heuristics.ranking import ABSENT, Ranking
from solvers.learning.learnt import Learnt

LOWEST: Final = -1e308


@mypyc_attr(allow_interpreted_subclasses=True)
class Heuristic:
    """The events that an order may learn from. It must change no domain.

    With `reads_journal` set, `state.journal` lists the changes of the current branch.
    """

    def __init__(self, state: State) -> None:
        self.state: Final = state
        self.reads_journal = False

    def decided(self, x: Variable, value: i64, consistent: bool) -> None:
        """A decision of a round that it leads has been propagated."""

    def failed(self, culprit: Propagator | None) -> None:
        """A propagation failed, and the domains are as it left them. The culprit is None if the
        objective's bound failed. Under shared learning this comes in other orders' rounds too."""

    def learnt(self, clause: Learnt) -> None:
        """A failure has given a clause, and the search has jumped back. It comes when `failed`
        does. The object is reused for the next clause."""

    def restarted(self) -> None:
        """A round is over, whoever led it, and the search is at the root."""

    def flush(self) -> None:
        """The `flush` option says that it is time to forget."""


@mypyc_attr(allow_interpreted_subclasses=True)
class VariableOrder(Heuristic):
    """Chooses the free variable with the highest `score`.

    Every free variable is scored at every node. An `incremental` order is asked only about those
    whose domain changed, and those that it passed to `rescore`. With `auxiliary`, it chooses among
    the variables that posting added too.
    """

    def __init__(self, state: State, incremental: bool = False, auxiliary: bool = False) -> None:
        super().__init__(state)
        self.incremental = incremental
        self.tie_breaker: Random | None = state.random if state.random_ties else None
        self.feed: Final = state.trail.subscribe()
        self.stale: Final = self.feed.changed
        choices = state.candidates[:] if auxiliary else state.candidates
        places = vec[i64]([x.place for x in state.variables]) if auxiliary else vec[i64]()
        for x in state.variables[state.network.declared :] if auxiliary else vec[Variable]():
            if x.place < 0 and x.size > 1 and x is not state.network.objective:
                places[x.id] = len(choices)
                choices = append(choices, x)
        self._choices: Final = choices
        self._places: Final = places
        self.ranking: Final = Ranking(len(choices))

    def score(self, x: Variable) -> float:
        raise NotImplementedError("a variable order needs a method `score` or `choose`")

    def rescore(self, x: Variable) -> None:
        self.stale.add(x.id)

    def rescore_all(self) -> None:
        for x in self._choices:
            self.stale.add(x.id)

    def prepare(self) -> None:
        """Comes before scoring, when `stale` holds the ids of all variables that changed."""

    def choose(self) -> Variable | None:
        """None if no candidate is free."""
        self.refresh()
        place = self.ranking.winner(self.tie_breaker)
        return self._choices[place] if place >= 0 else None

    def refresh(self) -> None:
        """Brings `ranking` up to date."""
        state, stale, ranking = self.state, self.stale, self.ranking
        state.trail.collect(self.feed)
        self.prepare()
        if not self.incremental:
            self.rescore_all()
        state.queue.meter.note(stale.size)
        while stale.size > 0:
            number = stale.pop()
            x = state.variables[number]
            place = x.place if len(self._places) == 0 else self._places[number]
            if place >= 0:
                ranking.put(place, _ranked(self.score(x)) if x.size > 1 else ABSENT)

    def wants_probe(self) -> bool:
        """Asked at the root before it first leads, until it says no. Each yes brings one dive with
        random values, down to a failure or a solution, during which `state.sampling` is true."""
        return False


@mypyc_attr(allow_interpreted_subclasses=True)
class ValueOrder(Heuristic):
    """Chooses the value with the highest `score`, the smallest among equals."""

    def score(self, x: Variable, value: i64) -> float:
        raise NotImplementedError("a value order needs a method `score` or `choose`")

    def choose(self, x: Variable) -> i64:
        best, best_score = x.lo, ABSENT
        value = x.lo
        while value <= x.hi:
            self.state.queue.meter.spend(1)
            score = _ranked(self.score(x, value))
            if score > best_score:
                best, best_score = value, score
            value = x.next(value)
        return best


def _ranked(score: float) -> float:
    if score != score:
        raise ValueError("a score is not a number")
    return max(score, LOWEST)
