"""Folds a table into a decision diagram, where that is far smaller than the table."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from solvers.engine.meter import Meter
from solvers.model.constraint import Table, star_of
from solvers.model.domain import Domain
from solvers.model.globals import Automaton

TUPLES_AN_ARC = 64  # Compact-Table reads that many in the time that a diagram takes for one arc
CHUNK = 1 << 14  # nodes


def diagram_of(table: Table, domains: Sequence[Domain], meter: Meter) -> Automaton | None:
    """Neighbouring tuples share their prefix, and then equal nodes are merged from the last column
    up. Any order of tuples gives the right language, but only a sorted one folds well.

    A star stands for the values of its column's domain. None if there would be too many arcs.
    """
    cells, star = table.cells, star_of(table.cells)
    count, arity = cells.shape
    room = count // TUPLES_AN_ARC
    shared = np.full(count, arity, np.min_scalar_type(-arity - 1))  # cells, with the tuple before
    for at in reversed(range(arity)):
        shared[1:][cells[1:, at] != cells[:-1, at]] = at
    shared[0] = -1
    kind = np.promote_types(cells.dtype, np.int32)
    transitions: list[tuple[int, int, int]] = []
    targets, states = np.zeros(1, kind), 1  # the final state is 0
    for at in reversed(range(arity)):
        new = shared <= at
        arcs = np.empty((np.count_nonzero(new), 2), kind)
        arcs[:, 0], arcs[:, 1] = cells[:, at][new], targets
        starts = np.append(np.flatnonzero(shared[new] < at), len(arcs))
        nodes: dict[bytes, int] = {}
        found = []
        for first in range(0, len(starts) - 1, CHUNK):
            meter.poll()
            ends = starts[first : first + CHUNK + 1]
            data = arcs[ends[0] : ends[-1]].tobytes()
            spans = pairwise(((ends - ends[0]) * arcs.strides[0]).tolist())
            found += [nodes.setdefault(data[a:b], states + len(nodes)) for a, b in spans]
            if len(nodes) > room:
                return None
        for leaving, source in nodes.items():
            for label, target in np.frombuffer(leaving, kind).reshape(-1, 2).tolist():
                labels = domains[at] if label == star else Domain.between(label, label)
                if len(transitions) + labels.size > room:
                    return None
                transitions += [(source, value, target) for value in labels]
        targets, states = np.array(found, kind), states + len(nodes)
    return Automaton(states, np.array(transitions, np.int64), states - 1, (0,))
