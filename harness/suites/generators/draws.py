"""Random draws that come out the same on every machine and with every NumPy.

NumPy promises that only of its raw bit streams, so everything here is derived from those.
"""

from hashlib import sha256

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]


class Draws:
    def __init__(self, key: str) -> None:
        self._bits = np.random.PCG64(int.from_bytes(sha256(key.encode()).digest()))

    def uniform(self, *shape: int) -> NDArray[np.float64]:
        """In [0, 1)."""
        return (self._bits.random_raw(shape) >> np.uint64(11)) * 2.0**-53

    def below(self, bound: int, *shape: int) -> Integers:
        return (self._bits.random_raw(shape) % np.uint64(max(bound, 1))).astype(np.int64)

    def subset(self, total: int, size: int) -> Integers:
        """`size` distinct numbers below `total`, in order."""
        if 4 * size >= total:
            return np.flatnonzero(least(self.uniform(1, total), size))
        chosen = np.empty(0, np.int64)
        while len(chosen) < size:
            chosen = np.union1d(chosen, self.below(total, size - len(chosen)))
        return chosen

    def each(self, total: int, probability: float) -> Integers:
        """Each number below `total` with this probability, in order."""
        step = 1 << 22
        found = [
            start + np.flatnonzero(self.uniform(min(step, total - start)) < probability)
            for start in range(0, total, step)
        ]
        return np.concatenate(found)

    def scopes(self, n: int, arity: int, count: int) -> Integers:
        """Independent rows of distinct numbers below `n`, each row in order."""
        rows = np.empty((count, 0), np.int64)
        for taken in range(arity):
            new = self.below(n - taken, count)
            for column in rows.T:
                new += new >= column
            rows = np.sort(np.column_stack([rows, new]), axis=1)
        return rows


def least(keys: NDArray[np.float64], count: int) -> NDArray[np.bool_]:
    """Marks the `count` least keys of each row."""
    marked = np.zeros(keys.shape, np.bool_)
    np.put_along_axis(marked, np.argsort(keys, axis=1, kind="stable")[:, :count], True, axis=1)
    return marked
