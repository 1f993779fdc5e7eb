"""A heuristic that `paths` has the engine load, as it would a user's."""

from typing import Any, ClassVar

from solvers.classic.features import Features
from solvers.engine.state import State
from solvers.engine.variable import Variable
from solvers.heuristics.base import VariableOrder


class Recorder(VariableOrder):
    """mrv, which notes the depth and the features at each choice.

    The option `trace` gives the features too, but a tree needs the depths.
    """

    nodes: ClassVar[list[tuple[Any, ...]]] = []

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.tie_breaker = None
        self.features = Features(state)

    def score(self, x: Variable) -> float:
        return -float(x.size)

    def choose(self) -> Variable | None:
        self.features.measure()
        self.nodes.append((self.state.depth, *self.features.values))
        return super().choose()
