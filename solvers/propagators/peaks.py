"""Amounts that backtracking restores, in which the next large one is found in logarithmic time."""

from typing import Final, final

from mypy_extensions import i64

from solvers.engine.trail import ReversibleInts, Trail


@final
class Peaks:
    """A binary tree with the amounts as leaves. A node has the largest amount under it."""

    def __init__(self, trail: Trail, amounts: list[int]) -> None:
        count: i64 = len(amounts)
        leaves: i64 = 1
        while leaves < count:
            leaves *= 2
        tree = ReversibleInts(trail, 2 * leaves)
        nodes = tree.values
        for index in range(count):
            nodes[leaves + index] = amounts[index]
        for node in range(leaves - 1, i64(0), -1):
            nodes[node] = max(nodes[2 * node], nodes[2 * node + 1])
        self._count: Final = count
        self._leaves: Final = leaves
        self._tree: Final = tree

    def get(self, index: i64) -> i64:
        return self._tree.values[self._leaves + index]

    def put(self, index: i64, amount: i64) -> None:
        node, nodes = self._leaves + index, self._tree.values
        while node > 0 and nodes[node] != amount:
            self._tree.put(node, amount)
            amount = max(amount, nodes[node ^ 1])
            node >>= 1

    def last_below(self, index: i64, least: i64, step: i64) -> i64:
        """The end of the run of amounts below `least`, which is positive, that starts at this index
        and goes up (step 1) or down (-1)."""
        node, nodes = self._leaves + index, self._tree.values
        outer = i64(step > 0)  # the child that lies in that direction
        while nodes[node] < least:
            while node > 1 and node & 1 == outer:
                node >>= 1
            if node == 1:
                return self._count - 1 if step > 0 else i64(0)
            node += step
        while node < self._leaves:
            node = 2 * node + 1 - outer
            if nodes[node] < least:
                node += step
        return node - self._leaves - step
