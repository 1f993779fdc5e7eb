"""The moves of the symmetric travelling salesman problem."""

from collections.abc import Sequence
from math import ceil, sqrt
from typing import Final, final

from librt.random import Random
from librt.vecs import vec
from mypy_extensions import i64

from solvers.engine.marks import Marks

CLIMBERS: Final = ("2-opt", "or-opt", "2-opt and or-opt")
MUTATIONS: Final = ("double bridge", "reverse")
RUINS: Final = ("rebuild a path",)
BRIDGE: Final[i64] = 50  # cities in each of the two paths that trade places
PATH: Final[i64] = 20  # cities that a ruin takes out


@final
class Cities:
    """Distances by the TSPLIB rule EUC_2D, CEIL_2D or ATT, or else from the flat `matrix`.
    `near` has as many neighbours for each city, the nearest first."""

    def __init__(
        self,
        rule: str,
        points: Sequence[Sequence[float]],
        matrix: Sequence[int],
        near: Sequence[Sequence[int]],
    ) -> None:
        self.count: Final[i64] = len(near)
        self.width: Final[i64] = len(near[0])
        self.near: Final = vec[i64]([city for row in near for city in row])
        self._xs: Final = vec[float]([point[0] for point in points])
        self._ys: Final = vec[float]([point[1] for point in points])
        self._matrix: Final = vec[i64](matrix)
        self._rounds_up: Final = rule != "EUC_2D"
        self._divisor: Final = 10.0 if rule == "ATT" else 1.0

    def distance(self, a: i64, b: i64) -> i64:
        if len(self._matrix) > 0:
            at = a * self.count + b
            return self._matrix[at]
        dx, dy = self._xs[a] - self._xs[b], self._ys[a] - self._ys[b]
        if self._rounds_up:
            return i64(ceil(sqrt((dx * dx + dy * dy) / self._divisor)))
        return i64(int(sqrt(dx * dx + dy * dy) + 0.5))


@final
class Tour:
    """A `Solution`, of three cities or more. It starts as a nearest-neighbour tour.

    A climber looks only at the cities that have had an edge changed since it last did so (the
    others have their don't-look bit set), and only at new edges to their neighbours.
    """

    def __init__(self, cities: Cities, seed: i64) -> None:
        n = cities.count
        self.cities: Final = cities
        self.random: Final = Random(seed)
        self.cost: i64 = 0
        self._order: Final = vec[i64](list(range(int(n))))
        self._places: Final = self._order[:]
        self._accepted: Final = self._order[:]
        self._accepted_cost: i64 = 0
        self._changed: Final = Marks(n)  # places
        self._for_two_opt: Final = Marks(n)
        self._for_or_opt: Final = Marks(n)
        self._path: Final = vec[i64]([0] * (PATH + 2))
        self._start()
        self.accept()

    def apply(self, move: i64) -> None:
        if move < 3:
            self._climb(move != 1, move != 0)
        elif move == 3:
            self._double_bridge()
        elif move == 4:
            a = self.random.randrange(self.cities.count)
            at = a * self.cities.width + self.random.randrange(self.cities.width)
            c = self.cities.near[at]
            self._exchange(a, self._step(a, 1), c, self._step(c, 1))
        else:
            self._rebuild()

    def accept(self) -> None:
        self._accepted_cost = self.cost
        while self._changed.size > 0:
            place = self._changed.pop()
            self._accepted[place] = self._order[place]

    def reject(self) -> None:
        self.cost = self._accepted_cost
        while self._changed.size > 0:
            place = self._changed.pop()
            city = self._order[place] = self._accepted[place]
            self._places[city] = place

    def values(self) -> list[int]:
        return memoryview(self._order).tolist()

    def _start(self) -> None:
        cities, n = self.cities, self.cities.count
        chosen = self.random.randrange(n)
        for place in range(n):
            self._put(self._order[place], self._places[chosen])
            self._put(chosen, place)
            self._wake(chosen)
            city, chosen = chosen, -1
            for at in range(city * cities.width, (city + 1) * cities.width):
                other = cities.near[at]
                if chosen < 0 and self._places[other] > place:
                    chosen = other
            if chosen < 0:
                chosen = self._order[n - 1]
                for at in range(place + 1, min(n, place + 2000)):  # all of them would be quadratic
                    if cities.distance(city, self._order[at]) < cities.distance(city, chosen):
                        chosen = self._order[at]
        for city in range(n):
            self.cost += cities.distance(city, self._step(city, 1))

    def _climb(self, two_opt: bool, or_opt: bool) -> None:
        while True:
            if two_opt and self._for_two_opt.size > 0:
                a = self._for_two_opt.pop()
                self._two_opt(a, 1)
                self._two_opt(a, -1)
            elif or_opt and self._for_or_opt.size > 0:
                a = self._for_or_opt.pop()
                self._or_opt(a, 1)
                self._or_opt(a, -1)
            else:
                return

    def _two_opt(self, a: i64, way: i64) -> None:
        cities, b = self.cities, self._step(a, way)
        old = cities.distance(a, b)
        for at in range(a * cities.width, (a + 1) * cities.width):
            c = cities.near[at]
            gain = old - cities.distance(a, c)
            if gain <= 0:
                return
            d = self._step(c, way)
            if cities.distance(b, d) - cities.distance(c, d) < gain:
                self._exchange(a, b, c, d)
                return

    def _or_opt(self, a: i64, way: i64) -> None:
        """Moves the path of up to three cities from a, so that a is next to a neighbour."""
        cities, last = self.cities, a
        before = self._step(a, -way)
        old = cities.distance(before, a)
        for length in range(1, min(i64(4), cities.count - 2)):
            after = self._step(last, way)
            gain = old + cities.distance(last, after) - cities.distance(before, after)
            for at in range(a * cities.width, (a + 1) * cities.width):
                c = cities.near[at]
                new = cities.distance(a, c)
                if new >= max(gain, old):
                    break
                if self._ahead(a, c, way) < length:
                    continue
                for side in range(i64(2)):
                    d = self._step(c, way if side == 0 else -way)
                    rise = new + cities.distance(last, d) - cities.distance(c, d)
                    if rise < gain and self._ahead(a, d, way) >= length:
                        if side == 0:
                            self._shift(before, a, last, after, c, d)
                            self._exchange(c, last, a, d)
                        else:
                            self._shift(before, a, last, after, d, c)
                        return
            last = after

    def _double_bridge(self) -> None:
        n = self.cities.count
        before, most = self.random.randrange(n), min(BRIDGE, (n - 1) // 2)
        last = self._step(before, self.random.randint(1, most))
        c = self._step(last, self.random.randint(1, most))
        first, d = self._step(before, 1), self._step(c, 1)
        self._shift(before, first, last, self._step(last, 1), c, d)
        self._exchange(c, last, first, d)

    def _rebuild(self) -> None:
        """Puts the cities of a path back in a random order, each where it costs least."""
        cities, path, n = self.cities, self._path, self.cities.count
        start, count = self.random.randrange(n), self.random.randint(1, min(PATH, n - 2))
        for at in range(count + 2):
            place = (start + at) % n
            path[at] = self._order[place]
            if at > 0:
                self.cost -= cities.distance(path[at - 1], path[at])
        path[1], path[count + 1] = path[count + 1], path[1]
        self.cost += cities.distance(path[0], path[1])
        for size in range(2, count + 2):
            drawn = self.random.randrange(size, count + 2)
            city, path[drawn] = path[drawn], path[size]
            least: i64 = 0
            best: i64 = 0
            for at in range(1, size):
                a, b = path[at - 1], path[at]
                rise = cities.distance(a, city) + cities.distance(city, b) - cities.distance(a, b)
                if at == 1 or rise < least:
                    least, best = rise, at
            for at in range(size, best, -1):
                path[at] = path[at - 1]
            path[best] = city
            self.cost += least
        for at in range(count + 2):
            self._put(path[at], (start + at) % n)
            self._wake(path[at])

    def _shift(self, before: i64, first: i64, last: i64, after: i64, c: i64, d: i64) -> None:
        """From `before first..last after .. c d` to `before after .. c last..first d`."""
        self._exchange(before, first, c, d)
        self._exchange(before, c, after, last)

    def _exchange(self, a: i64, b: i64, c: i64, d: i64) -> None:
        """From `a b .. c d`, either way round the tour, to `a c .. b d`."""
        cities, n = self.cities, self.cities.count
        self.cost += cities.distance(a, c) + cities.distance(b, d)
        self.cost -= cities.distance(a, b) + cities.distance(c, d)
        first, last = b, c
        if self._step(a, 1) != b:
            first, last = c, b
        length = self._ahead(first, last, 1) + 1
        i, j = self._places[first], self._places[last]
        if 2 * length > n:  # reversing the rest gives the same tour
            i, j, length = j + 1, i - 1, n - length
        for _ in range(length >> 1):
            i, j = self._wrapped(i), self._wrapped(j)
            city = self._order[i]
            self._put(self._order[j], i)
            self._put(city, j)
            i, j = i + 1, j - 1
        self._wake(a)
        self._wake(b)
        self._wake(c)
        self._wake(d)

    def _wrapped(self, place: i64) -> i64:
        n = self.cities.count
        return place + n if place < 0 else place - n if place >= n else place

    def _step(self, city: i64, by: i64) -> i64:
        place = self._wrapped(self._places[city] + by)
        return self._order[place]

    def _ahead(self, a: i64, b: i64, way: i64) -> i64:
        return self._wrapped((self._places[b] - self._places[a]) * way)

    def _put(self, city: i64, place: i64) -> None:
        self._order[place] = city
        self._places[city] = place
        self._changed.add(place)

    def _wake(self, city: i64) -> None:
        self._for_two_opt.add(city)
        self._for_or_opt.add(city)
