"""A constraint's truth, by its plain meaning."""

from collections.abc import Callable
from typing import Final, final

from solvers.engine.network import Network
from solvers.engine.propagator import FIXED, LINEAR, Propagator
from solvers.engine.trail import ReversibleInts
from solvers.engine.variable import Variable


@final
class Checked(Propagator):
    """`truth` is what `holds` says once all terms are fixed. It prunes no term. A check is one
    term, and it cites them all."""

    def __init__(
        self, network: Network, terms: list[Variable], holds: Callable[[], bool], truth: Variable
    ) -> None:
        super().__init__(network, [*terms, truth], LINEAR)
        self.holds: Final = holds
        self.fixed: Final = ReversibleInts(network.trail, 1)  # so many leading terms are
        for x in terms:
            x.watch(self, FIXED)

    def propagate(self) -> bool:
        at, count = self.fixed.values[0], len(self.scope) - 1
        while at < count and self.scope[at].size == 1:
            at += 1
        self.fixed.put(0, at)
        if at < count:
            return True
        self.meter.spend(count)
        self.meter.poll()
        holds = self.holds
        return self.scope[count].assign(1 if holds() else 0)
