"""The moves of vehicle routing with time windows."""

from collections.abc import Sequence
from typing import Final, final

from librt.random import Random
from librt.vecs import vec
from mypy_extensions import i64

from solvers.engine.marks import Marks
from solvers.local.routes import FAR, Routes

CLIMBERS: Final = ("relocate", "swap", "2-opt*")
MUTATIONS: Final = ("random relocate", "random swap", "random 2-opt*")
RUINS: Final = ("strings", "a route")
NEAREST: Final[i64] = 20  # of a customer's neighbours, those that climbers and mutations try
STRING: Final[i64] = 10  # customers, at most
EJECTIONS: Final[i64] = 20
GAIN: Final = -1e-6  # anything less could be rounding
ANY: Final = FAR / 2


@final
class RoutePlan:
    """A `Solution`. `near` has as many neighbours for each customer, the nearest first. It starts
    by cheapest insertion. A climber looks only at customers beside a change that it has not seen.
    """

    def __init__(self, routes: Routes, near: Sequence[Sequence[int]], seed: i64) -> None:
        n = routes.n
        self.routes: Final = routes
        self.random: Final = Random(seed)
        self._width: Final[i64] = len(near[0])
        self._near: Final = vec[i64]([other for row in near for other in row])
        self._unseen: Final = [Marks(n) for _ in CLIMBERS]
        self._out: Final = Marks(n)  # customers in no route
        self._ruined: Final = Marks(n + 1)  # routes
        self._keys: Final = vec[float]([0.0] * n)
        self._misses: Final = vec[i64]([1] * n)  # how often a customer has fitted nowhere
        for c in range(n):
            self._out.add(c)
        self._recreate()
        self.cost = routes.cost()
        routes.accept()

    def apply(self, move: i64) -> None:
        if move < 3:
            unseen = self._unseen[move]
            while unseen.size > 0:
                self._change(move, unseen.pop(), GAIN)
        elif move < 6:
            for _ in range(i64(10)):
                if self._change(move - 3, self.random.randrange(self.routes.n), ANY):
                    break
        else:
            if move == 6:
                self._remove_strings()
            else:
                self._remove_route()
            self._recreate()
        self.cost = self.routes.cost()

    def accept(self) -> None:
        self.routes.accept()

    def reject(self) -> None:
        self.routes.reject()
        self.cost = self.routes.cost()

    def values(self) -> list[list[int]]:
        """Each route's customers, numbered from 1."""
        routes = self.routes
        found: list[list[int]] = []
        for route in range(routes.opened):
            node = routes.start(route)
            found.append([])
            for _ in range(routes.sizes[route]):
                node = routes.after[node]
                found[-1].append(node + 1)
        return [customers for customers in found if customers]

    def _change(self, kind: i64, c: i64, below: float) -> bool:
        """Makes a change of this kind at c, if one adds less than `below` to the cost."""
        if kind == 0:
            return self._relocate(c, below)
        count = min(NEAREST, self._width)
        first = self.random.randrange(max(count, 1))
        for turn in range(count):
            at = c * self._width + (first + turn) % count
            v = self._near[at]
            if self.routes.route[v] == self.routes.route[c]:
                continue
            if kind == 1:
                if self._swap(c, v, below):
                    return True
            elif self._join(c, v, below) or self._join(v, c, below):
                return True
        return False

    def _relocate(self, c: i64, below: float) -> bool:
        routes = self.routes
        a, b = routes.before[c], routes.after[c]
        saved = routes.leg[a] + routes.leg[c] - routes.distance(a, b)
        if min(a, b) >= routes.n:
            saved += routes.vehicle
        routes.cut(c, c)
        place = routes.best_place(c, saved + below, 0.8 if below > 0.0 else 0.0, self.random)
        if place < 0 or place == a:
            routes.insert(c, a)
            return False
        self._wake(a)
        self._insert(c, place)
        return True

    def _swap(self, c: i64, v: i64, below: float) -> bool:
        routes = self.routes
        if self._replacing(c, c, v) + self._replacing(v, v, c) >= below:
            return False
        a, b = routes.before[c], routes.before[v]
        routes.cut(c, c)
        routes.cut(v, v)
        self._insert(v, a)
        self._insert(c, b)
        return True

    def _replacing(self, first: i64, last: i64, c: i64) -> float:
        """What c adds in the place of one customer, or of two in a row. FAR if it does not fit."""
        routes = self.routes
        a = routes.before[first]
        load = routes.carried(routes.route[a]) - routes.load[last] + routes.load[a]
        if load + routes.demand[c] > routes.capacity:
            return FAR
        old = routes.leg[a] + routes.leg[last] + (0.0 if first == last else routes.leg[first])
        return routes.detour(a, c, routes.after[last]) - old

    def _join(self, c: i64, v: i64, below: float) -> bool:
        """2-opt*: two routes trade their ends, so that v follows c."""
        routes = self.routes
        a, b = routes.before[v], routes.after[c]
        rise = routes.link(c, v) + routes.link(a, b) - routes.leg[c] - routes.leg[a]
        if min(a, b) >= routes.n:
            rise -= routes.vehicle
        if rise >= below:
            return False
        routes.cross(c, a)
        self._wake(c)
        self._wake(a)
        return True

    def _remove_strings(self) -> None:
        """One string from each of a few routes that pass near a random customer, after
        Christiaens and Vanden Berghe."""
        routes, random = self.routes, self.random
        centre = c = random.randrange(routes.n)
        strings, at = random.randint(1, 4), centre * self._width
        while True:
            route = routes.route[c]
            if route >= 0 and not self._ruined.has(route):
                self._ruined.add(route)
                first = last = c
                for _ in range(random.randrange(min(STRING, routes.sizes[route]))):
                    backwards = routes.after[last] >= routes.n or random.random() < 0.5
                    if backwards and routes.before[first] < routes.n:
                        first = routes.before[first]
                    else:
                        last = routes.after[last]
                self._remove(first, last)
            if self._ruined.size == strings or at == (centre + 1) * self._width:
                break
            c, at = self._near[at], at + 1
        while self._ruined.size > 0:
            self._ruined.pop()

    def _remove_route(self) -> None:
        """Empties a short route. A customer that fits nowhere else ejects one or two that have
        been easier to place."""
        routes, random = self.routes, self.random
        route = random.randrange(routes.opened)
        for _ in range(routes.opened):
            other = random.randrange(routes.opened)
            if routes.sizes[route] == 0 or 0 < routes.sizes[other] < routes.sizes[route]:
                route = other
        if routes.sizes[route] == 0:
            return
        start = routes.start(route)
        self._remove(routes.after[start], routes.before[start + 1])
        ejections: i64 = 0
        while self._out.size > 0 and ejections < EJECTIONS:
            c = self._out.pop()
            place = routes.best_place(c, ANY, 0.0, random)
            if place < 0:
                ejections += 1
                place = self._eject(c)
            if place < 0:
                self._out.add(c)
                return
            self._insert(c, place)

    def _eject(self, c: i64) -> i64:
        """The node after which it has made room for c, or -1."""
        routes, least = self.routes, FAR
        self._misses[c] += 1
        first: i64 = -1
        last: i64 = -1
        for at in range(c * self._width, (c + 1) * self._width):
            v = w = self._near[at]
            misses = self.random.random()
            for _ in range(i64(2)):
                if w >= routes.n or routes.route[w] < 0:
                    break
                misses += float(self._misses[w])
                if misses < least and self._replacing(v, w, c) < ANY:
                    least, first, last = misses, v, w
                w = routes.after[w]
        if first < 0:
            return -1
        place = routes.before[first]
        self._remove(first, last)
        return place

    def _recreate(self) -> None:
        """Puts each customer where it adds least. Those come first, by lot, that are furthest,
        that have the narrowest windows or the largest demands, or any."""
        routes, out, keys = self.routes, self._out, self._keys
        rule = self.random.randrange(6)
        for size in range(out.size):
            c = out.items[size]
            if rule == 0:
                keys[c] = routes.distance(c, routes.n)
            elif rule == 1:
                keys[c] = routes.ready[c] - routes.due[c]
            else:
                keys[c] = routes.demand[c] if rule == 2 else self.random.random()
            at = size
            while at > 0 and keys[out.items[at - 1]] > keys[c]:
                out.items[at] = out.items[at - 1]
                at -= 1
            out.items[at] = c
        while out.size > 0:
            c = out.pop()
            place = routes.best_place(c, ANY, 0.01, self.random)
            self._insert(c, routes.spare() if place < 0 else place)

    def _remove(self, first: i64, last: i64) -> None:
        a, c = self.routes.before[first], first
        self._out.add(c)
        while c != last:
            c = self.routes.after[c]
            self._out.add(c)
        self.routes.cut(first, last)
        self._wake(a)

    def _insert(self, c: i64, a: i64) -> None:
        self.routes.insert(c, a)
        self._wake(a)
        self._wake(c)

    def _wake(self, a: i64) -> None:
        """Both ends of the new edge from a."""
        b, n = self.routes.after[a], self.routes.n
        for unseen in self._unseen:
            if a < n:
                unseen.add(a)
            if b < n:
                unseen.add(b)
