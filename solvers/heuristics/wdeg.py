"""Variable orders that weigh the constraints that fail."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from solvers.engine.marks import Marks
from solvers.engine.propagator import Propagator
from solvers.engine.state import State
from solvers.engine.variable import Variable
from solvers.heuristics.weights import GRAIN, Weighted, rounded
from solvers.learning.learnt import Learnt

CHS_FLOOR: Final = 1e-4


@mypyc_attr(allow_interpreted_subclasses=True)
class DomWdeg(Weighted):
    """(1 + weighted degree) / domain size. A failure adds 1 for each variable of the culprit that
    was free when the branch began."""

    def __init__(self, state: State) -> None:
        super().__init__(state, 0.0)

    def score(self, x: Variable) -> float:
        return (1.0 + self.weighted_degree(x)) / float(x.size)

    def sharers(self, constraint: i64) -> i64:
        """How many variables share a failure. With none, nothing is learnt."""
        return 1

    def increment(self, x: Variable, sharers: i64) -> float:
        return 1.0

    @final
    def member(self, slot: i64) -> Variable:
        owner = self.table.owners[slot]
        return self.state.variables[owner]

    def failed(self, culprit: Propagator | None) -> None:
        if culprit is None:
            return
        table, constraint = self.table, culprit.id
        sharers = self.sharers(constraint)
        if sharers == 0:
            return
        for slot in range(table.starts[constraint], table.starts[constraint + 1]):
            x = self.member(slot)
            if self.state.was_free(x):
                table.put(constraint, slot, table.weights[slot] + self.increment(x, sharers))

    def learnt(self, clause: Learnt) -> None:
        """Most failures are then those of clauses, so the constraints resolved on share one."""
        table, count = self.table, clause.constraints.size
        for at in range(count):
            constraint = clause.constraints.items[at]
            self.state.queue.meter.note(table.starts[constraint + 1] - table.starts[constraint])
            for slot in range(table.starts[constraint], table.starts[constraint + 1]):
                if clause.involved.has(table.owners[slot]):
                    share = rounded(self.increment(self.member(slot), 1) / float(count))
                    table.put(constraint, slot, table.weights[slot] + share)

    def flush(self) -> None:
        self.table.clear()


@mypyc_attr(allow_interpreted_subclasses=True)
class Cacd(DomWdeg):
    """The increment is 1 / (current arity × current domain size). An emptied domain counts as 0.5,
    and its variable as not fixed."""

    def sharers(self, constraint: i64) -> i64:
        count: i64 = 0
        for slot in range(self.table.starts[constraint], self.table.starts[constraint + 1]):
            if self.shares(self.member(slot)):
                count += 1
        return count

    def shares(self, x: Variable) -> bool:
        return x.size > 1 or x.id == self.state.queue.wiped

    def increment(self, x: Variable, sharers: i64) -> float:
        size = 0.5 if x.id == self.state.queue.wiped else float(x.size)
        return max(rounded(1.0 / (float(sharers) * size)), 1.0 / GRAIN)


@mypyc_attr(allow_interpreted_subclasses=True)
class Wdeg(Cacd):
    """As in ACE and cosoco: no division by the domain size, and the arity counts the variables
    that were free when the branch began."""

    def shares(self, x: Variable) -> bool:
        return self.state.was_free(x)

    def score(self, x: Variable) -> float:
        return self.weighted_degree(x)


@mypyc_attr(allow_interpreted_subclasses=True)
class Chs(Weighted):
    """Conflict history: a constraint's weight is a moving average of how often it fails."""

    def __init__(self, state: State) -> None:
        super().__init__(state, CHS_FLOOR)
        constraints: i64 = len(state.queue.propagators)
        self.q: Final = vec[float]([0.0] * constraints)
        self.last: Final = vec[i64]([0] * constraints)
        self.alpha = 0.4
        self._weighed = Marks(constraints)
        self._spare = Marks(constraints)

    def score(self, x: Variable) -> float:
        return self.weighted_degree(x) / float(x.size)

    def failed(self, culprit: Propagator | None) -> None:
        if culprit is not None:
            self._reward(culprit.id)
            self.alpha = max(0.06, self.alpha - 1e-6)

    def learnt(self, clause: Learnt) -> None:
        for at in range(i64(1), clause.constraints.size):  # the first is the one that failed
            self._reward(clause.constraints.items[at])

    @final
    def _reward(self, constraint: i64) -> None:
        now = self.state.failures
        reward = 1.0 / float(now - self.last[constraint] + 1)
        self._weigh(constraint, (1.0 - self.alpha) * self.q[constraint] + self.alpha * reward)
        self.last[constraint] = now

    def restarted(self) -> None:
        self.alpha = 0.4
        self._weighed, self._spare = self._spare, self._weighed
        while self._spare.size > 0:
            constraint = self._spare.pop()
            age = float(self.state.failures - self.last[constraint])
            self._weigh(constraint, self.q[constraint] * 0.995**age)

    @final
    def _weigh(self, constraint: i64, q: float) -> None:
        # What has decayed out of sight leaves the list, so a restart costs only recent failures.
        visible = rounded(q)
        self.q[constraint] = q if visible > 0.0 else 0.0
        self.table.put_all(constraint, visible + rounded(CHS_FLOOR))
        if visible > 0.0:
            self._weighed.add(constraint)
