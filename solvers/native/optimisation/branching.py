"""Rounds that a linear relaxation prunes and leads."""

import numpy as np
from librt.vecs import vec

from solvers.engine.history import ENDLESS
from solvers.native.optimisation.goal import Goal
from solvers.native.optimisation.lever import Lever
from solvers.native.searcher import unless_settled
from solvers.search.relaxation import Relaxation
from solvers.search.tree import CUT_OFF, EXHAUSTED

IMPORT, ENTRY = 5_000_000, 150  # the work of loading HiGHS, and of making one entry of a row
MOST_BY_VALUE, MOST_ENTRIES = 150_000, 1_000_000
FAILS, DIVE = 10, 30
LEAST_ROUND = 5_000_000  # work


class Branching(Lever):
    """Dives and rounds of branch and bound take turns. The more of the gap the relaxation closes at
    the root, the more work it keeps."""

    LEAST, MOST = 0.02, 2.0

    def __init__(self, goal: Goal) -> None:
        super().__init__(goal, IMPORT + goal.copy_work)
        self._columns: dict[int, int] = {}  # by the ids of their variables
        self._constant = self._until = 0
        self._finished = False
        self._before = 0  # the least cost when it was set up
        self._root: float | None = None  # the cost of its optimum there

    def share(self) -> float:
        goal = self.goal
        if self._root is None:
            return super().share()
        whole = (goal.least() + 1 if goal.best is None else goal.best) - self._before
        closed = max(0.0, min(1.0, (self._root - self._before) / max(1, whole)))
        return max(self.LEAST, super().share() * min(1.0, 2 * closed), self.MOST * closed**4)

    def step(self) -> None:
        goal, search, relaxation = self.goal, self.goal.main.search, self._relaxation
        relaxation.diving = not relaxation.diving
        arm = goal.arms.get(not relaxation.diving) or goal.arms[relaxation.diving]
        unless_settled(search.begin(arm))
        self._until = goal.work() + max(LEAST_ROUND, int(self.spent / 2))
        search.relaxation, relaxation.stale = relaxation, True
        unless_settled(search.settle())
        if self._finished:
            self._root = self._simplex.optimum + self._constant
            goal.relaxed.update((n, self._simplex.point[c]) for n, c in self._columns.items())
            end, last = CUT_OFF, goal.main.state.failures + DIVE if relaxation.diving else ENDLESS
            while goal.work() < self._until and end == CUT_OFF and goal.main.state.failures < last:
                end = goal.main.play_for(arm, FAILS)
            unless_settled(end != EXHAUSTED)
        search.relaxation = None
        goal.main.restart()

    def set_up(self) -> None:
        from solvers.native.optimisation.linearising import linearise
        from solvers.native.optimisation.rows import Rows

        goal, variables = self.goal, self.goal.main.network.variables
        objective, self._before = goal.improver.objective, goal.least()
        for by_value, most in (True, MOST_BY_VALUE), (False, MOST_ENTRIES):
            rows = Rows(by_value)
            form = [rows.whole(variables[n], a)[0] for n, a in goal.terms.weights.items()]
            self._constant = goal.terms.constant + sum(a for column, a in form if column < 0)
            form = [(column, a) for column, a in form if column >= 0]
            # The first row ties the objective to the terms, which the solver minimises.
            tie = rows.whole(objective, goal.improver.sign) + [(c, -a) for c, a in form]
            tied = rows.add(tie, self._constant, ENDLESS, needed=True)
            whole = tied and linearise(rows, most, goal.meter)
            goal.meter.note(ENTRY * (len(rows.indices) + 10 * len(rows.lows)))
            if whole:
                break
        if not whole or not form or len(rows.lows) <= 2:  # those only define the objective
            self.retired = True
            return
        from solvers.native.optimisation.simplex import Simplex

        goal.meter.note(IMPORT)
        matrix, costs = rows.matrix(), np.zeros(len(rows.owners))
        for column, a in form:
            costs[column] = a
        self._columns = {x.id: column for x, column in rows.columns.items()}
        self._simplex = Simplex(matrix, costs, goal.meter)
        goal.main.combination.load(matrix)
        self._relaxation = Relaxation(goal.main.state, goal.main.combination, self._solve)

    def _solve(self) -> None:
        goal, simplex, moved = self.goal, self._simplex, self._relaxation.moved
        if goal.work() > self._until:
            return
        end = simplex.solve([moved.pop() for _ in range(moved.size)])
        self._finished = end == "optimal"
        if self._finished:
            self._relaxation.solved(vec[float](simplex.point), simplex.optimum)
        if end != "failed":
            tie = float(end != "infeasible")
            goal.main.combination.combine(vec[float]([tie, *simplex.multipliers]))
