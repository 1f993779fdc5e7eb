"""The engine's word on an assignment that was found without it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from solvers.engine.meter import NO_LIMIT
from solvers.engine.variable import Variable
from solvers.heuristics.base import ValueOrder, VariableOrder
from solvers.native.searcher import unless_settled
from solvers.search.tree import Arm, Search

STEP_CHECKS = 20  # what one interpreted step on a variable counts as


class Judge:
    """`solutions` counts those of the whole search."""

    def __init__(self, search: Search, record: Callable[[], None]) -> None:
        self.search, self.state, self.meter = search, search.state, search.queue.meter
        self.solutions = 0
        self._record = record
        self._arm: Arm | None = None

    @contextmanager
    def aside(self) -> Iterator[None]:
        """From the root and back. What happens in between is no branch, so nothing is learnt, and
        a failure in it does not end the lazy filtering of long lists."""
        queue, culprit = self.state.queue, self.state.queue.culprit
        self.state.begin_branch()
        self.state.trail.push()
        yield
        queue.discard()
        queue.culprit = culprit
        self.state.trail.pop()

    def fix(self, x: Variable, value: int) -> bool:
        self.meter.spend(STEP_CHECKS)
        return x.assign(value) and self.state.queue.propagate()

    def confirm(self, assignment: Iterable[tuple[Variable, int]]) -> bool:
        """Records it if it extends to a solution that is better than any before.

        All values are given before any is propagated, so a long constraint is read only once."""
        search, state = self.search, self.state
        self._arm = self._arm or Arm(VariableOrder(state), ValueOrder(state), [], [])
        with self.aside():
            self.meter.spend(len(state.variables) * STEP_CHECKS)
            solved = (
                all(x.assign(value) for x, value in assignment)
                and state.queue.propagate()
                and all(self.fix(x, x.lo) for x in state.network.variables if x.size > 1)
            )
            if solved:  # with nothing left to choose, this only saves the solution
                search.explore(self._arm, NO_LIMIT, NO_LIMIT)
        if solved:
            self.solutions += 1
            self._record()
            unless_settled(search.objective is not None and search.restart())
        return solved
