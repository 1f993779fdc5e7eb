"""nValues on a long list."""

from typing import Final, final

from mypy_extensions import i64

from solvers.engine.network import Network
from solvers.engine.trail import ReversibleInts
from solvers.engine.universe import Universe
from solvers.engine.variable import Variable
from solvers.propagators.lazy import Deferral, Lazy
from solvers.propagators.peaks import Peaks


@final
class ValueTally(Lazy):
    """The result is the number of values that the terms take outside `excepting`. All their values
    lie in `universe`.

    The result lies between the values taken, and those plus the free terms. At either end, a term
    is barred from the new values, or from the old ones. It cites the scope.
    """

    def __init__(
        self,
        network: Network,
        deferral: Deferral,
        terms: list[Variable],
        excepting: list[int],
        universe: Universe,
        result: Variable,
    ) -> None:
        self.universe: Final = universe
        self.result: Final = result
        self.old: Final = Peaks(network.trail, [0] * universe.count)  # taking it adds nothing
        self.new: Final = Peaks(network.trail, [1] * universe.count)
        self.taken: Final = ReversibleInts(network.trail, 1)
        super().__init__(network, deferral, terms, [result])
        for value in excepting:
            if universe.index(value) >= 0:
                self._retire(universe.index(value))

    def place(self, term: i64) -> bool:
        index, taken = self.universe.index(self.scope[term].lo), self.taken.values[0]
        taken += self.new.get(index)
        self.taken.put(0, taken)
        self._retire(index)
        return self.result.set_min(taken) and self.result.set_max(taken + self.free.size())

    def bars(self, term: i64, value: i64) -> bool:
        if self.new.get(self.universe.index(value)) == 1:
            return self.taken.values[0] >= self.result.hi
        return self.taken.values[0] + self.free.size() <= self.result.lo

    def reach(self, term: i64, value: i64, step: i64) -> i64:
        index = self.universe.index(value)
        wanted = self.old if self.new.get(index) == 1 else self.new
        return self.universe.value(wanted.last_below(index, 1, step))

    def _retire(self, index: i64) -> None:
        self.old.put(index, 1)
        self.new.put(index, 0)
