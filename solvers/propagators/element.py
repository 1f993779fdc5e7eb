"""The variable at a variable position."""

from typing import Final, final

from mypy_extensions import i64, u64

from solvers.engine.bits import FULL, bit, lowest, popcount
from solvers.engine.history import ENDLESS
from solvers.engine.network import Network
from solvers.engine.propagator import DOMAIN, LINEAR, WAITING, Propagator
from solvers.engine.reason import Reason
from solvers.engine.variable import Variable
from solvers.propagators.axes import Axis, Image
from solvers.propagators.citing import view_at_root
from solvers.propagators.cover import Cover
from solvers.propagators.views import cite_view, view

# The tag of a cell is its row and its column, 28 bits each.
COLUMN: Final[i64] = 1 << 56
OTHER: Final[i64] = 1 << 57

# Hints: what was pruned.
ROWS: Final[i64] = 0
COLUMNS: Final[i64] = 1
IMAGE: Final[i64] = 2
CELL: Final[i64] = 3  # once the position is known
RESULT: Final[i64] = 4  # likewise


@final
class VariableElement(Propagator):
    """`cells[row][column]` is the result. The cells come row by row; a list is one row.

    Domain consistency, but only bounds on huge cells and results. A check is one cell looked at.
    If it is `long`, a changed cell costs a full pass only when a line or a value loses all support.

    It cites for each cell in question its lost position, or what kept it from the result's values.
    Once the position is known, it cites that and what the cell or the result had lost.
    """

    def __init__(
        self,
        network: Network,
        cells: list[Variable],
        row: Axis,
        column: Axis,
        result: Variable,
        long: bool = False,
    ) -> None:
        exact = not result.huge and not any([x.huge for x in cells])  # noqa: C419
        super().__init__(network, [*cells, row.x, column.x, result], LINEAR, exact)
        self.row: Final = row
        self.column: Final = column
        self.result: Final = result
        self.length: Final = column.places.count
        image = Image(result)
        self.image: Final = image
        self.cover: Final = Cover(network, cells, row, column, image) if long else None
        self.covering = False  # it waits only to renew the cover
        for at in range(len(cells)):
            if cells[at].size > 1:
                cells[at].watch(self, DOMAIN, ((at // self.length) << 28) | (at % self.length))
        for x, tag in ((row.x, OTHER), (column.x, COLUMN), (result, OTHER)):
            if x.size > 1:
                x.watch(self, DOMAIN, tag)

    def react(self, tag: i64) -> bool:
        # In one row and with a known result, a cell matters only to its own position.
        simple = self.result.size == 1 and self.row.x.size == 1 and self.column.x.size > 1
        if tag < COLUMN:
            row, column = tag >> 28, tag & 0xFFFFFFF
            if not (self.column.has(column) and self.row.has(row)):
                return True
            at = row * self.length + column
            if self.result.size == 1 and self.scope[at].has(self.result.lo):
                return True
            if simple:
                return self._drop(column)
            cover = self.cover
            if cover is not None and (self.row.x.size > 1 or self.column.x.size > 1):
                meets = self.image.add(self.scope[at])
                if not meets and self.row.x.size == 1:
                    return self._drop(column)
                if meets or self._lines_hold(row, column):
                    return not cover.needs(at) or self._await_cover()
        elif tag == COLUMN and simple:
            return True
        elif tag == COLUMN and self.cover is not None and self.row.x.size == 1 < self.column.x.size:
            return self._await_cover()
        self.covering = False
        self.seen = WAITING
        self.queue.schedule(self)
        return True

    def _drop(self, column: i64) -> bool:
        self.meter.spend(1)
        self.queue.hint = COLUMNS
        return self.column.x.remove(column - self.column.offset)

    def _lines_hold(self, row: i64, column: i64) -> bool:
        return self._holds(self.column, row * self.length, 1) and self._holds(
            self.row, column, self.length
        )

    def _holds(self, axis: Axis, start: i64, step: i64) -> bool:
        """Whether a cell of this row or column, along which the axis runs, can be the result."""
        value = axis.x.hi
        while value >= axis.x.lo:
            self.meter.spend(1)
            if self.image.add(self.scope[start + step * (value + axis.offset)]):
                return True
            value = axis.x.previous(value)
        return False

    def _await_cover(self) -> bool:
        """Always True. A fixed result has its support in any live line."""
        if not self.queued and self.result.size > 1:
            self.covering = True
            self.queue.schedule(self)
        return True

    def abandon(self) -> None:
        self.covering = False

    def propagate(self) -> bool:
        cover = self.cover
        if cover is not None:
            covering, self.covering = self.covering, False
            if covering and cover.renew():
                return True
            cover.forget()
        if self.row.x.size > 1 or self.column.x.size > 1:
            if not self._filter():
                return False
            if self.row.x.size > 1 or self.column.x.size > 1:
                return True
        at = (self.row.x.lo + self.row.offset) * self.length + self.column.x.lo + self.column.offset
        cell = self.scope[at]
        self.meter.spend(1)
        self.queue.hint = CELL
        if not _include(cell, self.result):
            return False
        self.queue.hint = RESULT
        if not _include(self.result, cell):
            return False
        if cell.size == 1 and self.result.size == 1:
            return self.entail()
        return True

    def explains(self) -> bool:
        return True

    def explain(self, why: Reason, x: Variable, low: i64, high: i64) -> None:
        if why.hint == ROWS:
            self._cite_line(why, self.column, (low + self.row.offset) * self.length, 1)
        elif why.hint == COLUMNS:
            self._cite_line(why, self.row, low + self.column.offset, self.length)
        elif why.hint == IMAGE:
            self._cite_cells(why, low, high, 0, 0)
        else:
            why.outside(self._cite_position(why), low, high)

    def explain_bits(self, why: Reason, x: Variable, k: i64, gone: u64) -> None:
        if why.hint < IMAGE:
            super().explain_bits(why, x, k, gone)
        elif why.hint > IMAGE:
            cite_view(why, self._cite_position(why), 0, x.universe, k, gone)
        elif gone != 0:
            self._cite_cells(why, 0, 0, k, gone)

    def _cite_position(self, why: Reason) -> Variable:
        """Returns the one of the cell and the result that pruned the other."""
        row, column = self.row, self.column
        why.equals(row.x)
        why.equals(column.x)
        at = (why.lo(row.x) + row.offset) * self.length + why.lo(column.x) + column.offset
        return self.result if why.hint == CELL else self.scope[at]

    def _cite_line(self, why: Reason, axis: Axis, start: i64, step: i64) -> None:
        """No cell of this row or column, along which the axis runs, could be the result."""
        for k in range(len(axis.supported)):
            word = axis.mask_then(why, k)
            axis.cite(why, k, FULL ^ word)
            self.meter.spend(popcount(word))
            while word != 0:
                self._cite_apart(why, self.scope[start + step * ((k << 6) + lowest(word))])
                word &= word - 1

    def _cite_apart(self, why: Reason, cell: Variable) -> None:
        """Of a value that both had lost, it cites the result, which all cells share."""
        result = self.result
        if result.small:
            self._cite_apart_in(why, cell, 0)
        elif why.fixed(cell) and (cell.latest < 0 or not why.fixed(result)):
            why.equals(cell)
            why.differs(result, why.lo(cell))
        elif why.hi(cell) < why.lo(result):
            why.precedes(cell, 1, result)
        elif why.hi(result) < why.lo(cell):
            why.precedes(result, 1, cell)
        elif why.fixed(result):
            why.equals(result)
            why.differs(cell, why.lo(result))
        elif result.huge:
            why.domain(cell)
            why.domain(result)
        else:
            why.bounds(result)
            for k in range(why.first(result) >> 6, (why.last(result) >> 6) + 1):
                self.meter.spend(1)
                self._cite_apart_in(why, cell, k)

    def _cite_apart_in(self, why: Reason, cell: Variable, k: i64) -> None:
        universe = self.result.universe
        possible, word = view_at_root(why, cell, universe, k), why.mask(self.result, k)
        why.lost(self.result, k, possible & ~word)
        cite_view(why, cell, 0, universe, k, possible & word)

    def _cite_cells(self, why: Reason, low: i64, high: i64, k: i64, gone: u64) -> None:
        """No cell gave the result these bits, or else a value in this range with an open end."""
        row, column = self.row, self.column
        for place in range(row.places.count):
            self.meter.spend(self.length >> 1)
            open_row = why.has(row.x, place - row.offset)
            for j in range(len(column.supported)):
                word = column.mask_then(why, j) if open_row else u64(0)
                cited: u64 = 0
                for at in range(j << 6, min((j + 1) << 6, self.length)):
                    cell = self.scope[place * self.length + at]
                    if word & bit(at) != 0:
                        self._cite_cell(why, cell, low, high, k, gone)
                    elif gone != 0:
                        if view_at_root(why, cell, self.result.universe, k) & gone != 0:
                            cited |= bit(at)
                    elif why.root_lo(cell) <= high and low <= why.root_hi(cell):
                        cited |= bit(at)
                if open_row:
                    column.cite(why, j, cited)
                elif cited != 0:
                    row.cite(why, place >> 6, bit(place))

    def _cite_cell(
        self, why: Reason, cell: Variable, low: i64, high: i64, k: i64, gone: u64
    ) -> None:
        if gone != 0:
            cite_view(why, cell, 0, self.result.universe, k, gone)
        elif why.lo(cell) > high if low == -ENDLESS else why.hi(cell) < low:
            why.outside(cell, low, high)
        else:
            self._cite_apart(why, cell)

    def _filter(self) -> bool:
        self.image.clear()
        self.column.clear()
        for k in range(self.row.first_word(), self.row.end_word()):
            word = self.row.mask(k)
            kept = word
            while word != 0:
                place = (k << 6) + lowest(word)
                word &= word - 1
                if not self._scan(place * self.length):
                    kept ^= bit(place)
            self.row.supported[k] = kept
        self.queue.hint = ROWS
        if not self.row.keep_supported():
            return False
        self.queue.hint = COLUMNS
        if not self.column.keep_supported():
            return False
        self.queue.hint = IMAGE
        return self.image.keep_supported()

    def _scan(self, start: i64) -> bool:
        """Whether a cell of the row that starts here can be the result."""
        found = False
        checks: i64 = 0
        for k in range(self.column.first_word(), self.column.end_word()):
            word = self.column.mask(k)
            while True:
                if found and self.image.missing == 0:
                    word &= ~self.column.supported[k]
                if word == 0:
                    break
                place = (k << 6) + lowest(word)
                word &= word - 1
                checks += 1
                at = start + place
                if self.image.add(self.scope[at]):
                    self.column.supported[k] |= bit(place)
                    found = True
        self.meter.note(checks * len(self.image.words))
        self.meter.spend(checks)
        return found


def _include(x: Variable, y: Variable) -> bool:
    """Keeps the values of x that y has; if x is huge, those within the bounds of y."""
    if not (x.set_min(y.lo) and x.set_max(y.hi)):
        return False
    if not x.huge:
        for k in range(x.first >> 6, (x.last >> 6) + 1):
            if not x.keep(k, view(y, 0, x.universe, k)):
                return False
    return True
