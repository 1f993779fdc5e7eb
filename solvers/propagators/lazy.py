"""Filtering for long lists, which removes a value only when the search is about to try it.

Pruning n terms at each of n nodes takes time and trail in n². So a constraint on a long list is
posted twice. A `Lazy` propagator enforces it at a cost for each event, while the usual one, a
`Deferrable`, runs only at the root. The two share a `Deferral`, which says whose turn it is.
"""

from typing import Final, final

from mypy_extensions import i64

from solvers.engine.network import Network
from solvers.engine.propagator import BOUNDS, FIXED, LINEAR, Propagator
from solvers.engine.variable import Variable
from solvers.propagators.sparse_set import SparseSet


@final
class Deferral:
    """If full filtering is `affordable`, the first failure of the search brings it back for good:
    the instance is not so easy after all."""

    def __init__(self, network: Network, affordable: bool) -> None:
        self.affordable: Final = affordable
        self._queue: Final = network.queue
        self._over = False

    def is_over(self) -> bool:
        if self.affordable and self._queue.culprit >= 0:
            self._over = True
        return self._over


class Deferrable(Propagator):
    """It must enforce its relation from the next event on, whatever it has slept through."""

    def __init__(
        self, network: Network, scope: list[Variable], priority: i64, idempotent: bool = False
    ) -> None:
        self.deferral: Deferral | None = None
        super().__init__(network, scope, priority, idempotent)

    def sleeps(self) -> bool:
        deferral = self.deferral
        return deferral is not None and self.trail.level > 0 and not deferral.is_over()

    def react(self, tag: i64) -> bool:
        return self.sleeps() or super().react(tag)


class Lazy(Propagator):
    """Hears of each of its terms once it is fixed, and of the bounds of its other variables, which
    follow the terms in the scope. A check is one event, or one value that the search asks about."""

    def __init__(
        self, network: Network, deferral: Deferral, terms: list[Variable], others: list[Variable]
    ) -> None:
        self.deferral: Final = deferral
        self.count: Final[i64] = len(terms)
        self.free: Final = SparseSet(network.trail, len(terms))  # not yet placed
        self._term: i64 = -1  # what it has objected to
        self._value: i64 = 0
        super().__init__(network, terms + others, LINEAR)
        for at in range(len(self.scope)):
            self.scope[at].watch(self, FIXED if at < self.count else BOUNDS, at)
        for x in terms:
            x.lazy = True

    def place(self, term: i64) -> bool:
        """The term is fixed, and has just left `free`."""
        raise NotImplementedError

    def bounded(self, other: i64) -> bool:
        """A bound of this one of the other variables has moved."""
        return True

    def bars(self, term: i64, value: i64) -> bool:
        """Whether the free term cannot take the value. It leaves the hint for that removal."""
        raise NotImplementedError

    def reach(self, term: i64, value: i64, step: i64) -> i64:
        """How far up (step 1) or down (-1) from a barred value all are barred, by the same hint."""
        return value

    def react(self, tag: i64) -> bool:
        if self.deferral.is_over():
            return True
        self.meter.spend(1)
        if tag >= self.count:
            return self.bounded(tag - self.count)
        if self.scope[tag].size > 1 or not self.free.has(tag):
            return True
        self.free.drop(tag)
        return self.place(tag)

    def objects(self, tag: i64, value: i64) -> bool:
        if tag >= self.count or self.deferral.is_over():
            return False
        self.meter.spend(1)
        if not self.bars(tag, value):
            return False
        self._term, self._value = tag, value
        self.queue.schedule(self)
        return True

    def abandon(self) -> None:
        self._term = -1

    def propagate(self) -> bool:
        term, value = self._term, self._value
        if term < 0:
            tag = len(self.scope) - 1
            while tag >= 0 and self.react(tag):
                tag -= 1
            return tag < 0
        self._term = -1
        x = self.scope[term]
        if x.size == 1 or not x.has(value) or not self.bars(term, value):
            return True  # another propagator came first
        if value == x.hi:
            return x.remove_range(max(x.lo, self.reach(term, value, -1)), value)
        return x.remove_range(value, min(x.hi, self.reach(term, value, 1)))
