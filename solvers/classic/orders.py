"""Variable orders that read the subproblem. Among equals they take the first."""

from typing import Final

from mypy_extensions import mypyc_attr

from solvers.classic.subproblem import log2, neighbours, tightness
from solvers.engine.state import State
from solvers.engine.variable import Variable
from solvers.heuristics.base import VariableOrder


@mypyc_attr(allow_interpreted_subclasses=True)
class ByTightness(VariableOrder):
    def __init__(self, state: State) -> None:
        super().__init__(state, True)
        self.tie_breaker = None
        self.view: Final = tightness(state)
        self.view.watch(self.stale)

    def prepare(self) -> None:
        self.view.update()


@mypyc_attr(allow_interpreted_subclasses=True)
class Rho(ByTightness):
    def score(self, x: Variable) -> float:
        number = x.id
        return float(self.view.weights[number])


@mypyc_attr(allow_interpreted_subclasses=True)
class Ens(ByTightness):
    def score(self, x: Variable) -> float:
        number = x.id
        return float(self.view.weights[number] - log2(x.size))


@mypyc_attr(allow_interpreted_subclasses=True)
class Kappa(ByTightness):
    def prepare(self) -> None:
        self.view.update()
        self.rescore_all()

    def score(self, x: Variable) -> float:
        number, view = x.id, self.view
        space = view.space - view.spaces[number]
        return float(view.weights[number] - view.weight) / float(space) if space > 0 else 0.0


@mypyc_attr(allow_interpreted_subclasses=True)
class MaxConflicts(ByTightness):
    def score(self, x: Variable) -> float:
        number = x.id
        return float(self.view.conflicts[number])


@mypyc_attr(allow_interpreted_subclasses=True)
class ByNeighbours(VariableOrder):
    def __init__(self, state: State) -> None:
        super().__init__(state, True)
        self.tie_breaker = None
        self.view: Final = neighbours(state)
        self.view.watch(self.stale)

    def prepare(self) -> None:
        self.view.update()


@mypyc_attr(allow_interpreted_subclasses=True)
class ForwardDegree(ByNeighbours):
    def score(self, x: Variable) -> float:
        number = x.id
        return float(self.view.forward[number])


@mypyc_attr(allow_interpreted_subclasses=True)
class BackwardDegree(ByNeighbours):
    def score(self, x: Variable) -> float:
        number = x.id
        return float(self.view.backward[number])


@mypyc_attr(allow_interpreted_subclasses=True)
class ForwardBrelaz(ByNeighbours):
    def score(self, x: Variable) -> float:
        number = x.id
        return float(self.view.forward[number]) / float(x.size)


@mypyc_attr(allow_interpreted_subclasses=True)
class BackwardBrelaz(ByNeighbours):
    def score(self, x: Variable) -> float:
        number = x.id
        return float(max(1, self.view.backward[number])) / float(x.size)
