"""The inner loops of neighbourhood search: choosing related variables, and fixing the others."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from solvers.engine.incidence import SLOT_BITS
from solvers.engine.marks import Marks
from solvers.engine.state import State

CLOSE_ARITY: Final = 3.0
ATTEMPTS: Final[i64] = 40  # steps in vain, after which a region is stuck


@final
class Regions:
    """Variables go by their ids. `pool` holds those that a neighbourhood may fix."""

    def __init__(self, state: State) -> None:
        self.pool: Final = Marks(len(state.variables))
        self._state: Final = state
        self._incidence: Final = state.incidence()
        self._region: Final = Marks(len(state.variables))

    def set_pool(self, numbers: list[int]) -> None:
        _fill(self.pool, numbers)

    def fix(self, numbers: list[int], solution: vec[i64]) -> None:
        """Gives them their values in the solution, where they still have those. Propagate next."""
        for number in numbers:
            self._fix(number, solution)

    def fix_all_but(self, numbers: list[int], solution: vec[i64]) -> None:
        _fill(self._region, numbers)
        self._state.queue.meter.note(8 * self.pool.size)
        for at in range(self.pool.size):
            if not self._region.has(self.pool.items[at]):
                self._fix(self.pool.items[at], solution)

    def narrowed(self) -> list[int]:
        """The members of the pool that changed at this level of the trail."""
        trail = self._state.trail
        changed = [trail.snapshots[at].number for at in range(trail.began.snapshots, trail.top)]
        return [int(number) for number in changed if self.pool.has(number)]

    def grow(self, seeds: list[int], size: i64) -> list[int]:
        """So many members of the pool, by random steps along constraints, the shorter the likelier.
        It starts at the next seed whenever it is stuck, and may run out of those."""
        region, random = self._region, self._state.random
        _fill(region, [])
        found: list[int] = []
        taken: i64 = 0
        idle = ATTEMPTS
        while len(found) < size:
            if idle < ATTEMPTS:
                at = random.randrange(region.size)
                other = self._neighbour(region.items[at], idle)
            elif taken < len(seeds):
                other = seeds[taken]
                taken += 1
            else:
                break
            idle += 1
            self._state.queue.meter.note(4)
            if other >= 0 and not region.has(other):
                region.add(other)
                idle = 0
                if self.pool.has(other):
                    found.append(other)
        return found

    def _fix(self, number: i64, solution: vec[i64]) -> None:
        x = self._state.variables[number]
        if x.has(solution[number]):
            x.assign(solution[number])

    def _neighbour(self, number: i64, idle: i64) -> i64:
        """Another variable of a random constraint, or -1. Longer ones do when it finds no other."""
        incidence, random = self._incidence, self._state.random
        first, end = incidence.firsts[number], incidence.firsts[number + 1]
        if first == end:
            return -1
        link = first + random.randrange(end - first)
        constraint = incidence.links[link] >> SLOT_BITS
        start = incidence.starts[constraint]
        arity = incidence.starts[constraint + 1] - start
        if 2 * idle < ATTEMPTS and random.random() * float(arity) >= CLOSE_ARITY:
            return -1
        slot = start + random.randrange(arity)
        return incidence.owners[slot]


def _fill(marks: Marks, numbers: list[int]) -> None:
    while marks.size > 0:
        marks.pop()
    for number in numbers:
        marks.add(number)
