"""Variable orders that learn nothing."""

from typing import Final, final

from solvers.engine.state import State
from solvers.engine.variable import Variable
from solvers.heuristics.base import VariableOrder
from solvers.heuristics.weights import Weights


@final
class Dom(VariableOrder):
    def __init__(self, state: State) -> None:
        super().__init__(state, True)
        self.tie_breaker = None

    def score(self, x: Variable) -> float:
        return -float(x.size)


@final
class DomDeg(VariableOrder):
    def __init__(self, state: State) -> None:
        super().__init__(state, True)
        self.tie_breaker = None
        self.degrees: Final = state.incidence().degrees

    def score(self, x: Variable) -> float:
        number = x.id
        return float(self.degrees[number]) / float(x.size)


@final
class DomDdeg(VariableOrder):
    def __init__(self, state: State) -> None:
        super().__init__(state, True)
        self.tie_breaker = None
        self.table: Final = Weights(state, self.stale, 1.0)

    def prepare(self) -> None:
        self.table.update()

    def score(self, x: Variable) -> float:
        number = x.id
        return self.table.sums[number] / float(x.size)


@final
class Rand(VariableOrder):
    def __init__(self, state: State) -> None:
        super().__init__(state, True)
        self.tie_breaker = state.random

    def score(self, x: Variable) -> float:
        return 0.0
