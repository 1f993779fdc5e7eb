"""A growable stack of native integers."""

from typing import final

from librt.vecs import extend, vec
from mypy_extensions import i64


@final
class Stack:
    """`items[:size]` are the entries. Set `size` to drop some."""

    def __init__(self) -> None:
        self.items = vec[i64]([0] * 4)
        self.size: i64 = 0

    def push(self, item: i64) -> None:
        size = self.size
        if size == len(self.items):
            self._grow()
        self.size = size + 1
        self.items[size] = item

    def push_pair(self, item: i64, other: i64) -> None:
        size = self.size
        if size + 1 >= len(self.items):
            self._grow()
        self.size = size + 2
        items = self.items
        items[size] = item
        items[size + 1] = other

    def pop(self) -> i64:
        size = self.size - 1
        self.size = size
        return self.items[size]

    def _grow(self) -> None:
        self.items = extend(self.items, self.items[:])
