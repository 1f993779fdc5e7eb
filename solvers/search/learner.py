"""Conflict-driven search: each dead end gives a clause, which says where to jump back to."""

from typing import Final, final

from mypy_extensions import i64, u64

from solvers.engine.history import DECISION
from solvers.engine.state import State
from solvers.engine.variable import Variable
from solvers.learning.analysis import Analysis
from solvers.learning.literals import enforce, variable_of
from solvers.learning.reduction import Reduction
from solvers.learning.store import SHARED, ClauseStore
from solvers.search.branchers import Brancher

SHARED_SIZE: Final[i64] = 3
# Glucose's restarts, by moving averages of the LBD as in CaDiCaL.
FAST: Final = 1.0 / 32.0
SLOW: Final = 1.0 / 8192.0
MARGIN: Final = 1.1


@final
class Learner(Brancher):
    """Each step has a level of its own. Where there is no clause to learn, as after a solution
    while counting, it refutes the latest decision in place, and no later jump passes that `floor`
    (Gebser, Kaufmann, Neumann and Schaub 2007).

    After `retreat`, `fresh` tells whether `learnt` is a new clause. `clauses` counts those, and
    `literals` and `levels` sum their lengths and their LBD.
    """

    def __init__(self, state: State, store: ClauseStore, reduction: Reduction) -> None:
        super().__init__(state)
        analysis = state.shared.get(Analysis)  # there is one, since it marks the history
        if not isinstance(analysis, Analysis):
            analysis = Analysis(state.queue, state.history)
            state.shared[Analysis] = analysis
        self.learnt: Final = analysis.learnt
        self.fresh = False
        self.bounded = False  # a solution brings a new bound, which is posted at the root
        self.clauses: i64 = 0
        self.literals: i64 = 0
        self.levels: i64 = 0
        self._analysis: Final = analysis
        self._store: Final = store
        self._reduction: Final = reduction
        self._floor: i64 = 0
        self._fast = 0.0
        self._slow = 0.0

    def retreat(self) -> bool:
        level, root, self.fresh = self.trail.level, self.state.history.root, False
        self._floor = max(self._floor, root)
        if level == root:
            return False
        if self.state.queue.culprit < 0 and self.bounded:
            self._back_to(root)
            return True
        if self.state.queue.culprit >= 0 and self.state.history.lacking > level:
            level = self._analysis.analyse(self._floor)
            if level > self._floor and self.learnt.size() > 0:
                self._learn()
                return True
        return self._flip(level)

    def unwind(self) -> None:
        super().unwind()
        self._floor = 0

    def decisions_behind(self, x: Variable, low: i64, high: i64) -> list[int]:
        """The ids of the variables whose decisions have left x no value in `low..high`."""
        if self._floor == 0 and self.state.history.lacking > self.trail.level:
            return self._analysis.decisions_behind(x, low, high)
        return [int(self.steps[at].variable) for at in range(self.length)]

    def is_stuck(self) -> bool:
        """Whether the latest clauses are worse than usual."""
        return self._fast > MARGIN * self._slow

    def _learn(self) -> None:
        learnt, store, queue = self.learnt, self._store, self.state.queue
        self._tally()
        self._back_to(max(learnt.jump, self._floor))
        self._reduction.consider()
        if learnt.size() == 1 and self._floor == self.state.history.root:
            head = learnt.words.items[0]
            enforce(self.state.variables[variable_of(head)], head, learnt.words.items[1])
            return
        flags = SHARED if learnt.size() <= SHARED_SIZE else u64(0)
        clause = store.add(learnt.words, learnt.lbd, flags)
        queue.running = store.id
        store.assert_first(clause)
        queue.running = DECISION

    def _tally(self) -> None:
        learnt = self.learnt
        self.fresh = True
        self.clauses += 1
        self.literals += learnt.size()
        self.levels += learnt.lbd
        least = 1.0 / float(self.clauses)  # a plain mean at first
        self._fast += max(FAST, least) * (float(learnt.lbd) - self._fast)
        self._slow += max(SLOW, least) * (float(learnt.lbd) - self._slow)

    def _flip(self, level: i64) -> bool:
        """All below this level is done with."""
        root = self.state.history.root
        while level > root and not self.steps[level - root - 1].positive:
            level -= 1
        if level <= root:
            return False
        self._back_to(level - 1)
        self.trail.push()
        self.length, self._floor = level - root, level
        self.refute(self.steps[level - root - 1])
        return True

    def _back_to(self, level: i64) -> None:
        while self.trail.level > level:
            self.trail.pop()
        self.length = self.state.depth = level - self.state.history.root
        self._floor = min(self._floor, level)
