"""Precedences that come and go."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from solvers.engine.history import ENDLESS
from solvers.engine.network import Network
from solvers.engine.propagator import AT_ONCE, LOWER, UPPER, Propagator
from solvers.engine.reason import Reason
from solvers.engine.stack import Stack
from solvers.engine.variable import Variable

NONE: Final[i64] = -1
UNWATCHED: Final[i64] = -2


@final
class Arcs(Propagator):
    """x + gap ≤ y for each arc added since it was cleared. Bounds consistent. A check is one arc.

    Side 2 × id lists the arcs that leave a variable, and the next side those that enter it. A
    link is a side, the other variable, the gap and the next link. It cites the bound passed on.
    """

    def __init__(self, network: Network) -> None:
        super().__init__(network, [], AT_ONCE)
        self._firsts: Final = vec[i64]([UNWATCHED] * (2 * len(network.variables)))
        self._links: Final = Stack()

    def add(self, x: Variable, gap: i64, y: Variable) -> None:
        """It then waits in the queue."""
        self._link(x, 2 * x.id, y, gap)
        self._link(y, 2 * y.id + 1, x, gap)
        self.queue.schedule(self)

    def clear(self) -> None:
        for at in range(i64(0), self._links.size, 4):
            side = self._links.items[at]
            self._firsts[side] = NONE
        self._links.size = 0

    def at(self, x: Variable, entering: bool) -> list[tuple[Variable, int]]:
        """The other variable and the gap of each arc that leaves x, or else enters it."""
        found: list[tuple[Variable, int]] = []
        links, at = self._links.items, self._firsts[2 * x.id + i64(entering)]
        while at >= 0:
            other = links[at + 1]
            found.append((self.queue.variables[other], links[at + 2]))
            at = links[at + 3]
        return found

    def propagate(self) -> bool:
        for at in range(i64(0), self._links.size, 4):
            if not self._pass_on(at):
                return False
        return True

    def react(self, tag: i64) -> bool:
        at = self._firsts[tag]
        while at >= 0:
            if not self._pass_on(at):
                return False
            at = self._links.items[at + 3]
        return True

    def explain(self, why: Reason, x: Variable, low: i64, high: i64) -> None:
        source, gap = self._links.items[why.hint] >> 1, self._links.items[why.hint + 2]
        if low == -ENDLESS:
            why.at_least(self.queue.variables[source], high + 1 - gap)
        else:
            why.at_most(self.queue.variables[source], low - 1 + gap)

    def _link(self, x: Variable, side: i64, other: Variable, gap: i64) -> None:
        if self._firsts[side] == UNWATCHED:
            x.watch(self, UPPER if side & 1 else LOWER, side)
        at = self._links.size
        self._links.push_pair(side, other.id)
        self._links.push_pair(gap, self._firsts[side])
        self._firsts[side] = at

    def _pass_on(self, at: i64) -> bool:
        links, variables = self._links.items, self.queue.variables
        source, other, gap = links[at] >> 1, links[at + 1], links[at + 2]
        self.meter.spend(1)
        self.queue.hint = at
        if links[at] & 1:
            return variables[other].set_max(variables[source].hi - gap)
        return variables[other].set_min(variables[source].lo + gap)
