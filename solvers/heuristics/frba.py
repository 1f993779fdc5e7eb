"""frba: failure rate plus the recency of the last failure, over the domain size."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from solvers.engine.marks import Marks
from solvers.engine.propagator import Propagator
from solvers.engine.state import State
from solvers.engine.variable import Variable
from solvers.heuristics.base import VariableOrder
from solvers.heuristics.ranking import ABSENT, Ranking


@mypyc_attr(allow_interpreted_subclasses=True)
class Frba(VariableOrder):
    """Every failure lowers every score, so `ranking` holds upper bounds, and its winner is scored
    again until its bound is exact.

    Variables that never failed would make that slow, as they tie in great numbers. They are ranked
    apart, as of some earlier time and as of the end of time. Their scores are linear in the one
    term that they share, so a winner at both times is the winner now. None of that holds for
    another `score`, so a class that has its own is asked about every variable at every node.
    """

    def __init__(self, state: State, forget: bool = False) -> None:
        super().__init__(state, type(self).score is Frba.score)
        count: i64 = len(state.variables)
        self.fails: Final = vec[float]([0.5] * count)
        self.tries: Final = vec[float]([1.0] * count)
        self.last: Final = vec[i64]([0] * count)
        self._forget: Final = forget
        self._tried: Final = Marks(count)
        self._latest: i64 = -1
        self._earlier: Final = Ranking(len(state.candidates))
        self._finally: Final = Ranking(len(state.candidates))
        self._as_of: i64 = 0

    def score(self, x: Variable) -> float:
        number = x.id
        return self._with(x, 1.0 / float(self.state.failures - self.last[number] + 1))

    def decided(self, x: Variable, value: i64, consistent: bool) -> None:
        number = x.id
        self.tries[number] += 1.0
        self._latest = number
        self._tried.add(number)
        self.stale.add(number)

    def failed(self, culprit: Propagator | None) -> None:
        number = self._latest
        if number >= 0:
            self.fails[number] += 1.0
            self.last[number] = self.state.failures
            self.stale.add(number)
            self._latest = -1

    def restarted(self) -> None:
        self._latest = -1

    def flush(self) -> None:
        while self._forget and self._tried.size > 0:
            number = self._tried.pop()
            self.fails[number], self.tries[number], self.last[number] = 0.5, 1.0, 0
            self.stale.add(number)

    def refresh(self) -> None:
        if not self.incremental:
            super().refresh()
            return
        state = self.state
        state.trail.collect(self.feed)
        self.prepare()
        shared = 1.0 / float(self._as_of + 1)
        state.queue.meter.note(self.stale.size)
        while self.stale.size > 0:
            number = self.stale.pop()
            x = state.variables[number]
            place = x.place
            if place >= 0:
                free, unfailed = x.size > 1, self.last[number] == 0
                self.ranking.put(place, self.score(x) if free and not unfailed else ABSENT)
                self._earlier.put(place, self._with(x, shared) if free and unfailed else ABSENT)
                self._finally.put(place, self._with(x, 0.0) if free and unfailed else ABSENT)

    def choose(self) -> Variable | None:
        if not self.incremental:
            return super().choose()
        self.refresh()
        unfailed = self._best_unfailed()
        rival = self.score(unfailed) if unfailed is not None else ABSENT
        while self.ranking.best() >= rival and self.ranking.best() != ABSENT:
            place = self.ranking.winner(self.tie_breaker)
            x = self.state.candidates[place]
            score = self.score(x)
            if score < self.ranking.best():
                self.ranking.put(place, score)
            elif unfailed is not None and score == rival and self._loses_tie(place, unfailed):
                return unfailed
            else:
                return x
        return unfailed

    @final
    def _best_unfailed(self) -> Variable | None:
        while True:
            place = self._earlier.winner(self.tie_breaker)
            if place < 0:
                return None
            x = self.state.candidates[place]
            if self._as_of == self.state.failures or self._with(x, 0.0) == self._finally.best():
                return x
            self._as_of = self.state.failures
            self.rescore_all()
            self.refresh()

    @final
    def _loses_tie(self, place: i64, unfailed: Variable) -> bool:
        if self.tie_breaker is None:
            return unfailed.place < place
        others = self._earlier.ties()
        return self.tie_breaker.randrange(others + self.ranking.ties()) < others

    @final
    def _with(self, x: Variable, recency: float) -> float:
        number = x.id
        return (self.fails[number] / self.tries[number] + recency) / float(x.size)
