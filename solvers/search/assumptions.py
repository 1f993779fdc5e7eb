"""Bounds that a search decides before anything else, and again whenever it has undone them."""

from typing import Final, final

from mypy_extensions import i64

from solvers.engine.stack import Stack
from solvers.engine.state import State
from solvers.engine.trail import ReversibleInts
from solvers.engine.variable import Variable


@final
class Assumptions:
    """Change them at the root. `variable`, `low` and `high` tell of the first that is open."""

    def __init__(self, state: State) -> None:
        self._variables: Final = state.variables
        self._items: Final = Stack()
        self._holding: Final = ReversibleInts(state.trail, 1)  # the items before this one hold

    def add(self, x: Variable, low: i64, high: i64) -> None:
        """One end must be open."""
        self._items.push(x.id)
        self._items.push_pair(low, high)

    def clear(self) -> None:
        self._items.size = 0
        self._holding.put(0, 0)

    def any_open(self) -> bool:
        return self._items.size > 0 and self._skip_held()

    def variable(self) -> Variable:
        at = self._holding.values[0]
        number = self._items.items[at]
        return self._variables[number]

    def low(self) -> i64:
        at = self._holding.values[0]
        return self._items.items[at + 1]

    def high(self) -> i64:
        at = self._holding.values[0]
        return self._items.items[at + 2]

    def _skip_held(self) -> bool:
        at, items = self._holding.values[0], self._items.items
        while at < self._items.size:
            number = items[at]
            x = self._variables[number]
            if x.lo < items[at + 1] or x.hi > items[at + 2]:
                break
            at += 3
        self._holding.put(0, at)
        return at < self._items.size
