"""Depth-first search in one round, from one restart to the next."""

from math import log
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from solvers.engine.history import BOUND, DECISION
from solvers.engine.marks import Marks
from solvers.engine.meter import NO_LIMIT, StoppedError
from solvers.engine.network import VAST
from solvers.engine.propagator import Propagator
from solvers.engine.state import State
from solvers.engine.trail import ReversibleInts
from solvers.engine.variable import Variable
from solvers.heuristics.base import Heuristic, ValueOrder, VariableOrder
from solvers.search.assumptions import Assumptions
from solvers.search.branchers import Brancher
from solvers.search.last_conflict import LastConflicts
from solvers.search.learner import Learner
from solvers.search.memory import Memory
from solvers.search.relaxation import Relaxation

# Why `explore` returned.
SOLVED: Final[i64] = 0
CUT_OFF: Final[i64] = 1
EXHAUSTED: Final[i64] = 2
REFUTED: Final[i64] = 3  # an assumption

# A larger domain is first cut at the chosen value, so that clauses speak of its bounds.
BOUNDS_FIRST: Final[i64] = 16
NODE: Final[i64] = 40  # the work of choosing and backtracking


@final
class Arm:
    """The orders that lead a round. `owners` hear of its decisions, `learners` of its failures.
    With `clauses`, the round learns one from each failure."""

    def __init__(
        self,
        variables: VariableOrder,
        values: ValueOrder,
        owners: list[Heuristic],
        learners: list[Heuristic],
        clauses: bool = False,
    ) -> None:
        self.variables: Final = variables
        self.values: Final = values
        self.owners: Final = vec[Heuristic](owners)
        self.learners: Final = vec[Heuristic](learners)
        self.clauses: Final = clauses
        self.reads_journal: Final = any(learner.reads_journal for learner in learners)


@final
class Search:
    """Starts from a root at its fixed point. A domain of more than `split` values is halved
    towards the chosen value, so that refutations do not crawl through it."""

    def __init__(
        self, state: State, brancher: Brancher, memory: Memory | None, last_conflict: i64
    ) -> None:
        self.state: Final = state
        self.queue: Final = state.queue
        self.brancher = brancher
        self.memory = memory
        self.assumptions: Final = Assumptions(state)
        self.relaxation: Relaxation | None = None  # while set, it prunes and leads
        self.conflicts: Final = LastConflicts(state, last_conflict)
        self.objective: Final = state.network.objective
        self.minimize: Final = state.network.minimize
        self.split: i64 = NO_LIMIT
        self.node_limit: i64 = NO_LIMIT
        self.poll_mask: i64 = 63  # choosing spends no checks, so the nodes poll the clock too
        self.solution: Final = vec[i64]([0] * len(state.variables))
        self._chronological: Final = brancher
        self._learner: Learner | None = None
        self._glucose = False
        self._bounded = False
        self._bound: i64 = 0
        self._consistent = True
        self._branched: Final = Marks(len(state.variables))
        self._cursor: i64 = 0
        self._switched: Final = ReversibleInts(state.trail, 1)  # so many leading ones are fixed
        self._all_fixed: i64 = state.trail.fixed.size  # the size of `trail.fixed` at a solution
        for x in state.variables:
            if x.size > 1:
                self._all_fixed += 1
        self.use(memory, 0)

    def use(self, memory: Memory | None, root: i64) -> None:
        """From now on this level of the trail counts as the root, and these clauses as all."""
        self.memory, self.state.history.root = memory, root
        self.queue.clauses = None if memory is None else memory.store
        self.state.keep_history(False, False, False)
        self.state.begin_branch()

    def begin(self, arm: Arm, glucose: bool = False) -> bool:
        """At the root, before a round. False if clauses that slept leave no solution.
        With `glucose`, a round that learns also waits until its clauses get worse."""
        memory, self._glucose = self.memory, glucose
        learner = self._learner = memory.learner() if arm.clauses and memory is not None else None
        self.brancher = self._chronological if learner is None else learner
        whole = self.brancher.backjumping is not None
        self.state.keep_history(arm.reads_journal, whole, learner is not None)
        if learner is not None:
            learner.bounded = self._bounded
        if memory is None or memory.store.learning == arm.clauses:
            return True
        self.state.begin_branch()
        return memory.store.set_learning(arm.clauses) and self._propagate()

    def explore(self, arm: Arm, nodes: i64, failures: i64, work: i64 = NO_LIMIT) -> i64:
        """Searches on until a solution, or until one of the counts gets this far. Work ends no
        descent, but is looked at after backtracking. While sampling, it stops at a failure."""
        state = self.state
        learner = self._learner
        spent = False
        while True:
            if self._consistent:
                if spent or (
                    (state.nodes >= nodes or state.failures >= failures)
                    and (learner is None or not self._glucose or learner.is_stuck())
                ):
                    return CUT_OFF
                if self.assumptions.any_open():
                    if not self._take_assumption(arm):
                        return REFUTED
                    continue
                self._count_node()
                if state.trail.fixed.size == self._all_fixed:
                    self._save_solution()
                    return SOLVED
                if self.relaxation is None or not self._branch_on_fraction(arm):
                    chosen = self._select(arm)
                    self._decide(arm, self._switch_before(chosen) if chosen.size > VAST else chosen)
            elif state.sampling:
                return CUT_OFF
            else:
                self.state.begin_branch()
                if not self.brancher.retreat():
                    return EXHAUSTED
                spent = self.work() > work
                if learner is not None and learner.fresh:
                    for at in range(len(arm.learners)):
                        arm.learners[at].learnt(learner.learnt)
                x = self.brancher.resumed
                if x is not None:
                    self._count_node()
                    self._decide(arm, x)
                elif not self._propagate():
                    self._blame(arm)

    def work(self) -> i64:
        """So far. Unlike time, it is the same in every run with one seed."""
        return self.queue.meter.work() + NODE * self.state.nodes

    def restart(self) -> bool:
        """Returns to the root. False if what has been learnt leaves no solution there."""
        memory, length = self.memory, self.brancher.length
        self.brancher.unwind()
        self.conflicts.clear()
        self.state.begin_branch()
        if memory is None:
            return self._propagate()
        if not (memory.learn_nogoods(self.brancher, length) and self._propagate()):
            return False
        memory.reduction.consider()
        return True

    def require(self, bound: i64) -> None:
        """From now on the objective must be this good."""
        self._bounded, self._bound = True, bound
        if self._learner is not None:
            self._learner.bounded = True

    def adopt(self, solution: vec[i64]) -> None:
        """Takes the solution of another search of this problem, which may have more variables."""
        for number in range(len(self.solution)):
            self.solution[number] = solution[number]
        self.queue.meter.note(len(self.solution))

    def release(self) -> None:
        """Forgets the bound, which must never have been posted for good."""
        self._bounded = False

    def assume(self, x: Variable, low: i64, high: i64) -> bool:
        """Takes a decision of the caller's at a consistent node. It must leave some values out."""
        self._count_node()
        self.state.begin_branch()
        self.brancher.decide(x, low, high)
        return self._propagate()

    def settle(self) -> bool:
        """Propagates what the caller has changed."""
        self.state.begin_branch()
        return self._propagate()

    def core(self) -> list[int]:
        """After REFUTED in a round that learns: the ids of the variables whose assumptions cannot
        all hold. Each must leave its variable one of the values that it has at the root."""
        x, learner = self.assumptions.variable(), self._learner
        assert learner is not None
        others = learner.decisions_behind(x, self.assumptions.low(), self.assumptions.high())
        return [int(x.id), *others]

    def explored_space(self) -> float:
        """The log of the domain product of the variables branched on since the last call."""
        total = 0.0
        while self._branched.size > 0:
            number = self._branched.pop()
            total += log(float(self.state.variables[number].size))
        return total

    def _count_node(self) -> None:
        if self.state.nodes >= self.node_limit:
            raise StoppedError("nodes")
        if self.state.nodes & self.poll_mask == 0:
            self.queue.meter.poll()
        self.state.nodes += 1

    def _take_assumption(self, arm: Arm) -> bool:
        x = self.assumptions.variable()
        low, high = max(self.assumptions.low(), x.lo), min(self.assumptions.high(), x.hi)
        if low > high:
            return False
        if not self.assume(x, x.next(low - 1), x.previous(high + 1)):
            self._blame(arm)
        return True

    def _branch_on_fraction(self, arm: Arm) -> bool:
        relaxation = self.relaxation
        assert relaxation is not None
        x = relaxation.branch()
        if x is not None and not self.assume(x, relaxation.low, relaxation.high):
            self._blame(arm)
        return x is not None

    def _select(self, arm: Arm) -> Variable:
        x = self.conflicts.first_free()
        if x is None:
            x = arm.variables.choose()
        if x is None:
            return self._leftover()
        if x.size == 1:
            raise ValueError("the variable order chose a variable that has only one value")
        return x

    def _switch_before(self, x: Variable) -> Variable:
        switches, at = self.state.network.switches, self._switched.values[0]
        while at < len(switches) and switches[at].size == 1:
            at += 1
        self._switched.put(0, at)
        return switches[at] if at < len(switches) else x

    def _leftover(self) -> Variable:
        """A free variable that is no candidate."""
        variables = self.state.variables
        at = self._cursor
        while variables[at].size == 1:
            at = at + 1 if at + 1 < len(variables) else i64(0)
        self._cursor = at
        return variables[at]

    def _value(self, arm: Arm, x: Variable) -> i64:
        if x.place < 0 and (x is self.objective or not arm.clauses):
            return x.hi if x is self.objective and not self.minimize else x.lo
        value = arm.values.choose(x)
        if not x.has(value):
            raise ValueError(f"the value order chose {value}, which is not in the domain")
        return value if self.relaxation is None else self.relaxation.suggestion(x, value)

    def _decide(self, arm: Arm, x: Variable) -> None:
        value = self._value(arm, x)
        while x.lazy and self.brancher.resumed is None and x.vetoed(value):
            self.state.begin_branch()
            if not self._propagate():
                self._blame(arm)
                return
            if x.size == 1:
                return
            value = self._value(arm, x)
        low, high = value, value
        if arm.clauses and x.size > BOUNDS_FIRST and x.lo < value < x.hi:
            above = value - x.lo > x.hi - value
            low, high = value if above else x.lo, x.hi if above else value
        elif x.size > self.split:
            middle = x.lo + ((x.hi - x.lo) >> 1)
            low = x.lo if value <= middle else middle + 1
            high = middle if value <= middle else x.hi
        self._branched.add(x.id)
        self.state.begin_branch()
        self.brancher.decide(x, low, high)
        consistent = self._propagate()
        for at in range(len(arm.owners)):
            arm.owners[at].decided(x, value, consistent)
        if not consistent:
            self.conflicts.note(x)
            self._blame(arm)

    def _propagate(self) -> bool:
        x = self.objective
        if x is None or not self._bounded or self._improve(x):
            self._consistent = self.queue.propagate()
            while self.relaxation is not None and self._consistent and self.relaxation.tighten():
                self._consistent = self.queue.propagate()
        else:
            self.queue.discard()
            self.queue.culprit = self.queue.trigger = -1
            self._consistent = False
        if not self._consistent:
            self.state.failures += 1
        return self._consistent

    def _improve(self, x: Variable) -> bool:
        self.queue.running = BOUND
        possible = x.set_max(self._bound) if self.minimize else x.set_min(self._bound)
        self.queue.running = DECISION
        return possible

    def _blame(self, arm: Arm) -> None:
        number = self.queue.culprit
        culprit: Propagator | None = self.queue.propagators[number] if number >= 0 else None
        if culprit is not None:
            self.queue.meter.note(len(culprit.scope))
        for at in range(len(arm.learners)):
            arm.learners[at].failed(culprit)

    def _save_solution(self) -> None:
        for number in range(len(self.solution)):
            self.solution[number] = self.state.variables[number].lo
        self.queue.meter.note(len(self.solution))
        self.queue.culprit = -1
        self._consistent = False
