"""A selection hyper-heuristic: a selector and an acceptance rule, for any problem."""

from collections.abc import Sequence
from typing import Any, Final, Protocol, final

from librt.vecs import vec
from mypy_extensions import i64

from solvers.local.acceptance import Acceptance
from solvers.local.selectors import Selector

TURN: Final[i64] = 25  # moves, where there are several searches


class Solution(Protocol):
    """A solution that moves change in place. Its start counts as accepted."""

    @property
    def cost(self) -> float | i64: ...

    def apply(self, move: int) -> None: ...

    def accept(self) -> None: ...

    def reject(self) -> None:
        """Goes back to the solution last accepted."""

    def values(self) -> Any:
        """A copy, as lists and numbers."""


@final
class Steering:
    """Each solution, with its own rule, is a search. They take turns under the one selector.

    `solution` is the one that was moved last, and `cost` is its cost.
    """

    def __init__(
        self, solutions: Sequence[Solution], selector: Selector, rules: Sequence[Acceptance]
    ) -> None:
        self.solutions: Final = list(solutions)
        self.selector: Final = selector
        self.plays: Final = vec[i64]([0] * selector.moves)
        self.solution = solutions[0]
        self.cost = float(self.solution.cost)
        self._rules: Final = list(rules)
        self._accepted = self.cost
        self._search: i64 = 0
        self._left: i64 = TURN

    def play(self) -> i64:
        """Makes one move, and returns its number."""
        selector = self.selector
        if self._left <= 0 and len(self.solutions) > 1 and selector.settled():
            self._search, self._left = (self._search + 1) % len(self.solutions), TURN
            self.solution = self.solutions[self._search]
            self.cost = self._accepted = float(self.solution.cost)
            selector.turn(self._search)
        self._left -= 1
        solution, before, move = self.solution, self.cost, selector.choose()
        self.plays[move] += 1
        solution.apply(move)
        self.cost = float(solution.cost)
        selector.observe(move, before, self.cost)
        if selector.settled():
            if self._rules[self._search].accepts(self._accepted, self.cost):
                solution.accept()
                self._accepted = self.cost
            else:
                solution.reject()
                self.cost = self._accepted
        return move
