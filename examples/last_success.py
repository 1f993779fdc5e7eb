"""A value order: arena solve FILE -c 'cacd+examples/last_success.py:LastSuccess'"""

from solvers.engine.state import State
from solvers.engine.variable import Variable
from solvers.heuristics.base import ValueOrder


class LastSuccess(ValueOrder):
    """Phase saving: the value that last propagated without a failure, or else the smallest."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.saved: dict[int, int] = {}

    def choose(self, x: Variable) -> int:
        value = self.saved.get(x.id, x.lo)
        return value if x.has(value) else x.lo

    def decided(self, x: Variable, value: int, consistent: bool) -> None:
        if consistent:
            self.saved[x.id] = value
