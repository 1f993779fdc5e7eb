"""A few cells of a long element that support all values of its result between them."""

from math import gcd
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from solvers.engine.network import Network
from solvers.engine.stack import Stack
from solvers.engine.trail import ReversibleInts
from solvers.engine.variable import Variable
from solvers.propagators.axes import Axis, Image

SPARSE: Final[i64] = 16  # with fewer live cells than one in this many, a full pass costs less


@final
class Cover:
    """A change to any other cell takes no support from the result. New members are sought in a
    scattered order, so that a search that goes along the list seldom meets one."""

    def __init__(
        self, network: Network, cells: list[Variable], row: Axis, column: Axis, image: Image
    ) -> None:
        stride = len(cells) * 618 // 1000  # the golden section spreads the visits evenly
        while gcd(stride, len(cells)) != 1:
            stride += 1
        self._cells: Final = network.pack(cells)
        self._row: Final = row
        self._column: Final = column
        self._image: Final = image
        self._meter: Final = network.meter
        self._stride: Final[i64] = stride
        self._cursor: i64 = 0
        self._members: Final = Stack()
        self._renewals: i64 = 1
        self._joined: Final = vec[i64]([0] * len(cells))  # the last renewal that kept the cell
        self._valid: Final = ReversibleInts(network.trail, 1)  # the last one on this branch

    def needs(self, cell: i64) -> bool:
        return self._joined[cell] == self._renewals or self._valid.values[0] != self._renewals

    def forget(self) -> None:
        self._valid.put(0, 0)

    def renew(self) -> bool:
        """False if it takes a full pass to tell which values have a support."""
        count, members = len(self._cells), self._members
        if SPARSE * self._row.x.size * self._column.x.size < count:
            return False
        self._renewals += 1
        self._valid.put(0, self._renewals)
        self._image.clear()
        former, members.size = members.size, 0
        for at in range(former):
            self._recruit(members.items[at])
        left = count
        while left > 0 and self._image.missing > 0:
            left -= 1
            self._cursor = (self._cursor + self._stride) % count
            self._recruit(self._cursor)
        return self._image.missing == 0

    def _recruit(self, cell: i64) -> None:
        length, missing = self._column.places.count, self._image.missing
        self._meter.spend(1)
        if self._row.has(cell // length) and self._column.has(cell % length):
            self._image.add(self._cells[cell])
            if self._image.missing < missing:
                self._joined[cell] = self._renewals
                self._members.push(cell)
