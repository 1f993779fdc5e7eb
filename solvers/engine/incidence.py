"""Which variables share which constraints, in flat arrays."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from solvers.engine.network import Network

SLOT_BITS: Final[i64] = 32
SLOT_MASK: Final[i64] = 0xFFFFFFFF


@final
class Incidence:
    """A slot is a constraint with one of its variables.

    Constraint c has the slots from `starts[c]` up to `starts[c + 1]`, and slot s the variable
    `owners[s]`. Variable x has the `links` from `firsts[x]` up to `firsts[x + 1]`, each a
    constraint above a slot. `degrees[x]` counts all its constraints, with slots or not.
    """

    def __init__(self, starts: vec[i64], owners: vec[i64], degrees: vec[i64]) -> None:
        count: i64 = len(degrees)
        self.starts: Final = starts
        self.owners: Final = owners
        self.degrees: Final = degrees
        self.firsts: Final = vec[i64]([0] * (count + 1))
        self.links: Final = owners[:]
        self._link(count)

    def slot(self, constraint: i64, number: i64) -> i64:
        """That of the variable with this id, or -1."""
        low, end = self.firsts[number], self.firsts[number + 1]
        high = end
        while low < high:
            middle = (low + high) >> 1
            if self.links[middle] >> SLOT_BITS < constraint:
                low = middle + 1
            else:
                high = middle
        found = low < end and self.links[low] >> SLOT_BITS == constraint
        return self.links[low] & SLOT_MASK if found else i64(-1)

    def _link(self, count: i64) -> None:
        for owner in self.owners:
            self.firsts[owner + 1] += 1
        for number in range(count):
            self.firsts[number + 1] += self.firsts[number]
        ends = self.firsts[:]
        for constraint in range(len(self.starts) - 1):
            for slot in range(self.starts[constraint], self.starts[constraint + 1]):
                owner = self.owners[slot]
                end = ends[owner]
                self.links[end] = (constraint << SLOT_BITS) | slot
                ends[owner] = end + 1


def propagator_incidence(network: Network) -> Incidence:
    """Only what is free at the root has slots, and only propagators with two such variables."""
    count: i64 = len(network.variables)
    starts, owners = vec[i64]([0]), vec[i64]()
    degrees, latest = vec[i64]([0] * count), vec[i64]([-1] * count)
    distinct = vec[i64]([0] * count)
    for propagator in network.propagators:
        free: i64 = 0
        for x in propagator.scope:
            if x.size > 1 and latest[x.id] != propagator.id:
                latest[x.id] = propagator.id
                degrees[x.id] += 1
                distinct[free] = x.id
                free += 1
        if free > 1:
            for at in range(free):
                owners = append(owners, distinct[at])
        starts = append(starts, len(owners))
    return Incidence(starts, owners, degrees)
