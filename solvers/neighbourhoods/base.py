"""What neighbourhoods derive from, built in or a user's, and what they may ask of the search."""

from collections.abc import Iterable, Mapping, Sequence
from operator import index
from random import Random

import numpy as np
from numpy.typing import NDArray

from solvers.propagators.arcs import Arcs
from solvers.search.regions import Regions
from solvers.search.tree import Search

CALL = 150  # what one from interpreted code costs, in checks


class Around:
    """Variables go by their ids, which index `variables` and `solution`.

    `pool` lists those to fix this time, unless they are left free. `arrays` has the ids in each of
    the instance's arrays, with -1 for an undefined cell. The objective gets worse by `terms[id]`
    for each step up of that variable. `relaxed` has the values in the optimum of the linear
    relaxation, once there is one. A resource is the starts, lengths and heights of its tasks.
    """

    def __init__(
        self,
        search: Search,
        arcs: Arcs,
        arrays: Mapping[str, NDArray[np.int32]],
        terms: Mapping[int, int],
        relaxed: Mapping[int, float],
    ) -> None:
        network = search.state.network
        self.variables, self.solution = network.variables, search.solution
        self.pool: Sequence[int] = ()
        self.arrays, self.terms, self.relaxed = arrays, terms, relaxed
        self.resources = network.resources
        self.refuted = False  # what has been fixed leaves no solution
        self._state, self._arcs, self._regions = search.state, arcs, Regions(search.state)

    def use(self, pool: list[int]) -> None:
        if pool is not self.pool:
            self.pool = pool
            self._regions.set_pool(pool)

    def in_pool(self, number: int) -> bool:
        return number >= 0 and self._regions.pool.has(number)

    def grow(self, seeds: Iterable[int], size: int) -> list[int]:
        """Up to so many of the pool that constraints link to the first seed, or to later ones."""
        return self._regions.grow(self._checked(seeds), size)

    def touched(self, number: int) -> list[int]:
        """Those of the pool that lose values when this variable takes the one that it has."""
        if not self._settle():
            return []
        self._state.trail.push()
        self.fix([number])
        self._state.queue.propagate()
        found = self._regions.narrowed()
        self._state.trail.pop()
        return found

    def try_to_fix(self, numbers: Iterable[int]) -> bool:
        """Fixes them all, or none if propagation then fails."""
        if self._settle():
            self._state.trail.push()
            self.fix(numbers)
            if self._state.queue.propagate():
                return True
            self._state.trail.pop()
        return False

    def fix(self, numbers: Iterable[int]) -> None:
        self._regions.fix(self._checked(numbers), self.solution)

    def fix_all_but(self, numbers: Iterable[int]) -> None:
        self._regions.fix_all_but(self._checked(numbers), self.solution)

    def precede(self, first: int, gap: int, second: int) -> None:
        """Requires first + gap ≤ second in this neighbourhood."""
        self._arcs.add(self.variables[first], gap, self.variables[second])

    def _checked(self, numbers: Iterable[int]) -> list[int]:
        ids = list(map(index, numbers))
        for number in (min(ids), max(ids)) if ids else ():
            if not 0 <= number < len(self.variables):
                raise ValueError(f"no variable has the id {number}")
        return ids

    def _settle(self) -> bool:
        self._state.queue.meter.note(CALL)
        self.refuted = self.refuted or not self._state.queue.propagate()
        return not self.refuted


class Neighbourhood:
    """Says which variables to search again while the others keep their values. The search adapts
    `size`: it grows when the neighbourhood is exhausted, and shrinks when that is cut off."""

    def __init__(self, around: Around, random: Random) -> None:
        self.around = around
        self.random = random

    def applies(self) -> bool:
        """Asked each time that it is chosen."""
        return True

    def free(self, size: int) -> Iterable[int]:
        """About so many variables of the pool. There are never more asked for than it has."""
        raise NotImplementedError("a neighbourhood needs a method `free` or `enter`")

    def enter(self, size: int) -> None:
        """Override this to keep something else than values."""
        self.around.fix_all_but(self.free(size))
