"""One cycle through the nodes that do not point to themselves.

Node i is the value `base + i`, and no successor has any other value. Both propagators leave it to
allDifferent to keep successors apart.
"""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from solvers.engine.bits import bit, lowest
from solvers.engine.history import ENDLESS
from solvers.engine.network import Network
from solvers.engine.propagator import BOUNDS, DOMAIN, FIXED, LINEAR
from solvers.engine.reason import Reason
from solvers.engine.stack import Stack
from solvers.engine.variable import Variable
from solvers.propagators.citing import offer, shed
from solvers.propagators.lazy import Deferrable
from solvers.propagators.throttled import Throttled

COUNTED: Final[i64] = -1  # the hint of a change that no path or cycle made


@final
class NoSubtour(Deferrable):
    """The successors form one cycle of `size` nodes, at least 2.

    A path of fixed arcs may not close while the cycle needs more nodes, and the size lies between
    the nodes that must take part and those that may. A check is one node.

    It cites the arcs of the path or cycle that starts at the hint, and a bound of the size; or
    enough nodes that loop, or that cannot.
    """

    def __init__(
        self, network: Network, successors: list[Variable], base: i64, size: Variable
    ) -> None:
        self.successors: Final = network.pack(successors)
        self.base: Final = base
        self.size: Final = size
        self.following: Final = vec[i64]([0] * len(successors))  # by a fixed arc, or -1
        self.entered: Final = vec[i64]([0] * len(successors))  # 1 if a fixed arc ends here
        super().__init__(network, [*successors, size], LINEAR)
        for node in range(len(self.successors)):
            x = self.successors[node]
            x.watch(self, DOMAIN if x.has(base + node) else FIXED)
        size.watch(self, BOUNDS)

    def propagate(self) -> bool:
        count = len(self.successors)
        self.meter.spend(count)
        for node in range(count):
            self.entered[node] = 0
        required: i64 = 0
        possible = count
        for node in range(count):
            x = self.successors[node]
            self.following[node] = -1
            if x.size > 1:
                required += 0 if x.has(self.base + node) else 1
            elif x.lo == self.base + node:
                possible -= 1
            else:
                target = x.lo - self.base
                if self.entered[target] != 0:
                    self.queue.hint = target
                    return False
                self.entered[target] = 1
                self.following[node] = target
                required += 1
        self.queue.hint = COUNTED
        if not (self.size.set_min(required) and self.size.set_max(possible)):
            return False
        if required < possible and (self.size.hi == required or self.size.lo == possible):
            return self._settle_optional(self.size.lo == possible)
        return self._keep_paths_open() and self._close_cycle()

    def _settle_optional(self, inside: bool) -> bool:
        """Changes a successor that it watches, so it will be called again."""
        for node in range(len(self.successors)):
            x, own = self.successors[node], self.base + node
            if x.size > 1 and x.has(own) and not (x.remove(own) if inside else x.assign(own)):
                return False
        return True

    def _keep_paths_open(self) -> bool:
        """Walks each path from its head, and erases it from `following`."""
        for head in range(len(self.successors)):
            if self.following[head] >= 0 and self.entered[head] == 0:
                tail = head
                nodes: i64 = 1
                while self.following[tail] >= 0:
                    target = self.following[tail]
                    self.following[tail] = -1
                    tail = target
                    nodes += 1
                self.queue.hint = head
                x = self.successors[tail]
                if not (x.remove(self.base + tail) and self.size.set_min(nodes)):
                    return False
                if nodes < self.size.lo and not x.remove(self.base + head):
                    return False
                if nodes == self.size.hi and not x.assign(self.base + head):
                    return False
        return True

    def _close_cycle(self) -> bool:
        """Any fixed arc that is on no path is on a cycle, which must be the one."""
        for first in range(len(self.successors)):
            if self.following[first] >= 0:
                node = self.following[first]
                nodes: i64 = 1
                while node != first:
                    node = self.following[node]
                    nodes += 1
                self.queue.hint = first
                return self.size.assign(nodes)
        return True

    def explain(self, why: Reason, x: Variable, low: i64, high: i64) -> None:
        count, size = len(self.successors), self.size
        if x is size:
            if low == -ENDLESS:
                self._cite_nodes(why, x, False, high + 1)
            elif why.hint == COUNTED:
                self._cite_nodes(why, x, True, count + 1 - low)
            else:
                self._cite_path(why, why.hint, self.successors[why.hint], True)
            return
        why.covers_all = True
        if why.hint == COUNTED and low == high:
            why.at_least(size, why.lo(size))
            self._cite_nodes(why, x, True, count - why.lo(size))
        elif why.hint == COUNTED:
            why.at_most(size, why.hi(size))
            self._cite_nodes(why, x, False, why.hi(size))
        elif low != high:
            why.at_most(size, self._cite_path(why, why.hint, x, False))
        elif low == self.base + why.hint:
            why.at_least(size, self._cite_path(why, why.hint, x, False) + 1)
        else:
            self._cite_arcs_to(why, low - self.base, 1)

    def explain_failure(self, why: Reason) -> None:
        self._cite_arcs_to(why, why.hint, 2)

    def _cite_arcs_to(self, why: Reason, target: i64, wanted: i64) -> None:
        self.meter.spend(len(self.successors) >> 3)
        for node in range(len(self.successors)):
            x = self.successors[node]
            if wanted > 0 and node != target and why.fixed(x) and x.lo == self.base + target:
                why.equals(x)
                wanted -= 1

    def _cite_path(self, why: Reason, head: i64, last: Variable, closed: bool) -> i64:
        """Cites the arcs from `head` to the node whose successor is `last`; returns its nodes."""
        x = self.successors[head]
        nodes: i64 = 1
        while x is not last or (closed and nodes == 1):
            why.equals(x)
            node = x.lo - self.base
            x = self.successors[node]
            nodes += 1
        self.meter.spend(nodes >> 1)
        return nodes

    def _cite_nodes(self, why: Reason, skipped: Variable, looping: bool, wanted: i64) -> None:
        """Cites this many nodes that pointed to themselves, or that could not."""
        self.meter.spend(len(self.successors) >> 2)
        why.numbers.size = 0
        for node in range(len(self.successors)):
            x, own = self.successors[node], self.base + node
            if x is not skipped and (
                why.fixed(x) and x.lo == own if looping else not why.has(x, own)
            ):
                offer(why, node, 1, i64(-1) if x.universe.index(own) < 0 else why.age(x))
                wanted -= 1
        if wanted > 0:
            self.cite_scope(why)
            return
        shed(why, -wanted, self.meter)
        for at in range(why.numbers.size):
            node = why.numbers.items[at]
            if looping:
                why.equals(self.successors[node])
            else:
                why.differs(self.successors[node], self.base + node)


@final
class Connected(Throttled):
    """The cycle lies in one strongly connected component, so all other nodes point to themselves.

    It only adds to `NoSubtour`. A check is one arc followed.

    After Francis and Stuckey, it cites a node that cannot loop, which is the hint, and the absent
    arcs out of a set that parts it from the other node.
    """

    def __init__(self, network: Network, successors: list[Variable], base: i64) -> None:
        self.base: Final = base
        # Tarjan's search. A rank is 0 before the visit, and above all others once left for good.
        self.rank: Final = vec[i64]([0] * len(successors))
        self.low: Final = vec[i64]([0] * len(successors))
        self.cursor: Final = vec[i64]([0] * len(successors))
        self.path: Final = Stack()
        self.open: Final = Stack()
        super().__init__(network, successors, idempotent=True)
        self.watch_all(DOMAIN)

    def strengthen(self) -> bool:
        count = len(self.scope)
        root: i64 = -1
        for node in range(count):
            self.rank[node] = 0
            if root < 0 and not self.scope[node].has(self.base + node):
                root = node
        self.meter.spend(count)
        if root < 0:
            return True
        self.queue.hint = root
        self._search(root)
        for node in range(count):
            outside = self.rank[node] == 0 or self.rank[node] > count
            if outside and not self.scope[node].assign(self.base + node):
                return False
        return True

    def _visit(self, node: i64, rank: i64) -> None:
        self.rank[node] = self.low[node] = rank
        self.cursor[node] = self.scope[node].first
        self.path.push(node)
        self.open.push(node)

    def _search(self, root: i64) -> None:
        count = len(self.scope)
        self.path.size = self.open.size = 0
        visited: i64 = 1
        self._visit(root, 1)
        while True:
            node = self.path.items[self.path.size - 1]
            x, index, low = self.scope[node], self.cursor[node], self.low[node]
            unseen: i64 = -1
            checks: i64 = 0
            # Once all are visited, a node that reaches the root has nothing more to learn.
            while index <= x.last and unseen < 0 and (low > 1 or visited < count):
                target = x.universe.value(index) - self.base
                index = x.next_index(index)
                checks += 1
                if self.rank[target] == 0:
                    unseen = target
                else:
                    low = min(low, self.rank[target])
            self.meter.spend(checks)
            self.cursor[node], self.low[node] = index, low
            if unseen >= 0:
                visited += 1
                self._visit(unseen, visited)
                continue
            if node == root:
                return
            self.path.size -= 1
            parent = self.path.items[self.path.size - 1]
            self.low[parent] = min(self.low[parent], low)
            while self.rank[node] == low:
                member = self.open.pop()
                self.rank[member] = count + 1

    def explain(self, why: Reason, x: Variable, low: i64, high: i64) -> None:
        root, node = why.hint, self.position(x)
        why.covers_all = True
        if not (self._enclose(why, root, node) or self._enclose(why, node, root)):
            self.cite_scope(why)
            return
        why.differs(self.scope[root], self.base + root)
        for at in range(why.numbers.size):
            member = why.numbers.items[at]
            self._cite_exits(why, self.scope[member])

    def _enclose(self, why: Reason, source: i64, goal: i64) -> bool:
        """Lists what `source` reached in `why.numbers`, and marks it in `why.words`. False if that
        includes the goal, or a huge domain."""
        why.numbers.size = why.words.size = 0
        why.words.claim(len(self.scope))
        marks = why.words.items
        for node in range(len(self.scope)):
            marks[node] = 0
        marks[source] = 1
        why.numbers.push(source)
        at: i64 = 0
        while at < why.numbers.size:
            node = why.numbers.items[at]
            x = self.scope[node]
            at += 1
            if x.huge:
                return False
            self.meter.spend(1 + (x.size >> 2))
            for k in range(why.first(x) >> 6, (why.last(x) >> 6) + 1):
                left = why.mask(x, k)
                while left != 0:
                    target = x.universe.value((k << 6) + lowest(left)) - self.base
                    left &= left - 1
                    if target == goal:
                        return False
                    if marks[target] == 0:
                        marks[target] = 1
                        why.numbers.push(target)
        return True

    def _cite_exits(self, why: Reason, x: Variable) -> None:
        if x.latest < 0:
            return
        self.meter.spend(x.universe.count >> 3)
        for k in range(len(x.universe.words)):
            left = x.universe.words[k] & ~why.mask(x, k)
            exits: u64 = 0
            while left != 0:
                index = lowest(left)
                left &= left - 1
                target = x.universe.value((k << 6) + index) - self.base
                if 0 <= target < len(self.scope) and why.words.items[target] == 0:
                    exits |= bit(index)
            why.lost(x, k, exits)
