"""A set of small integers that is emptied in the time that it took to fill."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u8


@final
class Marks:
    """`items[:size]` are the members, in the order that they came."""

    def __init__(self, limit: i64) -> None:
        self.items: Final = vec[i64]([0] * limit)
        self.size: i64 = 0
        self._present: Final = vec[u8]([0] * limit)

    def has(self, item: i64) -> bool:
        return self._present[item] != 0

    def add(self, item: i64) -> None:
        if self._present[item] == 0:
            self._present[item] = 1
            size = self.size
            self.items[size] = item
            self.size = size + 1

    def pop(self) -> i64:
        size = self.size - 1
        item = self.items[size]
        self._present[item] = 0
        self.size = size
        return item
