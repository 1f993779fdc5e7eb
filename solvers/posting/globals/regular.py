"""Posts regular and mdd: unrolls the automaton into layers, which constraints share."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from solvers.engine.meter import Meter
from solvers.engine.universe import Universe
from solvers.engine.variable import Variable
from solvers.model.domain import Domain
from solvers.model.expressions import Call, Var
from solvers.model.globals import Automaton, Regular
from solvers.posting.builder import Builder
from solvers.posting.registry import post
from solvers.propagators.regular import Layer, LayeredGraph

States: TypeAlias = bytes  # a sorted int64 array, as a key
Arcs: TypeAlias = NDArray[np.int64]  # rows of (source, index of the value, target)


def _states(numbers: NDArray[np.int64]) -> States:
    return np.unique(numbers).tobytes()


class Unrolling:
    """Each step depends only on a set of states and a universe, and is computed once."""

    def __init__(self, automaton: Automaton) -> None:
        transitions = automaton.transitions
        self.transitions = transitions[np.argsort(transitions[:, 0], kind="stable")]
        self.firsts = np.searchsorted(self.transitions[:, 0], np.arange(automaton.states + 1))
        self.start = _states(np.array([automaton.start], np.int64))
        self.finals = _states(np.array(automaton.finals, np.int64))
        self.forward: dict[tuple[States, Universe], tuple[Arcs, States]] = {}
        self.backward: dict[tuple[States, Universe, States], tuple[Layer, States] | None] = {}

    def layers(self, universes: list[Universe], meter: Meter) -> list[Layer] | None:
        """The arcs on a path from the start to a final state, or None if there is no path."""
        steps, reached = [], self.start
        for universe in universes:
            meter.spend(1)
            step = (reached, universe)
            if step not in self.forward:
                self.forward[step] = self._leave(*step)
                meter.poll()
            steps.append(step)
            reached = self.forward[step][1]
        layers, useful = [], self.finals
        for step in reversed(steps):
            key = (*step, useful)
            if key not in self.backward:
                self.backward[key] = _trim(self.forward[step][0], step[1], useful)
                meter.poll()
            if (found := self.backward[key]) is None:
                return None
            layer, useful = found
            layers.append(layer)
        return layers[::-1]

    def _leave(self, reached: States, universe: Universe) -> tuple[Arcs, States]:
        sources = np.frombuffer(reached, np.int64)
        firsts = self.firsts[sources]
        counts = self.firsts[sources + 1] - firsts
        rows = np.repeat(firsts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
        arcs = self.transitions[rows]
        labels, which = np.unique(arcs[:, 1], return_inverse=True)
        arcs[:, 1] = np.array([universe.index(label) for label in labels.tolist()], np.int64)[which]
        arcs = arcs[arcs[:, 1] >= 0]
        return arcs, _states(arcs[:, 2])


def _trim(arcs: Arcs, universe: Universe, useful: States) -> tuple[Layer, States] | None:
    arcs = arcs[np.isin(arcs[:, 2], np.frombuffer(useful, np.int64))]
    if len(arcs) == 0:
        return None
    sources, arcs[:, 0] = np.unique(arcs[:, 0], return_inverse=True)
    targets, arcs[:, 2] = np.unique(arcs[:, 2], return_inverse=True)
    narrow = max(len(sources), len(targets), universe.count) <= 64
    return Layer(arcs.ravel(), len(sources), len(targets), narrow), sources.tobytes()


def _listed(x: Variable, automaton: Automaton, b: Builder) -> Variable:
    """The variable, or for a huge one a copy that has only the automaton's values."""
    if not x.huge:
        return x
    labels = [label for label in np.unique(automaton.transitions[:, 1]).tolist() if x.has(label)]
    copy = b.enumerated(Domain.of(labels or [x.lo]))
    b.require(Call("eq", (Var(x.id), Var(copy.id))))
    return copy


@post.register
def _(constraint: Regular, b: Builder) -> None:
    automaton = constraint.automaton
    scope = [_listed(x, automaton, b) for x in b.variables(constraint.terms)]
    if not scope:
        b.insist(automaton.start in automaton.finals)
        return
    unrolling = b.shared(automaton, lambda: Unrolling(automaton))
    layers = unrolling.layers([x.universe for x in scope], b.network.meter)
    if layers is None:
        b.insist(False)
    else:
        LayeredGraph(b.network, scope, layers)
