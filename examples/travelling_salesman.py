"""Selectors on a problem that is no CSP: python examples/travelling_salesman.py"""

from itertools import combinations
from math import dist
from random import Random

from solvers.local.selectors import HiddenMarkov, ProbabilityVector, UniformChoice, steer


class Tour:
    def __init__(self, cities, seed):
        self.random = Random(seed)
        self.order = self.random.sample(cities, len(cities))
        self.moves = [self.two_opt, self.swap, self.double_bridge]

    def length(self):
        # Whole distances, so that rounding never makes the same tour look better or worse.
        return sum(round(dist(self.order[at - 1], city)) for at, city in enumerate(self.order))

    def apply(self, move):
        """All that a selector needs: play the move with this number, and return the new cost."""
        self.moves[move]()
        return self.length()

    def two_opt(self):
        order, improved = self.order, True
        while improved:
            improved = False
            for i, j in combinations(range(len(order)), 2):
                a, b, c, d = order[i - 1], order[i], order[j - 1], order[j]
                if dist(a, c) + dist(b, d) < dist(a, b) + dist(c, d) - 1e-9:
                    order[i:j] = reversed(order[i:j])
                    improved = True

    def swap(self):
        i, j = self.random.sample(range(len(self.order)), 2)
        self.order[i], self.order[j] = self.order[j], self.order[i]

    def double_bridge(self):
        i, j, k = sorted(self.random.sample(range(1, len(self.order)), 3))
        self.order[i:k] = self.order[j:k] + self.order[i:j]


if __name__ == "__main__":
    random = Random(0)
    cities = [(random.randrange(1000), random.randrange(1000)) for _ in range(40)]
    for kind in UniformChoice, ProbabilityVector, HiddenMarkov:
        tour = Tour(cities, seed=1)
        start = tour.length()
        best = steer(kind(len(tour.moves), seed=1), tour.apply, start, steps=500)
        print(f"{kind.__name__}: from {start} to {best:.0f}")
