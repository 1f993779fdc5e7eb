"""Costly filtering that no answer depends on, and that may therefore be left out at times."""

from typing import Final

from mypy_extensions import i64

from solvers.engine.network import Network
from solvers.engine.propagator import COSTLY
from solvers.engine.variable import Variable
from solvers.propagators.lazy import Deferrable

LONGEST_REST: Final[i64] = 100  # calls


class Throttled(Deferrable):
    """While it is `optional`, other code enforces the relation: `strengthen` only prunes more.

    For each `patience` checks that it has spent in vain, it sits out one call after each that it
    makes. A call that prunes or fails halves that debt. With a patience of 0 it never rests.
    """

    def __init__(self, network: Network, scope: list[Variable], idempotent: bool) -> None:
        self.optional = True
        self.patience: i64 = 0
        self._wasted: i64 = 0
        self._resting: i64 = 0
        super().__init__(network, scope, COSTLY, idempotent)

    def strengthen(self) -> bool:
        raise NotImplementedError

    def propagate(self) -> bool:
        if self._resting > 0:
            self._resting -= 1
            return True
        clock, checks = self.queue.clock, self.meter.checks
        consistent = self.strengthen()
        if self.patience > 0:
            if consistent and self.queue.clock == clock:
                self._wasted += self.meter.checks - checks
            else:
                self._wasted >>= 1
            if self._wasted >= self.patience:
                self._resting = min(self._wasted // self.patience, LONGEST_REST)
                self._wasted = min(self._wasted, (self._resting + 1) * self.patience)
        return consistent
