"""allDifferent on many lists: the tuples that fixed lists have taken."""

from typing import Final, final

from mypy_extensions import i64

from solvers.engine.network import Network
from solvers.engine.trail import ReversibleInts
from solvers.engine.variable import Variable
from solvers.propagators.lazy import Deferral, Lazy


@final
class TakenLists(Lazy):
    """The terms are the lists, each `length` long, end to end. The last free term of a list is
    barred from a value that would repeat a tuple, unless that is in `excepting`.

    It cites the scope.
    """

    def __init__(
        self,
        network: Network,
        deferral: Deferral,
        terms: list[Variable],
        length: i64,
        excepting: set[tuple[int, ...]],
    ) -> None:
        self.length: Final = length
        self.excepting: Final = excepting
        self._left: Final = ReversibleInts(network.trail, len(terms) // length, length)
        self._taken: Final[dict[tuple[int, ...], None]] = {}  # in the order of taking
        self._valid: Final = ReversibleInts(network.trail, 1)  # backtracking has undone later ones
        # By term in the list, step and tuple: how far a run of taken ones is known to go.
        self._runs: Final[dict[tuple[int, int, tuple[int, ...]], int]] = {}
        super().__init__(network, deferral, terms, [])

    def place(self, term: i64) -> bool:
        row = term // self.length
        self._left.put(row, self._left.values[row] - 1)
        if self._left.values[row] > 0:
            return True
        values = self._with(term, self.scope[term].lo)
        if self._is_taken(values):
            return False
        if values not in self.excepting:
            self._taken[values] = None
            self._valid.put(0, len(self._taken))
        return True

    def bars(self, term: i64, value: i64) -> bool:
        row = term // self.length
        return self._left.values[row] == 1 and self._is_taken(self._with(term, value))

    def reach(self, term: i64, value: i64, step: i64) -> i64:
        passed: list[tuple[int, int, tuple[int, ...]]] = []
        values = self._with(term, value)
        while self._is_taken(values):
            passed.append((int(term % self.length), int(step), values))
            value = self._runs.get(passed[-1], int(value)) + step
            values = self._with(term, value)
        for key in passed:
            self._runs[key] = value - step
        return value - step

    def _with(self, term: i64, value: i64) -> tuple[int, ...]:
        """The list of this term, if it takes the value."""
        start = term - term % self.length
        values: list[int] = []
        for at in range(start, start + self.length):
            values.append(value if at == term else self.scope[at].lo)
        self.meter.spend(self.length)
        return tuple(values)

    def _is_taken(self, values: tuple[int, ...]) -> bool:
        while len(self._taken) > self._valid.values[0]:
            self._taken.popitem()
            self._runs.clear()
        return values in self._taken
