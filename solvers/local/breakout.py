"""Weighted violation search: constraints that stay violated grow heavier, until a move pays."""

from typing import Final, final

from librt.random import Random
from librt.vecs import vec
from mypy_extensions import i64

from solvers.engine.marks import Marks
from solvers.local.aiming import ANY, Aim
from solvers.local.invariants import COUNT, VARIABLE, Invariants, Node

HEAVIEST: Final = 1e30


@final
class Breakout:
    """A move aims at a violated node, and then, for up to `depth` changes in all, at one that it
    has made worse. It is kept as soon as the weighted violation is no higher than before.

    A move that gains nothing adds to the weight of the node that it aimed at: it takes `patience`
    of them to add a mean weight. What is added grows, so that old weights fade.

    `solution` has the value of each of the `variables` in the latest solution. From then on the
    `objective` is violated until it is lower.
    """

    def __init__(
        self, graph: Invariants, variables: list[Node], objective: Node | None, seed: i64
    ) -> None:
        random = Random(seed)
        self.graph: Final = graph
        self.random: Final = random
        self.aim: Final = Aim(graph, random)
        self.objective: Final = objective
        self.variables: Final = vec[Node](variables)
        self.solution: Final = vec[i64]([0] * len(variables))
        self.solutions: i64 = 0
        self.depth: i64 = 1
        self._unsaved: Final = Marks(len(variables))
        self._constraints: i64 = 1
        self._increment = 1.0
        self._growth = 1.0
        for at in range(len(variables)):
            self.variables[at].base = at
        for node in graph.nodes:
            self._constraints += i64(node.low > node.floor or node.high < node.ceiling)

    def start(self, values: list[int], depth: i64, patience: float, memory: float) -> None:
        """From the nearest values to these, with equal weights."""
        for at in range(len(self.variables)):
            x = self.variables[at]
            x.value = x.nearest(values[at])
            self._unsaved.add(at)
        for node in self.graph.nodes:
            node.weight = 1.0
        self.graph.recompute()
        self.depth = depth
        self._increment = 1.0 / patience
        self._growth = 1.0 + self._increment / float(self._constraints) / memory

    def require(self, bound: i64) -> None:
        """The objective must be at most this."""
        objective = self.objective
        if objective is not None:
            objective.high = bound
            self.graph.review(objective)

    def run(self, until: i64) -> bool:
        """Until the graph's work gets this far. False if there is nothing left to look for."""
        graph = self.graph
        while graph.work < until:
            if graph.violations > 0:
                self._move(graph.violated[self.random.randrange(graph.violations)])
                continue
            self.solutions += 1
            while self._unsaved.size > 0:
                at = self._unsaved.pop()
                self.solution[at] = self.variables[at].value
            objective = self.objective
            if objective is None:
                return False
            self.require(objective.value - 1)
        return True

    def _move(self, target: Node) -> None:
        graph, aim = self.graph, self.aim
        aim.vacated = ANY
        node = target
        for _ in range(self.depth):
            graph.work += 8
            x = aim.mend(node)
            if x is not None and not x.touched:
                if node.kind != COUNT or aim.vacated == ANY:  # so that a cycle of values can close
                    aim.vacated = x.value
                graph.change(x, aim.wanted)
                if graph.delta <= 0.0:
                    break
            harmed = self._harmed()
            if harmed is None:
                break
            node = harmed
        if graph.delta >= 0.0:
            self._weigh(target)
        if graph.delta > 0.0:
            graph.undo()
            return
        for at in range(graph.touches):
            changed = graph.nodes[graph.touched[at]]
            if changed.kind == VARIABLE:
                self._unsaved.add(changed.base)
        graph.keep()

    def _harmed(self) -> Node | None:
        """A node that the move has made worse, drawn in proportion to the weighted harm."""
        graph = self.graph
        chosen: i64 = -1
        total = 0.0
        graph.work += graph.touches
        for at in range(graph.touches):
            node = graph.nodes[graph.touched[at]]
            harm = node.violation(node.value) - node.violation(node.kept)
            if harm > 0:
                weighted = node.weight * float(harm)
                total += weighted
                if chosen < 0 or self.random.random() * total < weighted:
                    chosen = node.number
        return graph.nodes[chosen] if chosen >= 0 else None

    def _weigh(self, node: Node) -> None:
        node.weight += self._increment
        self._increment *= self._growth
        if self._increment > HEAVIEST:
            self._increment /= HEAVIEST
            for other in self.graph.nodes:
                other.weight = max(other.weight / HEAVIEST, 1.0 / HEAVIEST)
