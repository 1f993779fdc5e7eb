"""Probes the objective from its best side."""

from solvers.engine.history import ENDLESS
from solvers.native.optimisation.goal import Goal
from solvers.native.optimisation.lever import Lever
from solvers.native.searcher import unless_settled
from solvers.search.tree import EXHAUSTED, REFUTED

FAILS, LEAST_DROP = 100, 0.02
AFRESH = 0.7  # the share of the probes that ignore the best solution


class Probing(Lever):
    """Assumes that the cost lies in the better part of the gap. In turn, that part ends `reach`
    above the least, which doubles with each refutation, or `drop` of the gap below the best. Both
    shrink while nothing comes of them. What it learns holds for the main search too."""

    MOST = 1.0

    def __init__(self, goal: Goal) -> None:
        super().__init__(goal, 300_000)
        self.reach, self.drop = 0, 0.5
        self._from_best = False

    def is_ready(self) -> bool:
        return self.goal.gap() > 1

    def step(self) -> None:
        goal, best = self.goal, self.goal.best
        self._from_best = best is not None and not self._from_best
        if self._from_best:
            end = self._probe(goal.least() + int(goal.gap() * (1 - self.drop)))
            self.drop *= 1 if goal.best != best or end == REFUTED else 0.5
            self.drop = 0.5 if self.drop < LEAST_DROP else self.drop
        else:
            self.reach = min(self.reach, goal.gap() // 2)
            end = self._probe(goal.least() + self.reach)
            self.reach = 2 * self.reach + 1 if end == REFUTED else self.reach * 3 // 4

    def _probe(self, aim: int) -> int:
        goal, search = self.goal, self.goal.main.search
        arm = goal.random.choice(list(goal.arms.values()))
        unless_settled(search.begin(arm))
        span = (-ENDLESS, aim) if goal.improver.sign > 0 else (-aim, ENDLESS)
        search.assumptions.add(goal.improver.objective, *span)
        goal.improver.afresh = goal.random.random() < AFRESH
        end = goal.main.play_for(arm, FAILS)
        goal.improver.afresh = False
        unless_settled(end != EXHAUSTED)
        goal.main.restart()
        search.assumptions.clear()
        return end
