"""Finds a change of one variable that may bring a node to a wanted value."""

from typing import Final, final

from librt.random import Random
from mypy_extensions import i64

from solvers.local.invariants import (
    CLAMP,
    COUNT,
    DISTANCE,
    ELEMENT,
    MAXIMUM,
    MEMBER,
    MINIMUM,
    PRODUCT,
    SUM,
    VARIABLE,
    Invariants,
    Node,
)

ANY: Final[i64] = -(1 << 62)  # as a wanted value: any other than the present one
CELLS_TRIED: Final[i64] = 4
FEW_VALUES: Final[i64] = 8
FEW_TERMS: Final[i64] = 4


@final
class Aim:
    """Walks down from the node by a random path, and inverts each function on the way.

    Where any value will do, it often takes `vacated`, so that two changes make a swap.
    """

    def __init__(self, graph: Invariants, random: Random) -> None:
        self.graph: Final = graph
        self.random: Final = random
        self.wanted: i64 = 0
        self.vacated: i64 = ANY
        self._deep = False

    def mend(self, node: Node) -> Node | None:
        """A variable, with its new value in `wanted`. None if the path led to none."""
        self.wanted = max(node.low, min(node.value, node.high))
        self._deep = self._below(2) == 0
        while node.kind != VARIABLE:
            self.graph.work += 4
            if len(node.children) == 0:
                return None
            node = self._descend(node)
            if self.wanted != ANY:
                self.wanted = max(node.floor, min(self.wanted, node.ceiling))
                if self.wanted == node.value:
                    self.wanted = ANY
        if self.wanted != ANY:
            self.wanted = node.nearest(self.wanted)
        if self.wanted == ANY or self.wanted == node.value:
            self.wanted = self._another(node)
        return node if self.wanted != node.value else None

    def drawn(self, variable: Node) -> i64:
        at = 2 * self._below(len(variable.ranges) >> 1)
        return variable.ranges[at] + self._below(variable.ranges[at + 1] - variable.ranges[at] + 1)

    def _another(self, x: Node) -> i64:
        span = x.ceiling - x.floor
        if x.floor <= self.vacated <= x.ceiling and self.vacated != x.value and self._below(4) > 0:
            return x.nearest(self.vacated)
        if span > FEW_VALUES and self._below(2) == 0:
            step = 1 + self._below(1 + (span >> self._below(8)) // 4)
            return x.nearest(x.value + (step if self._below(2) == 0 else -step))
        value = self.drawn(x)
        if value != x.value:
            return value
        return x.floor if value != x.floor else x.ceiling

    def _descend(self, node: Node) -> Node:
        kind = node.kind
        if kind == CLAMP:
            return node.children[0]
        if kind == COUNT:
            return self._counted(node)
        if kind == ELEMENT:
            return self._cell(node)
        if kind == MEMBER or (kind == DISTANCE and self.wanted != ANY):
            self.wanted = self._by_ranges(node, node.children[0])
            return node.children[0]
        if self.wanted != ANY:
            if kind == SUM:
                return self._term(node)
            if kind == MINIMUM or kind == MAXIMUM:
                if (self.wanted > node.value) == (kind == MINIMUM):
                    return self._holder(node, node.value, True)
                return node.children[self._below(len(node.children))]
            if kind == PRODUCT:
                side = self._below(2)
                other = node.children[1 - side].value
                self.wanted = self.wanted // other if other != 0 else ANY
                return node.children[side]
        self.wanted = ANY
        return node.children[self._below(len(node.children))]

    def _term(self, node: Node) -> Node:
        """One that has room to move the sum the right way."""
        count, gap = len(node.children), self.wanted - node.value
        at, stride = self._below(count), i64(1) if self._below(2) == 0 else count - 1
        if self._deep and count <= FEW_TERMS:
            at = self._by_reach(node)
        for _ in range(count):
            child, factor = node.children[at], node.factors[at]
            rises = (gap > 0) == (factor > 0)
            if child.value != (child.ceiling if rises else child.floor):
                step = (max(gap, -gap) - 1) // max(factor, -factor) + 1
                self.wanted = child.value + (step if rises else -step)
                return child
            self.graph.work += 1
            at = at + stride - (count if at + stride >= count else i64(0))
        self.wanted = ANY
        return node.children[at]

    def _by_reach(self, node: Node) -> i64:
        """Even odds at each step would seldom get far down a chain of sums, such as a stock."""
        left = self._below(node.reach)
        for at in range(len(node.children) - 1):
            left -= node.children[at].reach
            if left < 0:
                return at
        return len(node.children) - 1

    def _counted(self, node: Node) -> Node:
        fewer = self.wanted < node.value
        if self.wanted == ANY:
            fewer = node.value == node.ceiling or (node.value > 0 and self._below(2) == 0)
        self.wanted = ANY if fewer else node.base
        return self._holder(node.children[0], node.base, fewer)

    def _holder(self, node: Node, value: i64, now: bool) -> Node:
        """A child that has the value now, or else one that could take it."""
        count = len(node.children)
        at, stride = self._below(count), i64(1) if self._below(2) == 0 else count - 1
        for _ in range(count):
            child = node.children[at]
            if (
                (child.value == value) == now
                and child.floor < child.ceiling
                and child.floor <= value <= child.ceiling
                and not (now and child.touched)
            ):
                break
            self.graph.work += 1
            at = at + stride - (count if at + stride >= count else i64(0))
        return node.children[at]

    def _cell(self, node: Node) -> Node:
        """The chosen cell, or the index, for a cell that is nearer to the wanted value."""
        index, wanted = node.children[0], self.wanted
        cell = node.children[index.value]
        if cell.floor < cell.ceiling and self._below(2) == 0:
            return cell
        self.wanted = ANY
        if wanted != ANY and len(index.children) < 2:
            least = max(wanted - node.value, node.value - wanted)
            for _ in range(CELLS_TRIED):
                at = index.floor + self._below(index.ceiling - index.floor + 1)
                gap = node.children[at].value - wanted
                if max(gap, -gap) < least:
                    least, self.wanted = max(gap, -gap), at
        return index

    def _by_ranges(self, node: Node, child: Node) -> i64:
        value = child.value
        near, at = node.nearest(value), node.range_from(value)
        if near != value and (node.kind == MEMBER or self.wanted == 0):
            lone = at > 0 and node.ranges[at] - node.ranges[at - 1] == 2
            return ANY if lone else near
        step = self.wanted if node.kind == DISTANCE else i64(1)
        if near != value:
            return near + (step if (value > near) == (self._below(4) > 0) else -step)
        below, above = node.ranges[at] - step, node.ranges[at + 1] + step
        if node.kind == MEMBER and above - below == 2:
            return ANY
        if below < child.floor or (above <= child.ceiling and self._below(2) == 0):
            return above
        return below

    def _below(self, limit: i64) -> i64:
        return self.random.randrange(limit) if limit > 1 else i64(0)
