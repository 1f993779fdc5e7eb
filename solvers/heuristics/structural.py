"""Variable orders that learn nothing."""

from typing import Final

from mypy_extensions import mypyc_attr

from solvers.engine.state import State
from solvers.engine.variable import Variable
from solvers.heuristics.base import VariableOrder
from solvers.heuristics.weights import Weighted


@mypyc_attr(allow_interpreted_subclasses=True)
class Dom(VariableOrder):
    def __init__(self, state: State) -> None:
        super().__init__(state, True)
        self.tie_breaker = None

    def score(self, x: Variable) -> float:
        return -float(x.size)


@mypyc_attr(allow_interpreted_subclasses=True)
class DomDeg(VariableOrder):
    def __init__(self, state: State) -> None:
        super().__init__(state, True)
        self.tie_breaker = None
        self.degrees: Final = state.incidence().degrees

    def score(self, x: Variable) -> float:
        number = x.id
        return float(self.degrees[number]) / float(x.size)


@mypyc_attr(allow_interpreted_subclasses=True)
class DomDdeg(Weighted):
    def __init__(self, state: State) -> None:
        super().__init__(state, 1.0)
        self.tie_breaker = None

    def score(self, x: Variable) -> float:
        return self.weighted_degree(x) / float(x.size)


@mypyc_attr(allow_interpreted_subclasses=True)
class Rand(VariableOrder):
    def __init__(self, state: State) -> None:
        super().__init__(state, True)
        self.tie_breaker = state.random

    def score(self, x: Variable) -> float:
        return 0.0
