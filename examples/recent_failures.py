"""A variable order: arena solve FILE -c 'examples/recent_failures.py:RecentFailures(decay=0.9)'"""

from solvers.engine.propagator import Propagator
from solvers.engine.state import State
from solvers.engine.variable import Variable
from solvers.heuristics.base import VariableOrder


class RecentFailures(VariableOrder):
    """Failures of a variable's constraints, fading at each restart, over its domain size."""

    def __init__(self, state: State, decay: float = 0.5) -> None:
        super().__init__(state, incremental=True)
        self.decay = decay
        self.blame = [1.0] * len(state.variables)

    def score(self, x: Variable) -> float:
        return self.blame[x.id] / float(x.size)

    def failed(self, culprit: Propagator | None) -> None:
        if culprit is not None:
            for x in culprit.scope:
                self.blame[x.id] += 1.0
                self.rescore(x)

    def restarted(self) -> None:
        self.blame = [1.0 + (blame - 1.0) * self.decay for blame in self.blame]
        self.rescore_all()
