"""Finite sets of integers."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import inf


@dataclass(frozen=True, slots=True)
class Domain:
    """Sorted inclusive ranges that neither overlap nor touch, so equal sets compare equal."""

    ranges: tuple[tuple[int, int], ...]

    @classmethod
    def between(cls, low: int, high: int) -> "Domain":
        return cls(((low, high),) if low <= high else ())

    @classmethod
    def of(cls, values: Iterable[int]) -> "Domain":
        return cls.union((value, value) for value in set(values))

    @classmethod
    def union(cls, ranges: Iterable[tuple[int, int]]) -> "Domain":
        merged: list[tuple[int, int]] = []
        for low, high in sorted(ranges):
            if low > high:
                continue
            if merged and low <= merged[-1][1] + 1:
                merged[-1] = (merged[-1][0], max(high, merged[-1][1]))
            else:
                merged.append((low, high))
        return cls(tuple(merged))

    @property
    def low(self) -> int:
        return self.ranges[0][0]

    @property
    def high(self) -> int:
        return self.ranges[-1][1]

    @property
    def size(self) -> int:
        return sum(high - low + 1 for low, high in self.ranges)

    def __contains__(self, value: int) -> bool:
        after = bisect_right(self.ranges, (value, inf))
        return after > 0 and value <= self.ranges[after - 1][1]

    def __iter__(self) -> Iterator[int]:
        for low, high in self.ranges:
            yield from range(low, high + 1)

    def __str__(self) -> str:
        return " ".join(str(a) if a == b else f"{a}..{b}" for a, b in self.ranges)
