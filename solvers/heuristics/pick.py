"""pick/dom: credits the variables that took part in a propagation that failed."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from solvers.engine.marks import Marks
from solvers.engine.propagator import Propagator
from solvers.engine.stack import Stack
from solvers.engine.state import State
from solvers.engine.variable import Variable
from solvers.heuristics.base import VariableOrder

FAILING_STEP: Final[i64] = 100


@mypyc_attr(allow_interpreted_subclasses=True)
class PickDom(VariableOrder):
    """`choco5` credits every other domain change, early ones most. Variants 0 to 3 credit each
    variable whose change removed values: by 1, by their number, by their share in per cent, and
    by that share scaled down with depth."""

    def __init__(self, state: State, variant: str | int = "choco5") -> None:
        super().__init__(state, True)
        self.reads_journal = True
        self.variant: Final[i64] = -1 if isinstance(variant, str) else variant
        self.picks: Final = vec[float]([0.0] * len(state.variables))
        self._credited: Final = Marks(len(state.variables))
        self._sources: Final = Stack()
        self._removals: Final = Stack()

    def score(self, x: Variable) -> float:
        number = x.id
        return self.picks[number] / float(x.size)

    def failed(self, culprit: Propagator | None) -> None:
        if self.variant >= 0:
            self._credit_steps()
            return
        journal = self.state.journal
        size = journal.size()
        for at in range(i64(0), size, 2):
            self._credit(journal.variable(at), float(size - at) / float(size))

    def flush(self) -> None:
        while self._credited.size > 0:
            number = self._credited.pop()
            self.picks[number] = 0.0
            self.stale.add(number)

    @final
    def _credit_steps(self) -> None:
        journal, removals = self.state.journal, self._removals
        self._sources.size = removals.size = 0
        for at in range(journal.size()):
            if journal.source(at) >= 0:
                step = self._step(journal.source(at))
                removals.items[step] += journal.removed(at)
        if self.state.queue.trigger >= 0:
            step = self._step(self.state.queue.trigger)
            removals.items[step] = FAILING_STEP
        total = 0.0
        for step in range(removals.size):
            total += float(removals.items[step])
        count = max(self.state.network.declared, 1)
        height = float(max(count - self.state.depth, 0)) / float(count)
        for step in range(removals.size):
            amount = 1.0 if self.variant == 0 else float(removals.items[step])
            if self.variant >= 2:
                amount = 100.0 * amount / total * (height if self.variant == 3 else 1.0)
            self._credit(self._sources.items[step], amount)

    @final
    def _step(self, source: i64) -> i64:
        """Changes in a row that one variable set off are one step."""
        last = self._sources.size - 1
        if last >= 0 and self._sources.items[last] == source:
            return last
        self._sources.push(source)
        self._removals.push(0)
        return last + 1

    @final
    def _credit(self, number: i64, amount: float) -> None:
        self.picks[number] += amount
        self._credited.add(number)
        self.stale.add(number)
