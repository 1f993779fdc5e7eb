"""A table's columns, over the indices of a universe. Constraints share them."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i32, i64, u64

from solvers.engine.bits import bit, words_for

ABSENT: Final[i64] = -1  # a cell whose value is outside the universe
ANY: Final[i64] = -2


@final
class Column:
    """`cells` has each tuple's index. `bits` has a row for each index, of the tuples that hold it;
    one more row, from `stars` on, has those with a star."""

    def __init__(self, indices: object, count: i64) -> None:
        given: vec[i64] = vec[i64](indices)  # type: ignore[call-overload]
        width = words_for(len(given))
        cells = vec[i32]([0] * len(given))
        bits = vec[u64]([0] * ((count + 1) * width))
        starred = False
        for row in range(len(given)):
            cells[row] = i32(given[row])
            if given[row] != ABSENT:
                index = count if given[row] == ANY else given[row]
                bits[index * width + (row >> 6)] |= bit(row)
                starred = starred or index == count
        self.cells: Final = cells
        self.bits: Final = bits
        self.stars: Final = count * width
        self.starred: Final = starred
        self.rows: Final = vec[i64]([0] * (count + 1))  # scratch: where some rows start
        self.held: Final = vec[u64]([0] * words_for(count))  # scratch: indices; all 0 between uses
