"""A problem as a graph of functions of its variables, kept up to date as those change."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

# What a node computes from its children.
SUM: Final[i64] = 0  # base + Σ factor × child
TALLY: Final[i64] = 1  # nothing: it keeps `counts`, one for each value from `base` on
COUNT: Final[i64] = 2  # the sum of the factors of its tally's children that equal `base`
VARIABLE: Final[i64] = 3  # it has no children, and takes a value in `ranges`
CLAMP: Final[i64] = 4  # the child, or else the nearer of `floor` and `ceiling`
DISTANCE: Final[i64] = 5  # from the child to `ranges`
MEMBER: Final[i64] = 6  # 1 if the child is in `ranges`, else 0
LISTED: Final[i64] = 7  # the same, for a child that only numbers a tuple
ELEMENT: Final[i64] = 8  # the child at the position that the first child gives
MINIMUM: Final[i64] = 9
MAXIMUM: Final[i64] = 10
PRODUCT: Final[i64] = 11  # these three: of two children
QUOTIENT: Final[i64] = 12
REMAINDER: Final[i64] = 13


@final
class Node:
    """Its value always lies in `floor..ceiling`. In a solution it lies in `low..high`, and its
    distance from there is its violation. `ranges` has the two ends of each range in turn."""

    def __init__(self, kind: i64, floor: i64, ceiling: i64) -> None:
        self.kind = kind
        self.level: i64 = 0  # above those of its children
        self.value: i64 = floor
        self.told: i64 = floor  # the value that its parents know of
        self.kept: i64 = floor  # the value before the move that is being tried
        self.low = floor
        self.high = ceiling
        self.weight = 1.0
        self.queued = False
        self.touched = False
        self.behind: i64 = -1  # the next node that waits at its level
        self.number: i64 = -1
        self.parents = vec[Node]()
        self.shares = vec[i64]()  # its factor in each parent
        self.base: i64 = 0
        self.floor: Final = floor
        self.ceiling: Final = ceiling
        self.reach: i64 = 0  # roughly how many variables have a say in it
        self.place: i64 = -1  # among the violated
        self.children = vec[Node]()
        self.factors = vec[i64]()
        self.counts = vec[Node]()
        self.ranges = vec[i64]()

    def adopt(self, children: list[Node], factors: list[int]) -> None:
        self.children, self.factors = vec[Node](children), vec[i64](factors)

    def violation(self, value: i64) -> i64:
        return max(i64(0), max(self.low - value, value - self.high))

    def range_from(self, value: i64) -> i64:
        """Where the first range starts that ends at or after the value; else the last."""
        low: i64 = 0
        high = (len(self.ranges) >> 1) - 1
        while low < high:
            middle = (low + high) >> 1
            if self.ranges[2 * middle + 1] < value:
                low = middle + 1
            else:
                high = middle
        return 2 * low

    def nearest(self, value: i64) -> i64:
        """Of the values in `ranges`."""
        at = self.range_from(value)
        start = self.ranges[at]
        if value >= start:
            return min(value, self.ranges[at + 1])
        if at > 0 and value - self.ranges[at - 1] < start - value:
            return self.ranges[at - 1]
        return start

    def compute(self) -> i64:
        """For the kinds from CLAMP on. The others are kept by adding differences."""
        kind, first = self.kind, self.children[0].value
        if kind == CLAMP:
            return max(self.floor, min(first, self.ceiling))
        if kind <= LISTED:
            gap = first - self.nearest(first)
            return max(gap, -gap) if kind == DISTANCE else i64(gap == 0)
        if kind == ELEMENT:
            return self.children[first].value
        if kind <= MAXIMUM:
            for at in range(1, len(self.children)):
                other = self.children[at].value
                first = min(first, other) if kind == MINIMUM else max(first, other)
            return first
        second = self.children[1].value
        if kind == PRODUCT:
            return first * second
        if second == 0:
            return 0
        quotient = max(first, -first) // max(second, -second)
        quotient = quotient if (first < 0) == (second < 0) else -quotient
        return quotient if kind == QUOTIENT else first - second * quotient


@final
class Invariants:
    """Takes nodes with children before parents. A move is any number of calls of `change`, and
    then `keep` or `undo`. `violated[:violations]` are the violated nodes as of the last `keep`.

    `touched[:touches]` are the nodes that the move has changed, and `delta` is what it adds to the
    sum of weight × violation. `work` counts the links followed.
    """

    def __init__(self, nodes: list[Node]) -> None:
        self.nodes: Final = vec[Node](nodes)
        self.violated: Final = vec[Node](nodes)
        self.violations: i64 = 0
        self.touched: Final = vec[i64]([0] * len(nodes))
        self.touches: i64 = 0
        self.delta = 0.0
        self.work: i64 = 0
        self._waiting: i64 = 0
        depth: i64 = 0
        for number in range(len(self.nodes)):
            self._link(self.nodes[number], number)
            depth = max(depth, self.nodes[number].level)
        self._firsts: Final = vec[i64]([-1] * (depth + 1))  # of the nodes that wait, by level
        self.recompute()

    def _link(self, node: Node, number: i64) -> None:
        node.number, node.reach = number, i64(node.kind == VARIABLE)
        for at in range(len(node.children)):
            child = node.children[at]
            node.level = max(node.level, child.level + 1)
            if node.kind != ELEMENT or at < 2:
                node.reach = min(node.reach + child.reach, len(self.nodes))
            if child.floor < child.ceiling:
                child.parents = append(child.parents, node)
                child.shares = append(
                    child.shares, node.factors[at] if node.kind <= TALLY else i64(at)
                )

    def recompute(self) -> None:
        """After writing the values of variables directly."""
        for node in self.nodes:
            self.work += 4 + len(node.children)
            if node.kind == SUM:
                node.value = node.base
                for at in range(len(node.children)):
                    node.value += node.factors[at] * node.children[at].value
            elif node.kind == TALLY:
                for count in node.counts:
                    count.value = 0
                for at in range(len(node.children)):
                    place = node.children[at].value - node.base
                    if 0 <= place < len(node.counts):
                        node.counts[place].value += node.factors[at]
            elif node.kind > VARIABLE:
                node.value = node.compute()
            node.kept = node.value
            node.told = node.value
            self.review(node)

    def change(self, variable: Node, value: i64) -> None:
        variable.value = value
        self._tell(variable)
        level: i64 = 1
        while self._waiting > 0:
            number = self._firsts[level]
            self._firsts[level] = -1
            while number >= 0:
                node = self.nodes[number]
                number = node.behind
                node.queued = False
                self._waiting -= 1
                if node.kind > VARIABLE:
                    node.value = node.compute()
                    self.work += 2 if node.kind < MINIMUM else len(node.children)
                if node.value != node.told:
                    self._tell(node)
            level += 1
        self.work += level

    def keep(self) -> None:
        for at in range(self.touches):
            node = self.nodes[self.touched[at]]
            node.kept = node.value
            node.touched = False
            self.review(node)
        self.touches = 0
        self.delta = 0.0

    def undo(self) -> None:
        for at in range(self.touches):
            node = self.nodes[self.touched[at]]
            node.value = node.kept
            node.told = node.kept
            node.touched = False
        self.touches = 0
        self.delta = 0.0

    def review(self, node: Node) -> None:
        """Lists it as violated, or no longer."""
        if node.low <= node.value <= node.high:
            if node.place >= 0:
                self.violations -= 1
                last = self.violated[self.violations]
                self.violated[node.place] = last
                last.place = node.place
                node.place = -1
        elif node.place < 0:
            node.place = self.violations
            self.violated[node.place] = node
            self.violations += 1

    def _tell(self, node: Node) -> None:
        old, new = node.told, node.value
        node.told = new
        if not node.touched:
            node.touched = True
            self.touched[self.touches] = node.number
            self.touches += 1
        self.delta += node.weight * float(node.violation(new) - node.violation(old))
        self.work += 1 + len(node.parents)
        for at in range(len(node.parents)):
            parent, share = node.parents[at], node.shares[at]
            if parent.kind == SUM:
                parent.value += share * (new - old)
                self._wake(parent)
            elif parent.kind == TALLY:
                self._count(parent, old - parent.base, -share)
                self._count(parent, new - parent.base, share)
            elif parent.kind != ELEMENT or share == 0 or share == parent.children[0].told:
                self._wake(parent)

    def _count(self, tally: Node, place: i64, amount: i64) -> None:
        if 0 <= place < len(tally.counts):
            count = tally.counts[place]
            count.value += amount
            self._wake(count)

    def _wake(self, node: Node) -> None:
        if not node.queued:
            node.queued = True
            node.behind = self._firsts[node.level]
            self._firsts[node.level] = node.number
            self._waiting += 1
