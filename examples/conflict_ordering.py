"""A variable order: arena solve FILE -c 'examples/conflict_ordering.py:ConflictOrdering'"""

from solvers.heuristics.base import VariableOrder


class ConflictOrdering(VariableOrder):
    """The variable whose decision failed most recently, or else the smallest domain."""

    def __init__(self, state, forget=False):
        super().__init__(state, incremental=True)
        self.forget = forget
        self.stamps = [0] * len(state.variables)

    def score(self, x):
        stamp = self.stamps[x.id]
        return stamp if stamp > 0 else -x.size

    def decided(self, x, value, consistent):
        if not consistent:
            self.stamps[x.id] = self.state.failures
            self.rescore(x)

    def restarted(self):
        if self.forget:
            self.stamps = [0] * len(self.stamps)
            self.rescore_all()
