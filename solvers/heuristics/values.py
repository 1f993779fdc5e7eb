"""Value orders that need no weights."""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from solvers.engine.propagator import Propagator
from solvers.engine.state import State
from solvers.engine.variable import Variable
from solvers.heuristics.base import ValueOrder


@mypyc_attr(allow_interpreted_subclasses=True)
class Smallest(ValueOrder):
    def choose(self, x: Variable) -> i64:
        return x.lo


@mypyc_attr(allow_interpreted_subclasses=True)
class Largest(ValueOrder):
    def choose(self, x: Variable) -> i64:
        return x.hi


@mypyc_attr(allow_interpreted_subclasses=True)
class Phase(ValueOrder):
    """The value that the variable last had, if it is still there; else the smallest."""

    def choose(self, x: Variable) -> i64:
        return x.phase if x.has(x.phase) else x.lo


@mypyc_attr(allow_interpreted_subclasses=True)
class RandomValue(ValueOrder):
    def choose(self, x: Variable) -> i64:
        return x.nth(self.state.random.randrange(x.size))


@mypyc_attr(allow_interpreted_subclasses=True)
class Target(ValueOrder):
    """The value that the variable had on the longest branch without a failure (Biere and Fleury
    2020); else as `Phase`. A flush lets a shorter branch take its place."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._values: Final = vec[i64]([x.lo - 1 for x in state.variables])
        self._longest: i64 = 0

    def choose(self, x: Variable) -> i64:
        number = x.id
        if x.has(self._values[number]):
            return self._values[number]
        return x.phase if x.has(x.phase) else x.lo

    def failed(self, culprit: Propagator | None) -> None:
        trail = self.state.trail
        if trail.began.fixed > self._longest:
            self._longest = trail.began.fixed
            self.state.queue.meter.note(self._longest)
            for at in range(self._longest):
                number = trail.fixed.items[at]
                self._values[number] = self.state.variables[number].lo

    def flush(self) -> None:
        self._longest = 0
