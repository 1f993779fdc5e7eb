"""Strongly connected components of a graph whose arcs are rows of bits."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from solvers.engine.bits import FULL, bit, lowest


@final
class Components:
    """Fill `nodes`, `row_of` and `rows`, then call `split`. Sets are `width` words long.

    The successors of a node are the row that starts at `row_of[node] * width`. An arc to anything
    outside `nodes` is an exit. The search visits each node once, whatever the number of arcs.
    """

    def __init__(self, count: i64, width: i64) -> None:
        self.width: Final = width
        self.nodes: Final = vec[u64]([0] * width)
        self.row_of: Final = vec[i64]([0] * (width << 6))
        self.rows: Final = vec[u64]([0] * (count * width))
        self.closed: Final = vec[u64]([0] * width)
        self._path: Final = vec[i64]([0] * count)
        # For each node of the path, what was still unvisited when the search came to it.
        self._ahead: Final = vec[u64]([0] * (count * width))

    def split(self) -> i64:
        """Empties `nodes` and counts the components that reach no exit. Their nodes become
        `closed`, and the row of each becomes its component. Other rows mean nothing afterwards."""
        width, nodes = self.width, self.nodes
        found: i64 = 0
        for k in range(width):
            self.closed[k] = 0
        for k in range(width):
            while nodes[k] != 0:
                found += self._explore((k << 6) + lowest(nodes[k]))
        return found

    def _explore(self, node: i64) -> i64:
        width = self.width
        found: i64 = 0
        depth: i64 = -1
        while True:
            if node >= 0:
                depth += 1
                self._path[depth] = self.row_of[node] * width
                for k in range(width):
                    at = depth * width + k
                    self._ahead[at] = self.nodes[k]
                k = node >> 6
                self.nodes[k] ^= bit(node)
            row = self._path[depth]
            node = -1
            for k in range(width):
                at = row + k
                word = self.rows[at] & self.nodes[k]
                if word != 0:
                    node = (k << 6) + lowest(word)
                    break
            if node >= 0:
                continue
            if self._is_root(row, depth * width):
                self._close(depth * width)
                found += 1
            elif depth > 0:
                # A row gathers the arcs of its whole subtree, in place of Tarjan's low link.
                above = depth - 1
                parent = self._path[above]
                for k in range(width):
                    to, at = parent + k, row + k
                    self.rows[to] |= self.rows[at]
            if depth == 0:
                return found
            depth -= 1

    def _is_root(self, row: i64, frame: i64) -> bool:
        for k in range(self.width):
            at, mark = row + k, frame + k
            if self.rows[at] & (FULL ^ (self._ahead[mark] | self.closed[k])) != 0:
                return False
        return True

    def _close(self, frame: i64) -> None:
        width = self.width
        for k in range(width):
            mark = frame + k
            self._ahead[mark] &= FULL ^ (self.nodes[k] | self.closed[k])
            self.closed[k] |= self._ahead[mark]
        for k in range(width):
            mark = frame + k
            members = self._ahead[mark]
            while members != 0:
                node = (k << 6) + lowest(members)
                members &= members - 1
                row = self.row_of[node] * width
                for j in range(width):
                    to, mark = row + j, frame + j
                    self.rows[to] = self._ahead[mark]
