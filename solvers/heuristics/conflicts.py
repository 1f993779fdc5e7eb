"""Conflict ordering search (Gay, Hartert, Lecoutre and Schaus 2015)."""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from solvers.engine.marks import Marks
from solvers.engine.state import State
from solvers.engine.variable import Variable
from solvers.heuristics.base import VariableOrder


@mypyc_attr(allow_interpreted_subclasses=True)
class ConflictOrdering(VariableOrder):
    """The variable whose decision failed most recently. Those that never failed come last, by
    smallest domain. With `forget`, each restart clears the stamps."""

    def __init__(self, state: State, forget: bool = False) -> None:
        super().__init__(state, True)
        self.stamps: Final = vec[i64]([0] * len(state.variables))
        self._forget: Final = forget
        self._stamped: Final = Marks(len(state.variables))

    def score(self, x: Variable) -> float:
        number = x.id
        stamp = self.stamps[number]
        return float(stamp if stamp > 0 else -x.size)

    def decided(self, x: Variable, value: i64, consistent: bool) -> None:
        if not consistent:
            number = x.id
            self.stamps[number] = self.state.failures
            self._stamped.add(number)
            self.stale.add(number)

    def restarted(self) -> None:
        while self._forget and self._stamped.size > 0:
            number = self._stamped.pop()
            self.stamps[number] = 0
            self.stale.add(number)
