"""Hill climbers, mutations, ruin-and-recreate and tabu search."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from solvers.engine.marks import Marks
from solvers.local.assignment import Assignment

WIDE: Final[i64] = 256  # of a larger domain, a scan tries only a sample
SAMPLE: Final[i64] = 64
NO_DELTA: Final[i64] = 1 << 62
TABU_SLOTS: Final[i64] = 1 << 16


class Move:
    """Changes the assignment, which has a variable with several values.

    `scan` leaves in `delta`, `x` and `index` the best change seen since `forget`, ties at random.
    """

    def __init__(self, state: Assignment) -> None:
        self.state: Final = state
        self.delta: i64 = NO_DELTA
        self.x: i64 = 0
        self.index: i64 = 0
        self.ties: i64 = 0

    def apply(self) -> None:
        raise NotImplementedError

    def allows(self, x: i64, index: i64, delta: i64) -> bool:
        return True

    def forget(self) -> None:
        self.delta = NO_DELTA

    def scan(self, x: i64, enough: i64 = -NO_DELTA) -> None:
        """Tries the other values of x, until one has a delta of `enough` or less."""
        state = self.state
        size, now = state.sizes[x], state.indices[x]
        index = state.random.randrange(size)
        for turn in range(size if size <= WIDE else SAMPLE):
            if size <= WIDE:
                index = index + 1 if index + 1 < size else 0
            else:  # at every scale of distance, from 1 to the whole domain
                reach = size >> turn if (size >> turn) > 0 else size
                index = (now + state.random.randint(-reach, reach)) % size
            if index != now:
                delta = state.delta(x, index)
                if delta <= self.delta and self.allows(x, index, delta):
                    self.ties = self.ties + 1 if delta == self.delta else 1
                    if self.ties == 1 or state.random.randrange(self.ties) == 0:
                        self.delta, self.x, self.index = delta, x, index
                    if delta <= enough:
                        return

    def scan_conflicts(self) -> None:
        self.forget()
        for at in range(self.state.conflicts):
            self.scan(self.state.conflicted[at])

    def descend(self, enough: i64) -> None:
        """Goes round the variables in conflict, until a whole round improves none."""
        state = self.state
        idle: i64 = 0
        at = state.random.randrange(max(state.conflicts, 1))
        while idle < state.conflicts:
            at = (at + 1) % state.conflicts
            self.forget()
            self.scan(state.conflicted[at], enough)
            idle += 1
            if self.delta < 0:
                state.assign(self.x, self.index)
                idle = 0


@final
class MinConflicts(Move):
    def apply(self) -> None:
        self.descend(-NO_DELTA)


@final
class FirstImprovement(Move):
    def apply(self) -> None:
        self.descend(-1)


@final
class BestImprovement(Move):
    def apply(self) -> None:
        self.scan_conflicts()
        while self.delta < 0:
            self.state.assign(self.x, self.index)
            self.scan_conflicts()


@final
class Mutation(Move):
    def __init__(self, state: Assignment, size: i64, conflicts: bool) -> None:
        super().__init__(state)
        self.size: Final = size
        self.conflicts: Final = conflicts

    def apply(self) -> None:
        for _ in range(self.size):
            x = self.state.pick(self.conflicts)
            self.state.assign(x, self.state.another(x))


@final
class RuinAndRecreate(Move):
    """Scrambles a variable in conflict and some near it, then gives each its best value."""

    def __init__(self, state: Assignment, size: i64) -> None:
        super().__init__(state)
        self.size: Final = size
        self.ruined: Final = Marks(len(state.sizes))

    def apply(self) -> None:
        state, ruined = self.state, self.ruined
        x = state.pick(True)
        for _ in range(self.size):
            ruined.add(x)
            state.assign(x, state.another(x))
            if state.first_link[x] < state.first_link[x + 1]:
                link = state.random.randrange(state.first_link[x], state.first_link[x + 1])
                shared = state.linked[link]
                at = state.random.randrange(
                    state.first_member[shared], state.first_member[shared + 1]
                )
                x = state.members[at]
        while ruined.size > 0:
            self.forget()
            self.scan(ruined.pop())
            if self.delta <= 0:
                state.assign(self.x, self.index)


@final
class Tabu(Move):
    """Makes the best change to a variable in conflict. The value that it left is barred for
    `tenure` to 2 × `tenure` steps, unless it would give the lowest cost yet."""

    def __init__(self, state: Assignment, tenure: i64, steps: i64) -> None:
        super().__init__(state)
        self.tenure: Final = tenure
        self.steps: Final = steps
        self.clock: i64 = 0
        self.until: Final = vec[i64]([0] * TABU_SLOTS)  # hashed: a clash only bars one value more

    def allows(self, x: i64, index: i64, delta: i64) -> bool:
        slot = _slot(x, index)
        return self.until[slot] < self.clock or self.state.cost + delta < self.state.best_cost

    def apply(self) -> None:
        state = self.state
        for _ in range(self.steps):
            self.clock += 1
            self.scan_conflicts()
            if self.delta < NO_DELTA:
                slot = _slot(self.x, state.indices[self.x])
                self.until[slot] = self.clock + state.random.randint(self.tenure, 2 * self.tenure)
                state.assign(self.x, self.index)


def _slot(x: i64, index: i64) -> i64:
    return (x * 257 + index) & (TABU_SLOTS - 1)
