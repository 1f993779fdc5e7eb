"""The rows and columns of a linear relaxation in the making."""

from collections.abc import Callable, Iterable

from librt.vecs import vec
from mypy_extensions import i64

from solvers.engine.history import ENDLESS
from solvers.engine.variable import Variable
from solvers.propagators.combination import WHOLE, Matrix

Form = list[tuple[int, int]]  # columns with their coefficients
ONE = -1  # in place of a column, for a constant
MOST_VALUES = 128  # of a variable that gets a column for each
LARGEST = 1 << 52  # of a row's terms together; floating point holds no more


class UnsuitedError(Exception):
    """The constraint has no rows, or none of a fair size."""


def times(form: Form, factor: int) -> Form:
    return [(column, factor * a) for column, a in form]


class Rows:
    """Each holds in every solution that the root leaves. `reached` lists the variables that have a
    column. Unless `by_value`, no column stands for one value of a variable, or for a tuple."""

    def __init__(self, by_value: bool) -> None:
        self.by_value = by_value
        self.reached: list[Variable] = []
        self.starts, self.reaches = [0], list[float]()
        self.indices, self.entries, self.lows, self.highs = (list[int]() for _ in range(4))
        self.owners, self.values, self.lower, self.upper = (list[int]() for _ in range(4))
        self.columns: dict[Variable, int] = {}
        self._indicators: dict[Variable, dict[int, Form]] = {}

    def matrix(self) -> Matrix:
        rows = self.starts, self.indices, self.entries, self.lows, self.highs
        columns = self.owners, self.values, self.lower, self.upper
        packed = [[vec[i64](part) for part in parts] for parts in (rows, columns)]
        return Matrix(packed[0], packed[1], vec[float](self.reaches))

    def add(
        self, form: Iterable[tuple[int, int]], low: int, high: int, needed: bool = False
    ) -> bool:
        """False if it is left out: its numbers are too large, or it always holds."""
        merged: dict[int, int] = {}
        for column, a in form:
            merged[column] = merged.get(column, 0) + a
        constant = merged.pop(ONE, 0)
        least = most = constant
        reach, lower, upper = abs(constant), self.lower, self.upper
        for column, a in merged.items():
            one, other = a * lower[column], a * upper[column]
            if a < 0:
                one, other = other, one
            least += one
            most += other
            reach += other if other > -one else -one
        if (low <= least and most <= high and not needed) or reach > LARGEST:
            return False
        self.indices += [column for column, a in merged.items() if a]
        self.entries += filter(None, merged.values())
        self.starts.append(len(self.indices))
        self.lows.append(low - constant if low > least or low == high or needed else -ENDLESS)
        self.highs.append(high - constant if high < most or low == high else ENDLESS)
        self.reaches.append(
            1.0 + reach + sum(abs(s) for s in (self.lows[-1], self.highs[-1]) if abs(s) != ENDLESS)
        )
        return True

    def at_least(self, form: Form, low: int = 0) -> None:
        self.add(form, low, ENDLESS)

    def whole(self, x: Variable, weight: int = 1) -> Form:
        if x.size == 1:
            return [(ONE, weight * x.lo)]
        if x not in self.columns:
            self.columns[x] = self._column(x.id, WHOLE, x.lo, x.hi)
            self.reached.append(x)
        return [(self.columns[x], weight)]

    def weights(self, count: int) -> list[Form]:
        """So many new columns, which add up to 1."""
        if not self.by_value:
            raise UnsuitedError
        forms = [[(self._column(-1, WHOLE, 0, 1), 1)] for _ in range(count)]
        self.add([form[0] for form in forms], 1, 1)
        return forms

    def indicators(self, x: Variable) -> dict[int, Form]:
        """For each of its values, what is 1 if x has that one and else 0."""
        if x.hi - x.lo <= 1:
            above = [*self.whole(x), (ONE, -x.lo)]
            return {x.hi: above, x.lo: [*times(above, -1), (ONE, 1)]}
        if not self.by_value or x.size > MOST_VALUES:
            raise UnsuitedError
        if x not in self._indicators:
            columns = {value: self._column(x.id, value, 0, 1) for value in x.values()}
            self.add([(column, 1) for column in columns.values()], 1, 1)
            steps = [(column, value - x.lo) for value, column in columns.items()]
            self.add([*steps, *self.whole(x, -1)], -x.lo, -x.lo)
            self._indicators[x] = {value: [(column, 1)] for value, column in columns.items()}
        return self._indicators[x]

    def function(self, x: Variable, of: Callable[[int], int]) -> Form:
        forms = self.indicators(x).items()
        return [term for value, form in forms if (a := of(value)) for term in times(form, a)]

    def between(self, x: Variable, low: Form, high: Form) -> None:
        if low == high:
            self.add([*self.whole(x, -1), *low], 0, 0)
        else:
            self.at_least([*self.whole(x), *times(low, -1)])
            self.at_least([*self.whole(x, -1), *high])

    def _column(self, owner: int, value: int, low: int, high: int) -> int:
        self.owners.append(owner)
        self.values.append(value)
        self.lower.append(low)
        self.upper.append(high)
        return len(self.owners) - 1
