"""Weighted degrees, kept up to date as constraints die and come back to life."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u8

from solvers.engine.incidence import SLOT_BITS, SLOT_MASK
from solvers.engine.marks import Marks
from solvers.engine.state import State

GRAIN: Final = 1073741824.0
ONE_FREE: Final[i64] = 1 << 32


def rounded(weight: float) -> float:
    """To a multiple of 2^-30. Sums of those are exact, so equal degrees stay equal."""
    return float(i64(weight * GRAIN + 0.5)) / GRAIN


@final
class Weights:
    """After `update`, `sums[x.id]` of a free x is the weight of its slots in live constraints.

    Each constraint has a tally: how many of its variables are free, above the XOR of their slots.
    When one is left, the XOR names it, and its sum goes without that slot.
    """

    def __init__(self, state: State, stale: Marks, initial: float) -> None:
        incidence = state.incidence()
        self.starts: Final = incidence.starts
        self.owners: Final = incidence.owners
        self.weights: Final = vec[float]([initial] * len(incidence.owners))
        self.sums: Final = vec[float]([0.0] * len(state.variables))
        self._firsts: Final = incidence.firsts
        self._links: Final = incidence.links
        self._variables: Final = state.variables
        self._stale: Final = stale
        self._tallies: Final = vec[i64]([0] * (len(incidence.starts) - 1))
        self._fixed: Final = vec[u8]([0] * len(state.variables))
        for constraint in range(len(self._tallies)):
            for slot in range(self.starts[constraint], self.starts[constraint + 1]):
                self._tallies[constraint] = (self._tallies[constraint] ^ slot) + ONE_FREE
                owner = self.owners[slot]
                self.sums[owner] += initial

    def put(self, constraint: i64, slot: i64, weight: float) -> None:
        if self._tallies[constraint] != ONE_FREE + slot:
            self._credit(slot, weight - self.weights[slot])
        self.weights[slot] = weight

    def put_all(self, constraint: i64, weight: float) -> None:
        for slot in range(self.starts[constraint], self.starts[constraint + 1]):
            self.put(constraint, slot, weight)

    def update(self) -> None:
        for at in range(self._stale.size):
            number = self._stale.items[at]
            fixed: u8 = 1 if self._variables[number].size == 1 else 0
            if self._fixed[number] != fixed:
                self._fixed[number] = fixed
                self._toggle(number, -ONE_FREE if fixed == 1 else ONE_FREE)

    def _toggle(self, number: i64, step: i64) -> None:
        links, tallies = self._links, self._tallies
        for at in range(self._firsts[number], self._firsts[number + 1]):
            constraint = links[at] >> SLOT_BITS
            old = tallies[constraint]
            new = (old ^ (links[at] & SLOT_MASK)) + step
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
