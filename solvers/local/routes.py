"""The routes of a fleet with time windows, and changes that are tested in constant time."""

from collections.abc import Sequence
from math import sqrt
from typing import Final, final

from librt.random import Random
from librt.vecs import vec
from mypy_extensions import i64

from solvers.engine.marks import Marks

SLACK: Final = 1e-9  # for rounding, in times and loads
GRAIN: Final = 1e-7  # lengths are added up as whole grains, so that their order does not matter
FAR: Final = 1e300


@final
class Routes:
    """`sites` are the depot and the customers: x, y, demand, ready, due and service time.

    Nodes 0 to n - 1 are the customers, and route r is a linked list from node n + 2r to node
    n + 2r + 1. Each node knows the `load` so far, when it can be left at the earliest, and the
    `latest` arrival that keeps the rest of its route on time. Every route is always feasible.
    """

    def __init__(self, sites: Sequence[Sequence[float]], capacity: float, vehicle: float) -> None:
        nodes = [*sites[1:], *[sites[0]] * (2 * len(sites))]
        self.n: Final[i64] = len(sites) - 1
        self.capacity: Final = capacity + SLACK
        self.vehicle: Final = vehicle  # its cost
        self.xs: Final = vec[float]([node[0] for node in nodes])
        self.ys: Final = vec[float]([node[1] for node in nodes])
        self.demand: Final = vec[float]([node[2] for node in nodes])
        self.ready: Final = vec[float]([node[3] for node in nodes])
        self.due: Final = vec[float]([node[4] for node in nodes])
        self.service: Final = vec[float]([node[5] for node in nodes])
        self.load: Final = vec[float]([0.0] * len(nodes))
        self.leave: Final = vec[float]([node[3] + node[5] for node in nodes])
        self.latest: Final = self.due[:]
        self.leg: Final = self.load[:]  # to the next node
        self.after: Final = vec[i64]([node + 1 for node in range(len(nodes))])
        self.before: Final = self.after[:]
        self.route: Final = vec[i64]([-1] * len(nodes))  # -1 for a customer in none
        self.sizes: Final = vec[i64]([0] * len(sites))
        self.opened: i64 = 0  # the routes from here on have never been used
        self._lengths: Final = self.sizes[:]
        self._length: i64 = 0
        self._used: i64 = 0
        self._accepted: Final = self.after[:]
        self._changed: Final = Marks(len(sites))

    def cost(self) -> float:
        return float(self._used) * self.vehicle + float(self._length) * GRAIN

    def distance(self, a: i64, b: i64) -> float:
        dx, dy = self.xs[a] - self.xs[b], self.ys[a] - self.ys[b]
        return sqrt(dx * dx + dy * dy)

    def start(self, route: i64) -> i64:
        return self.n + 2 * route

    def carried(self, route: i64) -> float:
        end = self.start(route) + 1
        return self.load[end]

    def detour(self, a: i64, c: i64, b: i64) -> float:
        """The length of `a c b`, or FAR if that is too late for c or for the nodes from b on."""
        there = self.distance(a, c)
        begun = max(self.leave[a] + there, self.ready[c])
        if begun > self.due[c] + SLACK:
            return FAR
        back = self.distance(c, b)
        return FAR if begun + self.service[c] + back > self.latest[b] + SLACK else there + back

    def link(self, a: i64, b: i64) -> float:
        """The length of `a b`, or FAR if one vehicle cannot serve all up to a and all from b on."""
        length, previous = self.distance(a, b), self.before[b]
        load = self.load[a] + self.carried(self.route[b]) - self.load[previous]
        late = self.leave[a] + length > self.latest[b] + SLACK
        return FAR if late or load > self.capacity else length

    def best_place(self, c: i64, below: float, blink: float, random: Random) -> i64:
        """The node after which c adds least to a route in use, and less than `below`; or -1. Each
        place is overlooked with the chance `blink`."""
        best: i64 = -1
        room, due = self.capacity - self.demand[c], self.due[c] + SLACK
        soonest = self.ready[c] + self.service[c] - SLACK
        for route in range(self.opened):
            if self.sizes[route] == 0 or self.carried(route) > room:
                continue
            a = self.start(route)
            end = a + 1
            while a != end and self.leave[a] <= due:
                b = self.after[a]
                if self.latest[b] >= soonest:
                    rise = self.detour(a, c, b) - self.leg[a]
                    if rise < below and random.random() >= blink:
                        below, best = rise, a
                a = b
        return best

    def spare(self) -> i64:
        """The start of an empty route."""
        route: i64 = 0
        while self.sizes[route] > 0:
            route += 1
        self.opened = max(self.opened, route + 1)
        self._refresh(route)
        return self.start(route)

    def insert(self, c: i64, a: i64) -> None:
        self.after[c] = self.after[a]
        self.after[a] = c
        self._refresh(self.route[a])

    def cut(self, first: i64, last: i64) -> None:
        """Takes out this string of customers."""
        a, b = self.before[first], self.after[last]
        self.after[a] = b
        while first != b:
            self.route[first] = -1
            first = self.after[first]
        self._refresh(self.route[a])

    def cross(self, a: i64, b: i64) -> None:
        """Two routes trade what follows these nodes."""
        first, second = self.route[a], self.route[b]
        self.after[a], self.after[b] = self.after[b], self.after[a]
        self._refresh(first)
        self._refresh(second)

    def accept(self) -> None:
        while self._changed.size > 0:
            self._copy(self._changed.pop(), self.after, self._accepted)

    def reject(self) -> None:
        for at in range(self._changed.size):
            route = self._changed.items[at]
            self._copy(route, self._accepted, self.after)
            self._refresh(route)
        self.accept()

    def _copy(self, route: i64, source: vec[i64], target: vec[i64]) -> None:
        node = self.start(route)
        end = node + 1
        while node != end:
            target[node] = source[node]
            node = source[node]

    def _refresh(self, route: i64) -> None:
        a = start = self.start(route)
        end, length = start + 1, 0.0
        size: i64 = -1
        self.route[a] = route
        while a != end:
            b = self.after[a]
            if b >= self.n:  # after a crossing, the end of another route
                b = self.after[a] = end
            leg = self.leg[a] = self.distance(a, b)
            self.leave[b] = max(self.leave[a] + leg, self.ready[b]) + self.service[b]
            self.load[b] = self.load[a] + self.demand[b]
            self.before[b], self.route[b] = a, route
            a, length, size = b, length + leg, size + 1
        while a != start:
            b, a = a, self.before[a]
            self.latest[a] = min(self.due[a], self.latest[b] - self.leg[a] - self.service[a])
        grains = i64(int(length / GRAIN + 0.5))
        self._length += grains - self._lengths[route]
        self._used += i64(size > 0) - i64(self.sizes[route] > 0)
        self._lengths[route], self.sizes[route] = grains, size
        self._changed.add(route)
