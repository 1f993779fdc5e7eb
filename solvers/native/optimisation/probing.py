"""Short searches that assume a better objective, or a better value of its leading term."""

from heapq import nlargest
from statistics import median_low

from solvers.engine.history import ENDLESS
from solvers.engine.variable import Variable
from solvers.native.optimisation.goal import Goal
from solvers.native.optimisation.lever import Lever
from solvers.native.searcher import unless_settled
from solvers.policies import Thompson
from solvers.search.tree import EXHAUSTED, REFUTED
from solvers.support.numbers import luby

FAILS, LEAST_DROP = 100, 0.02
HEAVY, HEAVIEST = 10, 20  # a leading term has so many times the median weight, and is among these
LEADS = 0.25  # the share of the gap that it makes up


class Probes(Lever):
    """They run in the main search, so what they learn holds for its rounds too."""

    AFRESH = 0.7  # the share of the probes that ignore the best solution

    def __init__(self, goal: Goal) -> None:
        super().__init__(goal, 300_000)
        self._by_kind = Thompson(2, goal.random)  # rounds that learn no clauses, and those that do

    def probe(self, x: Variable, low: int, high: int, fails: int) -> int:
        goal, search, best = self.goal, self.goal.main.search, self.goal.best
        arm = goal.arm(bool(self._by_kind.choose()))
        unless_settled(search.begin(arm))
        goal.assume(x, low, high)
        goal.improver.afresh = goal.random.random() < self.AFRESH
        end = goal.main.play_for(arm, fails)
        goal.improver.afresh = False
        unless_settled(end != EXHAUSTED)
        goal.main.restart()
        search.assumptions.clear()
        self._by_kind.reward(int(arm.clauses), float(end == REFUTED or goal.best != best))
        return end


class Probing(Probes):
    """Assumes that the cost lies in the better part of the gap. In turn, that part ends `reach`
    above the least, which doubles with each refutation, or `drop` of the gap below the best. Both
    shrink while nothing comes of them."""

    def __init__(self, goal: Goal) -> None:
        super().__init__(goal)
        self.reach, self.drop = 0, 0.5
        self._from_best = False

    def is_ready(self) -> bool:
        return self.goal.gap() > 1

    def step(self) -> None:
        goal, best = self.goal, self.goal.best
        self._from_best = best is not None and not self._from_best
        if self._from_best:
            end = self._aim(goal.least() + int(goal.gap() * (1 - self.drop)))
            self.drop *= 1 if goal.best != best or end == REFUTED else 0.5
            self.drop = 0.5 if self.drop < LEAST_DROP else self.drop
        else:
            self.reach = min(self.reach, goal.gap() // 2)
            end = self._aim(goal.least() + self.reach)
            self.reach = 2 * self.reach + 1 if end == REFUTED else self.reach * 3 // 4

    def _aim(self, cost: int) -> int:
        improver = self.goal.improver
        low, high = (-ENDLESS, cost) if improver.sign > 0 else (-cost, ENDLESS)
        return self.probe(improver.objective, low, high, FAILS)


class Leading(Probes):
    """Where one term outweighs the others, as in a lexicographic objective, small gains in those
    never add up to a step in it. So this fixes it a stride better than in the best solution: a mere
    bound would leave the search free to try its hardest values first."""

    MOST, TRIAL, AFRESH = 6.0, 20, 0.3

    def __init__(self, goal: Goal) -> None:
        super().__init__(goal)
        weights, variables = goal.terms.weights, goal.main.network.variables
        least = HEAVY * median_low([*map(abs, weights.values())] or [0])
        heaviest = nlargest(HEAVIEST, weights, key=lambda n: abs(weights[n]))
        self._heavy = [(variables[n], weights[n]) for n in heaviest if abs(weights[n]) >= least]
        self._stride, self._misses = 1, 0

    def is_ready(self) -> bool:
        return self.goal.best is not None and bool(self._leaders())

    def step(self) -> None:
        goal, best = self.goal, self.goal.best
        x, weight = goal.random.choice(self._leaders())
        aim = goal.main.search.solution[x.id] + (-self._stride if weight > 0 else self._stride)
        aim = max(x.lo, min(aim, x.hi))
        value = x.previous(aim + 1) if weight > 0 else x.next(aim - 1)
        end = self.probe(x, value, value, FAILS * luby(self._misses + 1))
        won = goal.best != best
        if end == REFUTED and not won:  # after a solution, it may be a leap that refutes it
            unless_settled(x.remove(value) and goal.main.search.settle())
        self._stride = 2 * self._stride if won else max(1, self._stride // 2)
        self._misses = 0 if won else self._misses + 1

    def _leaders(self) -> list[tuple[Variable, int]]:
        solution, enough = self.goal.main.search.solution, int(LEADS * self.goal.gap())
        return [
            (x, weight)
            for x, weight in self._heavy
            if x.size > 1 and weight * (solution[x.id] - (x.lo if weight > 0 else x.hi)) > enough
        ]
