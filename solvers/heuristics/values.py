"""Value orders that learn nothing."""

from typing import final

from mypy_extensions import i64

from solvers.engine.variable import Variable
from solvers.heuristics.base import ValueOrder


@final
class Smallest(ValueOrder):
    def choose(self, x: Variable) -> i64:
        return x.lo


@final
class Largest(ValueOrder):
    def choose(self, x: Variable) -> i64:
        return x.hi


@final
class Phase(ValueOrder):
    """The value that the variable last had, if it is still there; else the smallest."""

    def choose(self, x: Variable) -> i64:
        return x.phase if x.has(x.phase) else x.lo


@final
class RandomValue(ValueOrder):
    def choose(self, x: Variable) -> i64:
        return x.nth(self.state.random.randrange(x.size))
