"""VSIDS: the variables that recent conflict analyses met."""

from typing import Final

from librt.vecs import vec
from mypy_extensions import mypyc_attr

from solvers.engine.state import State
from solvers.engine.variable import Variable
from solvers.heuristics.base import VariableOrder
from solvers.learning.learnt import Learnt

DECAY: Final = 0.95
RESCALE_AT: Final = 1e100
UNSEEN: Final = 1e-6  # of a candidate, so that those go first until there are conflicts


@mypyc_attr(allow_interpreted_subclasses=True)
class Vsids(VariableOrder):
    """Activity over domain size. It ranks the auxiliary variables too: a proof is short only if
    it can name reified comparisons and the orders of tasks.

    Instead of decaying every activity, the `unit` that a conflict adds grows.
    """

    def __init__(self, state: State) -> None:
        super().__init__(state, True, True)
        self.unit = 1.0
        self.activities: Final = vec[float](
            [UNSEEN if x.place >= 0 else 0.0 for x in state.variables]
        )

    def score(self, x: Variable) -> float:
        number = x.id
        return self.activities[number] / float(x.size)

    def learnt(self, clause: Learnt) -> None:
        for at in range(clause.involved.size):
            number = clause.involved.items[at]
            self.activities[number] += self.unit
            self.stale.add(number)
        self.unit /= DECAY
        if self.unit > RESCALE_AT:
            for number in range(len(self.activities)):
                self.activities[number] /= RESCALE_AT
            self.unit /= RESCALE_AT
            self.rescore_all()
