"""Rounds that a linear relaxation prunes and leads."""

from itertools import cycle

import numpy as np
from librt.vecs import vec

from solvers.engine.history import ENDLESS
from solvers.native.optimisation.goal import Goal
from solvers.native.optimisation.lever import Lever
from solvers.native.searcher import unless_settled
from solvers.search.relaxation import Relaxation
from solvers.search.tree import EXHAUSTED, REFUTED, Arm

IMPORT, ENTRY = 5_000_000, 150  # the work of loading HiGHS, and of making one entry of a row
MOST_BY_VALUE, MOST_ENTRIES = 150_000, 1_000_000
DIVE = 30  # fails
LEAST_ROUND, LEAST_CALLS = 5_000_000, 200  # its work, and its calls of the solver
USELESS = 0.01  # of the gap
FIRST_FREED, GROWTH = 10.0, 1.5


class Branching(Lever):
    """Dives, searches near the best solution and searches of the whole problem take turns. The more
    of the gap the relaxation closes at the root, the more work it keeps."""

    LEAST, MOST = 0.02, 2.0

    def __init__(self, goal: Goal) -> None:
        super().__init__(goal, IMPORT + goal.copy_work)
        self._columns: dict[int, int] = {}  # by the ids of their variables
        self._constant = self._until = 0
        self._finished = False
        self._kinds = cycle(["dive", "near", "whole", "near", "near"])
        self._freed = FIRST_FREED
        self._before = 0  # the least cost when it was set up
        self._root: float | None = None  # the cost of its optimum there

    def is_ready(self) -> bool:
        return self._root is None or self.goal.best is None or self._closed_share() >= USELESS

    def share(self) -> float:
        if self._root is None:
            return super().share()
        closed = self._closed_share()
        return max(self.LEAST, super().share() * min(1.0, 2 * closed), self.MOST * closed**4)

    def _closed_share(self) -> float:
        goal = self.goal
        assert self._root is not None
        whole = (goal.least() + 1 if goal.best is None else goal.best) - self._before
        return max(0.0, min(1.0, (self._root - self._before) / max(1, whole)))

    def step(self) -> None:
        goal, search, relaxation = self.goal, self.goal.main.search, self._relaxation
        kind = next(self._kinds)
        relaxation.diving = kind == "dive" or (kind == "near" and goal.best is None)
        arm = goal.arm(kind == "whole")
        unless_settled(search.begin(arm))
        length = int(self.spent / (2 if kind == "whole" else 8))
        self._until = goal.work() + max(LEAST_ROUND, LEAST_CALLS * self._simplex.each_call, length)
        search.relaxation, relaxation.stale = relaxation, True
        unless_settled(search.settle())
        if self._finished:
            self._root = self._simplex.optimum + self._constant
            goal.relaxed.update((n, self._simplex.point[c]) for n, c in self._columns.items())
        if self._finished and self.is_ready():
            if kind == "near" and not relaxation.diving:
                self._search_near(arm)
            else:
                self._search(arm)
        search.relaxation = None
        goal.main.restart()
        search.assumptions.clear()

    def _search(self, arm: Arm) -> int:
        fails = DIVE if self._relaxation.diving else ENDLESS
        end = self.goal.main.play_for(arm, fails, self._until)
        unless_settled(end != EXHAUSTED)
        return end

    def _search_near(self, arm: Arm) -> None:
        """RINS (Danna, Rothberg and Le Pape 2005): it assumes what the best solution shares with
        the optimum, but for some variables that would cost little to change."""
        goal, network = self.goal, self.goal.main.network
        costs, solution = self._simplex.reduced_costs(), goal.main.search.solution
        agreed = [
            x
            for n, value in goal.relaxed.items()
            if n < network.declared and abs(value - int(solution[n])) < 0.01
            if (x := network.variables[n]).size > 1 and x.has(solution[n])
        ]
        agreed.sort(key=lambda x: (abs(costs[self._columns[x.id]]) + 1e-6) * goal.random.random())
        goal.meter.note(ENTRY * len(goal.relaxed))
        for x in reversed(agreed[int(self._freed) :]):
            goal.assume(x, solution[x.id], solution[x.id])
        self._freed *= GROWTH if self._search(arm) == REFUTED else 1 / GROWTH
        self._freed = max(1.0, min(self._freed, len(self._columns)))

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
