"""A full assignment, with its cost and its variables in conflict kept up to date."""

from collections.abc import Callable
from typing import Any, Final, final

from librt.random import Random
from librt.vecs import vec
from mypy_extensions import i64, u8

from solvers.engine.marks import Marks
from solvers.engine.meter import Meter
from solvers.local.rules import Ties


@final
class Assignment:
    """Variable x has the value of number `indices[x]` in its domain. `layout` is a
    `solvers.local.maxcsp.layout.Layout`, which explains the arrays.

    `cost` counts the violated constraints, and `conflicted[:conflicts]` are their variables, less
    those with one value. `best` has the indices of the lowest cost so far, which `on_best` hears
    of. A check is one constraint evaluated for one changed or tried value.
    """

    def __init__(self, layout: Any, meter: Meter, seed: i64) -> None:
        count: i64 = len(layout.sizes)
        self.meter: Final = meter
        self.random: Final = Random(seed)
        self.sizes: Final = vec[i64](layout.sizes)
        self.free: Final = vec[i64](layout.free)
        self.indices: Final = vec[i64]([0] * count)
        self.best: Final = vec[i64]([0] * count)
        self.conflicted: Final = vec[i64]([0] * count)
        self.violated: Final = vec[u8]([0] * len(layout.positions))
        self.first_link: Final = vec[i64](layout.first_link)
        self.linked: Final = vec[i64](layout.linked)
        self.first_member: Final = vec[i64](layout.first_member)
        self.members: Final = vec[i64](layout.members)
        self.conflicts: i64 = 0
        self.cost: i64 = 0
        self.best_cost: i64 = len(layout.positions) + 1
        self.on_best: Callable[[int], None] | None = None
        self._first_rule: Final = vec[i64](layout.first_rule)
        self._strides: Final = vec[i64](layout.strides)
        self._positions: Final = vec[i64](layout.positions)
        self._cells: Final = vec[u8](layout.cells)
        self._ties: Final = vec[Ties](layout.ties)
        self._first_range: Final = vec[i64](layout.first_range)
        self._last_range: Final = vec[i64](layout.last_range)
        self._range_indices: Final = vec[i64](layout.range_indices)
        self._range_values: Final = vec[i64](layout.range_values)
        self._blames: Final = vec[i64]([0] * count)
        self._places: Final = vec[i64]([0] * count)
        self._unsaved: Final = Marks(count)
        self._accepted: Final = vec[i64]([0] * count)
        self._changed: Final = Marks(count)  # since `accept`
        for constraint in layout.violated:
            self._flip(constraint)

    def value(self, x: i64, index: i64) -> i64:
        low, high = self._first_range[x], self._last_range[x]
        while low < high:
            middle = (low + high + 1) >> 1
            if self._range_indices[middle] <= index:
                low = middle
            else:
                high = middle - 1
        return self._range_values[low] + index - self._range_indices[low]

    def delta(self, x: i64, index: i64) -> i64:
        """What the cost would gain."""
        first, middle, end = self.first_link[x], self._first_rule[x], self.first_link[x + 1]
        self.meter.spend(max(end - first, 1))
        by = index - self.indices[x]
        delta: i64 = 0
        for link in range(first, middle):
            constraint = self.linked[link]
            position = self._positions[constraint] + by * self._strides[link]
            delta += i64(self._cells[position]) - i64(self.violated[constraint])
        if middle < end:
            ties, gain = self._ties[x], self.value(x, index) - self.value(x, index - by)
            self.meter.note(ties.effort)
            ties.shift(by, gain)
            for rule in ties.rules:
                constraint = rule.number
                delta += i64(rule.violated()) - i64(self.violated[constraint])
            ties.shift(-by, -gain)
        return delta

    def assign(self, x: i64, index: i64) -> None:
        first, middle, end = self.first_link[x], self._first_rule[x], self.first_link[x + 1]
        self.meter.spend(max(end - first, 1))
        by = index - self.indices[x]
        self.indices[x] = index
        for link in range(first, middle):
            constraint = self.linked[link]
            position = self._positions[constraint] + by * self._strides[link]
            self._positions[constraint] = position
            if self._cells[position] != self.violated[constraint]:
                self._flip(constraint)
        if middle < end:
            ties = self._ties[x]
            self.meter.note(ties.effort)
            ties.shift(by, self.value(x, index) - self.value(x, index - by))
            for rule in ties.rules:
                constraint = rule.number
                if rule.violated() != (self.violated[constraint] != 0):
                    self._flip(constraint)
        self._unsaved.add(x)
        self._changed.add(x)
        if self.cost < self.best_cost:
            self.save()

    def save(self) -> None:
        """Makes this the best assignment, whatever came before."""
        while self._unsaved.size > 0:
            x = self._unsaved.pop()
            self.best[x] = self.indices[x]
        self.best_cost = self.cost
        if self.on_best is not None:
            self.on_best(self.cost)

    def accept(self) -> None:
        while self._changed.size > 0:
            x = self._changed.pop()
            self._accepted[x] = self.indices[x]

    def reject(self) -> None:
        """Goes back to the assignment last accepted."""
        for at in range(self._changed.size):
            x = self._changed.items[at]
            if self._accepted[x] != self.indices[x]:
                self.assign(x, self._accepted[x])
        self.accept()

    def load(self, indices: vec[i64]) -> None:
        for x in self.free:
            if indices[x] != self.indices[x]:
                self.assign(x, indices[x])

    def randomise(self) -> None:
        for x in self.free:
            self.assign(x, self.random.randrange(self.sizes[x]))

    def pick(self, in_conflict: bool) -> i64:
        """A random variable with several values. Where none is in conflict, any of them."""
        if in_conflict and self.conflicts > 0:
            at = self.random.randrange(self.conflicts)
            return self.conflicted[at]
        at = self.random.randrange(len(self.free))
        return self.free[at]

    def another(self, x: i64) -> i64:
        """A random index that x does not have now."""
        index = self.random.randrange(self.sizes[x] - 1)
        return index + i64(index >= self.indices[x])

    def _flip(self, constraint: i64) -> None:
        sign = 1 - 2 * i64(self.violated[constraint])
        self.violated[constraint] ^= 1
        self.cost += sign
        start, stop = self.first_member[constraint], self.first_member[constraint + 1]
        self.meter.note((stop - start) >> 4)
        for member in range(start, stop):
            x = self.members[member]
            before = self._blames[x]
            self._blames[x] = before + sign
            if before == 0:
                place = self.conflicts
                self._places[x] = place
                self.conflicted[place] = x
                self.conflicts = place + 1
            elif before + sign == 0:
                end, place = self.conflicts - 1, self._places[x]
                last = self.conflicted[end]
                self.conflicted[place] = last
                self._places[last] = place
                self.conflicts = end
