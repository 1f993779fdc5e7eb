"""Lists of terms that differ from each other."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from solvers.engine.network import Network
from solvers.engine.propagator import AT_ONCE, FIXED
from solvers.engine.reason import Reason
from solvers.engine.variable import Variable
from solvers.propagators.lazy import Deferrable


@final
class DistinctLists(Deferrable):
    """No two lists take the same tuple, unless it is in `excepting`. The scope is the lists, each
    `length` long, end to end.

    Domain consistency on each pair of lists. A check is one term, or pair of terms, looked at.

    It cites the values of the other terms of the two lists.
    """

    def __init__(
        self, network: Network, scope: list[Variable], length: i64, excepting: list[int]
    ) -> None:
        super().__init__(network, scope, AT_ONCE)
        self.length: Final = length
        self.count: Final[i64] = len(scope) // length
        self.excepting: Final = vec[i64](excepting)
        # For each list, two places that were free when last seen.
        self.first: Final = vec[i64]([0] * self.count)
        self.second: Final = vec[i64]([0] * self.count)
        for at in range(len(scope)):
            scope[at].watch(self, FIXED, at // length)

    def propagate(self) -> bool:
        row: i64 = 0
        while row < self.count and (self._free(row) > 0 or self.react(row)):
            row += 1
        return row == self.count

    def react(self, tag: i64) -> bool:
        if self.sleeps():
            return True
        free = self._free(tag)
        if free == 2:
            return True
        for other in range(self.count):
            if other == tag:
                continue
            other_free = self._free(other)
            if free == 0 and other_free < 2:
                if not self._separate(tag * self.length, other * self.length):
                    return False
            elif other_free == 0 and not self._separate(other * self.length, tag * self.length):
                return False
        return True

    def explains(self) -> bool:
        return True

    def explain(self, why: Reason, x: Variable, low: i64, high: i64) -> None:
        fixed, pruned = why.hint >> 28, why.hint & 0xFFFFFFF
        other = pruned - pruned % self.length
        for place in range(self.length):
            why.equals(self.scope[fixed + place])
            if other + place != pruned:
                why.equals(self.scope[other + place])
        self.meter.spend(self.length >> 1)
        why.covers_all = True

    def _free(self, row: i64) -> i64:
        """How many terms of the list are free, counting no further than 2."""
        start = row * self.length
        first, second = start + self.first[row], start + self.second[row]
        self.meter.spend(1)
        if first != second and self.scope[first].size > 1 and self.scope[second].size > 1:
            return 2
        self.meter.spend(self.length)
        found = False
        for place in range(self.length - 1, i64(-1), -1):
            at = start + place
            if self.scope[at].size > 1:
                if found:
                    self.second[row] = place
                    return 2
                self.first[row] = place
                found = True
        return 1 if found else 0

    def _separate(self, fixed: i64, other: i64) -> bool:
        """The list that starts at `fixed` is known; that at `other` has one free term at most."""
        last = self.length - 1
        for place in range(self.length):
            a, b = fixed + place, other + place
            if self.scope[b].size > 1:
                last = place
            elif self.scope[a].lo != self.scope[b].lo:
                self.meter.spend(place + 1)
                return True
        self.meter.spend(self.length)
        a, b = fixed + last, other + last
        self.queue.hint = (fixed << 28) | b
        return self._is_excepted(fixed) or self.scope[b].remove(self.scope[a].lo)

    def _is_excepted(self, fixed: i64) -> bool:
        at: i64 = 0
        self.meter.note(len(self.excepting))
        while at < len(self.excepting):
            end, term = at + self.length, fixed
            while at < end and self.excepting[at] == self.scope[term].lo:
                at += 1
                term += 1
            if at == end:
                return True
            at = end
        return False
