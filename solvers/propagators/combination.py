"""Sums of the rows of a linear relaxation. Any multipliers give a valid one, so nothing here trusts
the floating-point solver that suggests them."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from solvers.engine.history import ENDLESS
from solvers.engine.marks import Marks
from solvers.engine.network import Network
from solvers.engine.propagator import LINEAR, Propagator
from solvers.engine.reason import Reason
from solvers.engine.stack import Stack
from solvers.engine.trail import ReversibleInts
from solvers.engine.variable import Variable
from solvers.propagators.citing import keeps_witnesses, offer, shed

WHOLE: Final[i64] = ENDLESS  # in place of a value: the column is the variable itself
LARGEST: Final = 2.0**59  # of any partial sum, before the multipliers are rounded


@final
class Matrix:
    """Row i has the entries from `starts[i]` up to `starts[i + 1]`. It lies from `lows[i]` to
    `highs[i]`, where ±ENDLESS is no limit. `reaches[i]` bounds its terms and limits in sum.

    Column j is the variable with the id `owners[j]`, or the truth of its having `values[j]`. With
    the owner -1 it is any number from 0 to 1. `lower` and `upper` hold the columns' bounds.
    """

    def __init__(self, rows: list[vec[i64]], columns: list[vec[i64]], reaches: vec[float]) -> None:
        self.starts: Final = rows[0]
        self.indices: Final = rows[1]
        self.entries: Final = rows[2]
        self.lows: Final = rows[3]
        self.highs: Final = rows[4]
        self.owners: Final = columns[0]
        self.values: Final = columns[1]
        self.lower: Final = columns[2]
        self.upper: Final = columns[3]
        self.reaches: Final = reaches


@final
class Combination(Propagator):
    """The sum last combined is at most `limit`. It is enforced once, on bounds as the matrix holds
    them. A check is one entry of a row, or one term.

    It cites the bounds that the other terms had then, less those that the sum can spare. They are
    kept in `notes`: the slack, where they end, and each term's column, coefficient and bound. A
    hint is the place of one more term, the one that was narrowed, and of where its notes start.
    """

    def __init__(self, network: Network) -> None:
        super().__init__(network, [], LINEAR)
        self.matrix = Matrix([vec[i64]()] * 5, [vec[i64]()] * 4, vec[float]())
        self.limit: i64 = 0
        self.coefficients = vec[i64]()
        self.terms = Marks(0)
        self.notes: Final = Stack()
        self.kept: Final = ReversibleInts(network.trail, 1)  # how much of the notes is in use

    def load(self, matrix: Matrix) -> None:
        self.matrix = matrix
        self.coefficients = vec[i64]([0] * len(matrix.owners))
        self.terms = Marks(len(matrix.owners))

    def combine(self, multipliers: vec[float]) -> None:
        """A positive multiplier takes its row's lower limit. It then waits in the queue."""
        matrix, coefficients = self.matrix, self.coefficients
        while self.terms.size > 0:
            column = self.terms.pop()
            coefficients[column] = 0
        self.limit = 0
        total = 0.0
        for row in range(len(multipliers)):
            total += abs(multipliers[row]) * matrix.reaches[row]
        if not 1e-200 < total < 1e200:
            return
        for row in range(len(multipliers)):
            scaled = multipliers[row] / total * LARGEST
            times = i64(int(scaled + (0.5 if scaled > 0.0 else -0.5))) if scaled != 0.0 else i64(0)
            side = matrix.lows[row] if times > 0 else matrix.highs[row]
            if times != 0 and -ENDLESS < side < ENDLESS:
                self.limit -= times * side
                self.meter.checks += matrix.starts[row + 1] - matrix.starts[row]
                for at in range(matrix.starts[row], matrix.starts[row + 1]):
                    column = matrix.indices[at]
                    coefficients[column] -= times * matrix.entries[at]
                    self.terms.add(column)
        self.queue.schedule(self)

    def propagate(self) -> bool:
        matrix, terms, slack = self.matrix, self.terms, self.limit
        self.meter.spend(terms.size)
        widest: i64 = 0
        for at in range(terms.size):
            column = terms.items[at]
            a = self.coefficients[column]
            slack -= a * self._bound(column)
            widest = max(widest, max(a, -a) * (matrix.upper[column] - matrix.lower[column]))
        if widest <= slack:
            return True
        start = self.queue.hint = self._note_terms(slack)
        consistent = slack >= 0
        for at in range(terms.size if consistent else i64(0)):
            if not self._narrow(terms.items[at], slack, start):
                consistent = False
                break
        if keeps_witnesses(self):
            self.kept.put(0, self.notes.size)
        return consistent

    def explain(self, why: Reason, x: Variable, low: i64, high: i64) -> None:
        notes, own = self.notes.items, why.hint
        column, a, bound, start = notes[own], notes[own + 1], notes[own + 2], notes[own + 3]
        if self.matrix.values[column] != WHOLE:
            self._cite(why, start, column, max(a, -a))
            why.covers_all = True
        else:
            self._cite(why, start, column, a * ((low if a > 0 else high) - bound))

    def explain_failure(self, why: Reason) -> None:
        self._cite(why, why.hint, -1, 0)

    def _bound(self, column: i64) -> i64:
        """Where its term is least."""
        positive = self.coefficients[column] > 0
        return self.matrix.lower[column] if positive else self.matrix.upper[column]

    def _note_terms(self, slack: i64) -> i64:
        notes = self.notes
        start = notes.size = self.kept.values[0]
        notes.push_pair(slack, 0)
        for at in range(self.terms.size if keeps_witnesses(self) else i64(0)):
            column = self.terms.items[at]
            owner = self.matrix.owners[column]
            if owner >= 0 and self.queue.variables[owner].latest >= 0:
                notes.push_pair(column, self.coefficients[column])
                notes.push(self._bound(column))
        notes.items[start + 1] = notes.size
        return start

    def _narrow(self, column: i64, slack: i64, start: i64) -> bool:
        matrix, a = self.matrix, self.coefficients[column]
        weight, owner = max(a, -a), matrix.owners[column]
        if owner < 0 or weight * (matrix.upper[column] - matrix.lower[column]) <= slack:
            return True
        x, value, bound = self.queue.variables[owner], matrix.values[column], self._bound(column)
        self.queue.hint = self.notes.size
        self.notes.push_pair(column, a)
        self.notes.push_pair(bound, start)
        if value != WHOLE:
            return x.remove(value) if a > 0 else x.assign(value)
        return x.set_max(bound + slack // weight) if a > 0 else x.set_min(bound - slack // weight)

    def _cite(self, why: Reason, start: i64, own: i64, rise: i64) -> None:
        """Why the term of the column `own` could not rise so much."""
        notes, matrix = self.notes.items, self.matrix
        spare = rise - notes[start] - 1
        if spare < 0:
            raise RuntimeError("a relaxation cannot explain what it did")
        why.numbers.size = 0
        self.meter.spend((notes[start + 1] - start) >> 2)
        for at in range(start + 2, notes[start + 1], 3):
            column, a, bound = notes[at], notes[at + 1], notes[at + 2]
            owner = matrix.owners[column]
            x = self.queue.variables[owner]
            if matrix.values[column] != WHOLE:
                root = i64(a < 0)
            else:
                root = why.root_lo(x) if a > 0 else why.root_hi(x)
            if column != own and a * (bound - root) > 0:
                offer(why, at, a * (bound - root), why.age(x))
        shed(why, spare, self.meter)
        for place in range(why.numbers.size):
            at = why.numbers.items[place]
            column, positive, bound = notes[at], notes[at + 1] > 0, notes[at + 2]
            owner, value = matrix.owners[column], matrix.values[column]
            x = self.queue.variables[owner]
            if value == WHOLE and positive:
                why.at_least(x, bound)
            elif value == WHOLE:
                why.at_most(x, bound)
            elif positive:
                why.equals(x)
            else:
                why.differs(x, value)
