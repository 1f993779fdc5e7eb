"""noOverlap on a long list of tasks."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from solvers.engine.gaps import Gaps
from solvers.engine.network import Network
from solvers.engine.reason import Reason
from solvers.engine.variable import Variable
from solvers.propagators.lazy import Deferral, Lazy


@final
class Timeline(Lazy):
    """No two tasks overlap. Their lengths are positive constants.

    A task is barred from the starts at which it would meet a fixed one. It cites the fixed tasks in
    the way of the one that is the hint.
    """

    def __init__(
        self, network: Network, deferral: Deferral, starts: list[Variable], lengths: list[int]
    ) -> None:
        self.lengths: Final = vec[i64](lengths)
        self.busy: Final = Gaps(network.trail, network.meter)
        super().__init__(network, deferral, starts, [])

    def place(self, term: i64) -> bool:
        start = self.scope[term].lo
        if self.bars(term, start):
            return False
        self.busy.add(start, start + self.lengths[term] - 1)
        return True

    def bars(self, term: i64, value: i64) -> bool:
        self.queue.hint = term
        return self.busy.absent(value, value + self.lengths[term] - 1) > 0

    def reach(self, term: i64, value: i64, step: i64) -> i64:
        met = value
        if self.busy.absent(value, value) == 0:
            met = self.busy.present_until(value, value + self.lengths[term]) + 1
        idle = self.busy.skip(met, step)
        return idle - 1 if step > 0 else idle + 2 - self.lengths[term]

    def explain(self, why: Reason, x: Variable, low: i64, high: i64) -> None:
        end = high + self.lengths[why.hint]
        self.meter.spend(self.count >> 2)
        for task in range(self.count):
            start = self.scope[task]
            if why.fixed(start) and start.lo < end and low < start.lo + self.lengths[task]:
                why.equals(start)

    def explain_failure(self, why: Reason) -> None:
        x = self.scope[why.hint]
        self.explain(why, x, x.lo, x.lo)
