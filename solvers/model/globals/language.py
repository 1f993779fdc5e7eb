"""Constraints given by an automaton."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from solvers.model.constraint import Constraint
from solvers.model.expressions import Expr, evaluate_all


@dataclass(frozen=True, slots=True, eq=False)
class Automaton:
    """States 0..states-1 and one row (from, value, to) a transition. Maybe nondeterministic.

    A decision diagram is an automaton without cycles. Constraints share one by identity.
    """

    states: int
    transitions: NDArray[np.int64]
    start: int
    finals: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Regular(Constraint):
    """Some path from the start to a final state spells the terms' values."""

    terms: tuple[Expr, ...]
    automaton: Automaton

    def holds(self, values: Sequence[int]) -> bool:
        sources, labels, targets = self.automaton.transitions.T
        reached = np.arange(self.automaton.states) == self.automaton.start
        for value in evaluate_all(self.terms, values):
            following = targets[reached[sources] & (labels == value)]
            reached[:] = False
            reached[following] = True
        return any(reached[state] for state in self.automaton.finals)
