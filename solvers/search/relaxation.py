"""Keeps a linear relaxation in step with the search, and branches on its fractions."""

from collections.abc import Callable
from math import floor
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from solvers.engine.marks import Marks
from solvers.engine.state import State
from solvers.engine.variable import Variable
from solvers.propagators.combination import WHOLE, Combination

TOLERANCE: Final = 1e-5
LEAST_GAIN: Final = 1e-6


@final
class Relaxation:
    """`solve` hears of the columns that are `moved`, and gives the combination its multipliers. If
    it has an optimum, it calls `solved`. It is called only when the last one no longer stands.

    After `branch`, `low..high` is the part of the domain to try first. While `diving`, that rounds
    the largest fraction up. Otherwise pseudo-costs choose (Bénichou and others 1971).
    """

    def __init__(self, state: State, combination: Combination, solve: Callable[[], None]) -> None:
        matrix = combination.matrix
        count = len(matrix.owners)
        self.moved: Final = Marks(count)
        self.point = vec[float]([0.0] * count)
        self.stale = True
        self.diving = False
        self.low: i64 = 0
        self.high: i64 = 0
        self._state: Final = state
        self._matrix: Final = matrix
        self._solve: Final = solve
        self._feed: Final = state.trail.subscribe()
        self._firsts: Final = vec[i64]([-1] * len(state.variables))  # lists of columns, by owner
        self._nexts: Final = vec[i64]([-1] * count)
        self._fractional: Final = Marks(count)
        self._gains: Final = vec[float]([0.0] * (2 * count + 2))  # down and up; last, of any
        self._trials: Final = vec[float]([0.0] * (2 * count + 2))
        self._optimum = 0.0
        self._side: i64 = -1  # of the decision that was just taken
        self._distance = 1.0
        for column in range(count):
            owner = matrix.owners[column]
            if owner >= 0:
                self._nexts[column] = self._firsts[owner]
                self._firsts[owner] = column

    def tighten(self) -> bool:
        """Call it at a fixed point. True if there is more to propagate."""
        self._state.trail.collect(self._feed)
        changed = self._feed.changed
        while changed.size > 0:
            number = changed.pop()
            self._read(self._state.variables[number])
        if not self.stale:
            return False
        self.stale = False
        while self._fractional.size > 0:
            self._fractional.pop()
        self._solve()
        self._side = -1
        return True

    def solved(self, point: vec[float], optimum: float) -> None:
        if self._side >= 0:
            for side in (self._side, len(self._gains) - 2 + (self._side & 1)):
                self._gains[side] += max(0.0, optimum - self._optimum) / self._distance
                self._trials[side] += 1.0
        self.point, self._optimum = point, optimum
        for column in range(len(point)):
            fraction = point[column] - float(floor(point[column]))
            if TOLERANCE < fraction < 1.0 - TOLERANCE and self._matrix.owners[column] >= 0:
                self._fractional.add(column)

    def branch(self) -> Variable | None:
        """None if no column is fractional."""
        matrix = self._matrix
        best: i64 = -1
        best_score = -1.0
        for at in range(self._fractional.size):
            column = self._fractional.items[at]
            owner, value = matrix.owners[column], self.point[column]
            x = self._state.variables[owner]
            inside = float(matrix.lower[column]) < value < float(matrix.upper[column])
            if inside and x is not self._state.network.objective:
                score = self._score(column, value - float(floor(value)))
                if score > best_score:
                    best, best_score = column, score
        return self._split(best) if best >= 0 else None

    def suggestion(self, x: Variable, otherwise: i64) -> i64:
        """Its value in the optimum, if it has that."""
        number = x.id
        column = self._firsts[number]
        while column >= 0:
            value, nearest = self._matrix.values[column], self._nearest(column)
            if value == WHOLE and x.has(nearest):
                otherwise = nearest
            elif value != WHOLE and nearest == 1 and x.has(value):
                return value
            column = self._nexts[column]
        return otherwise

    def _nearest(self, column: i64) -> i64:
        return i64(floor(max(-4e18, min(4e18, self.point[column] + 0.5))))

    def _score(self, column: i64, fraction: float) -> float:
        narrow = self._matrix.upper[column] - self._matrix.lower[column] == 1
        if self.diving:
            return fraction + float(narrow) + 0.1 * self._state.random.random()
        down = max(LEAST_GAIN, fraction * self._gain(2 * column))
        return down * max(LEAST_GAIN, (1.0 - fraction) * self._gain(2 * column + 1))

    def _gain(self, side: i64) -> float:
        side = side if self._trials[side] > 0.0 else len(self._gains) - 2 + (side & 1)
        return self._gains[side] / self._trials[side] if self._trials[side] > 0.0 else 1.0

    def _split(self, column: i64) -> Variable:
        owner, value = self._matrix.owners[column], self._matrix.values[column]
        x, below = self._state.variables[owner], i64(floor(self.point[column]))
        fraction = self.point[column] - float(below)
        up = self.diving or value != WHOLE or fraction >= 0.5
        if value != WHOLE:
            self.low = self.high = value
        elif up:
            self.low, self.high = x.next(below), x.hi
        else:
            self.low, self.high = x.lo, x.previous(below + 1)
        self._side, self._distance = 2 * column + i64(up), 1.0 - fraction if up else fraction
        return x

    def _read(self, x: Variable) -> None:
        matrix, number = self._matrix, x.id
        column = self._firsts[number]
        while column >= 0:
            value, low, high = matrix.values[column], x.lo, x.hi
            if value != WHOLE:
                high = i64(x.has(value))
                low = high & i64(x.size == 1)
            if low != matrix.lower[column] or high != matrix.upper[column]:
                wider = low < matrix.lower[column] or high > matrix.upper[column]
                at = self.point[column]
                outside = at < float(low) - TOLERANCE or at > float(high) + TOLERANCE
                if x is not self._state.network.objective:
                    self.stale = self.stale or wider or outside
                    self.moved.add(column)
                else:  # the solver leaves it free
                    self.stale = self.stale or wider
                matrix.lower[column] = low
                matrix.upper[column] = high
            column = self._nexts[column]
