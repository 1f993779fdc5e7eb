"""Neighbourhoods that free some variables and fix the others."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from solvers.neighbourhoods.base import Neighbourhood

MOST_PROBES = 8


class Scattered(Neighbourhood):
    def free(self, size: int) -> list[int]:
        return self.random.sample(self.around.pool, size)


class Graph(Scattered):
    def free(self, size: int) -> list[int]:
        return self.around.grow(super().free(size), size)


class Repair(Graph):
    """Also leaves free whatever the bound on the objective will not let it fix."""

    MOST_FAILS = 30

    def enter(self, size: int) -> None:
        free = set(self.free(size))
        others = [number for number in self.around.pool if number not in free]
        if self.random.random() < 0.5:
            self.random.shuffle(others)
        elif self.random.random() < 0.5:
            others.reverse()
        waiting, fails = [others], 0
        while waiting and fails < self.MOST_FAILS:
            part = waiting.pop()
            if not self.around.try_to_fix(part):
                fails += 1
                waiting += [part[len(part) // 2 :], part[: len(part) // 2]] * (len(part) > 1)


class Propagation(Scattered):
    """After Perron, Shaw and Furnon (2004)."""

    def free(self, size: int) -> list[int]:
        region = super().free(1)
        for _ in range(MOST_PROBES):
            touched = self.around.touched(self.random.choice(region))
            taken = self.random.sample(touched, min(len(touched), 1 + size // 2))
            region = list(dict.fromkeys(region + taken))
            if len(region) >= size:
                return region[:size]
        return region + self.around.grow(region + super().free(size), size - len(region))


class Costly(Scattered):
    """A term's cost is how far it is from its best."""

    LOOKED_AT = 200

    def applies(self) -> bool:
        return len(self.around.terms) > 1

    def free(self, size: int) -> list[int]:
        terms = self.random.sample(self._terms, min(len(self._terms), self.LOOKED_AT))
        terms.sort(key=lambda number: -self._cost(number) * self.random.random())
        seeds = terms[: self.random.randint(1, 4)]
        share = -(-size // len(seeds))
        return [n for seed in seeds for n in self.around.grow([seed, *terms], share)]

    @cached_property
    def _terms(self) -> list[int]:
        return list(self.around.terms)

    def _cost(self, number: int) -> int:
        x, weight = self.around.variables[number], self.around.terms[number]
        return weight * (self.around.solution[number] - (x.lo if weight > 0 else x.hi))


class Slice(Neighbourhood):
    """Some indices of one axis, in every array that has an axis of that length: a stretch of them,
    or any. Half of the time a second axis is cut too, which leaves a block."""

    def applies(self) -> bool:
        return bool(self._arrays())

    def free(self, size: int) -> list[int]:
        arrays, share = self._arrays(), size / len(self.around.pool)
        shape = self.random.choice(arrays).shape
        long = [axis for axis, length in enumerate(shape) if length > 1]
        axes = self.random.sample(long, min(len(long), self.random.randint(1, 2)))
        cuts = {axis: self._indices(shape[axis], share ** (1 / len(axes))) for axis in axes}
        found: list[int] = []
        for array in arrays:
            for axis, indices in cuts.items():
                like = [at for at, length in enumerate(array.shape) if length == shape[axis]]
                if like:
                    array = array.take(indices, axis if axis in like else like[0])
            cells = array[array >= 0].tolist()
            found += (
                self.random.sample(cells, size) if len(cells) > 2 * size + 8 * len(axes) else cells
            )
        return found

    def _arrays(self) -> list[NDArray[np.int32]]:
        arrays = (array for array in self.around.arrays.values() if array.size > 1)
        return [
            a for a in arrays if any(map(self.around.in_pool, a.flat[:: 1 + a.size // 8].tolist()))
        ]

    def _indices(self, length: int, share: float) -> list[int]:
        count = min(length, max(1, int(length * share + self.random.random())))
        if self.random.random() < 0.5:
            return self.random.sample(range(length), count)
        start = self.random.randrange(length)
        return [(start + step) % length for step in range(count)]


class Values(Scattered):
    """The variables that share a few values, such as the items of two bins."""

    def free(self, size: int) -> list[int]:
        solution, pool = self.around.solution, self.around.pool
        values = np.asarray(solution)[np.asarray(pool)]
        if self.random.random() < 0.5:
            distances = abs(values - solution[self.random.choice(pool)])
        else:
            distinct, places = np.unique(values, return_inverse=True)
            distances = np.array(self.random.sample(range(len(distinct)), len(distinct)))[places]
        ties = np.random.default_rng(self.random.getrandbits(32)).random(len(pool))
        return [pool[at] for at in np.lexsort((ties, distances))[:size]]


class Relaxed(Scattered):
    """RINS (Danna, Rothberg and Le Pape 2005), and then what lies near."""

    def applies(self) -> bool:
        return bool(self.around.relaxed)

    def free(self, size: int) -> list[int]:
        solution, relaxed = list(map(int, self.around.solution)), self.around.relaxed
        apart = [
            n for n in self.around.pool if abs(relaxed.get(n, solution[n]) - solution[n]) > 0.01
        ]
        apart = self.random.sample(apart, min(size, len(apart)))
        return apart + self.around.grow(apart + super().free(size), size - len(apart))
