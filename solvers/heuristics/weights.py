"""Weighted degrees, kept up to date as constraints die and come back to life."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr, u8

from solvers.engine.incidence import SLOT_BITS, SLOT_MASK
from solvers.engine.marks import Marks
from solvers.engine.propagator import Propagator
from solvers.engine.state import State
from solvers.engine.variable import Variable
from solvers.heuristics.base import VariableOrder

GRAIN: Final = 1073741824.0
WHOLE: Final = 4503599627370496.0  # 2^52: a sum with it has no room for a fraction
ONE_FREE: Final[i64] = 1 << 32


def rounded(weight: float) -> float:
    """To a multiple of 2^-30. Sums of those are exact, so equal degrees stay equal."""
    return (weight * GRAIN + WHOLE - WHOLE) / GRAIN


@final
class Weights:
    """After `update`, `sums[x.id]` of a free x is the weight of its slots in live constraints.

    Only constraints that have been given a weight are followed: in a large problem few ever fail.
    Each has a tally: how many of its variables are free, above the XOR of their slots. When one is
    left, the XOR names it, and its sum goes without that slot.
    """

    def __init__(self, state: State, stale: Marks, initial: float) -> None:
        incidence = state.incidence()
        constraints = len(incidence.starts) - 1
        self.starts: Final = incidence.starts
        self.owners: Final = incidence.owners
        self.weights: Final = vec[float]([0.0] * len(incidence.owners))
        self.sums: Final = vec[float]([0.0] * len(state.variables))
        self._followed: Final = Marks(constraints)
        self._firsts: Final = incidence.firsts  # with `_counts`: the links to followed constraints
        self._counts: Final = vec[i64]([0] * len(state.variables))
        self._links: Final = incidence.links[:]
        self._variables: Final = state.variables
        self._stale: Final = stale
        self._tallies: Final = vec[i64]([0] * constraints)
        self._fixed: Final = vec[u8]([0] * len(state.variables))  # as the tallies have it
        if initial != 0.0:
            for constraint in range(constraints):
                self.put_all(constraint, initial)

    def put(self, constraint: i64, slot: i64, weight: float) -> None:
        if not self._followed.has(constraint):
            self._follow(constraint)
        if self._tallies[constraint] != ONE_FREE + slot:
            self._credit(slot, weight - self.weights[slot])
        self.weights[slot] = weight

    def put_all(self, constraint: i64, weight: float) -> None:
        for slot in range(self.starts[constraint], self.starts[constraint + 1]):
            self.put(constraint, slot, weight)

    def clear(self) -> None:
        """All weights become 0."""
        while self._followed.size > 0:
            constraint = self._followed.pop()
            for slot in range(self.starts[constraint], self.starts[constraint + 1]):
                owner = self.owners[slot]
                self.weights[slot] = self.sums[owner] = 0.0
                self._counts[owner] = 0
                self._stale.add(owner)

    def update(self) -> None:
        if self._followed.size == 0:
            return
        for at in range(self._stale.size):
            number = self._stale.items[at]
            if self._counts[number] > 0:
                fixed = u8(self._variables[number].size == 1)
                if self._fixed[number] != fixed:
                    self._fixed[number] = fixed
                    self._toggle(number, -ONE_FREE if fixed == 1 else ONE_FREE)

    def _follow(self, constraint: i64) -> None:
        self._followed.add(constraint)
        tally: i64 = 0
        for slot in range(self.starts[constraint], self.starts[constraint + 1]):
            owner = self.owners[slot]
            count = self._counts[owner]
            if count == 0:  # it counts as free until the next update
                self._fixed[owner] = 0
                self._stale.add(owner)
            self._links[self._firsts[owner] + count] = (constraint << SLOT_BITS) | slot
            self._counts[owner] = count + 1
            if self._fixed[owner] == 0:
                tally = (tally ^ slot) + ONE_FREE
        self._tallies[constraint] = tally

    def _toggle(self, number: i64, step: i64) -> None:
        tallies, first = self._tallies, self._firsts[number]
        for at in range(first, first + self._counts[number]):
            link = self._links[at]
            constraint = link >> SLOT_BITS
            old = tallies[constraint]
            new = (old ^ (link & SLOT_MASK)) + step
            tallies[constraint] = new
            if old >> SLOT_BITS == 1:
                slot = old & SLOT_MASK
                self._credit(slot, self.weights[slot])
            elif new >> SLOT_BITS == 1:
                slot = new & SLOT_MASK
                self._credit(slot, -self.weights[slot])

    def _credit(self, slot: i64, amount: float) -> None:
        if amount != 0.0:
            owner = self.owners[slot]
            self.sums[owner] += amount
            self._stale.add(owner)


@mypyc_attr(allow_interpreted_subclasses=True)
class Weighted(VariableOrder):
    """Each constraint has a weight for each of its variables, `initial` at first. A variable is
    scored again when its weighted degree changes."""

    def __init__(self, state: State, initial: float = 0.0) -> None:
        super().__init__(state, True)
        self.table: Final = Weights(state, self.stale, rounded(initial))

    def prepare(self) -> None:
        self.table.update()

    @final
    def weighted_degree(self, x: Variable) -> float:
        """While scoring: the sum of its weights in constraints with another free variable."""
        number = x.id
        return self.table.sums[number]

    @final
    def weight(self, constraint: Propagator, x: Variable) -> float:
        slot = self.state.incidence().slot(constraint.id, x.id)
        return self.table.weights[slot] if slot >= 0 else 0.0

    @final
    def set_weight(self, constraint: Propagator, x: Variable, weight: float) -> None:
        """It does nothing unless x and another variable of the constraint are free at the root."""
        slot = self.state.incidence().slot(constraint.id, x.id)
        if slot >= 0:
            self.table.put(constraint.id, slot, rounded(weight))
