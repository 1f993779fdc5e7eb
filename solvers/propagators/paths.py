"""circuit on a long list."""

from typing import Final, final

from mypy_extensions import i64

from solvers.engine.network import Network
from solvers.engine.trail import ReversibleInts
from solvers.engine.variable import Variable
from solvers.propagators.lazy import Deferral, Lazy

# The totals, in nodes.
LOOPING: Final[i64] = 0
ON_PATHS: Final[i64] = 1


@final
class Paths(Lazy):
    """The successors form one cycle of `size` nodes, at least 2, and all other nodes loop. Node i
    is the value `base + i`, and no successor has any other value.

    A fixed arc joins two paths. A node is barred from looping, from closing its path and from
    bringing in more nodes, where the size forbids that. It cites the scope.
    """

    def __init__(
        self,
        network: Network,
        deferral: Deferral,
        successors: list[Variable],
        base: i64,
        size: Variable,
    ) -> None:
        self.base: Final = base
        self.size: Final = size
        self.ends: Final = ReversibleInts(network.trail, len(successors))  # of an end, the other
        self.lengths: Final = ReversibleInts(network.trail, len(successors), 1)  # 0 once entered
        self.totals: Final = ReversibleInts(network.trail, 2)
        super().__init__(network, deferral, successors, [size])
        for node in range(self.count):
            self.ends.put(node, node)

    def place(self, term: i64) -> bool:
        target = self.scope[term].lo - self.base
        head, length = self.ends.values[term], self.lengths.values[target]
        if length == 0:
            return False
        self.lengths.put(target, 0)
        if target == term:
            self.totals.put(LOOPING, self.totals.values[LOOPING] + 1)
            return self.size.set_max(self.count - self.totals.values[LOOPING])
        if target == head:
            return self.size.assign(length) and self._loop_the_rest()
        tail, nodes = self.ends.values[target], self._on_paths_with(term, target)
        self.totals.put(ON_PATHS, nodes)
        self.lengths.put(head, self.lengths.values[head] + length)
        self.ends.put(head, tail)
        self.ends.put(tail, head)
        return self.size.set_min(nodes)

    def bars(self, term: i64, value: i64) -> bool:
        target = value - self.base
        if self.lengths.values[target] == 0:
            return False  # allDifferent bars it, for a shorter reason
        if target == term:
            return self.count - self.totals.values[LOOPING] <= self.size.lo
        if target == self.ends.values[term]:
            return not self.size.has(self.lengths.values[target])
        return self._on_paths_with(term, target) > self.size.hi

    def _on_paths_with(self, node: i64, target: i64) -> i64:
        ends = self.ends.values
        return self.totals.values[ON_PATHS] + i64(ends[node] == node) + i64(ends[target] == target)

    def _loop_the_rest(self) -> bool:
        self.meter.spend(self.free.size())
        for at in range(self.free.size()):
            node = self.free.items[at]
            if not self.scope[node].assign(self.base + node):
                return False
        return True
