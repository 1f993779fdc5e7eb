"""The classic search and its measures as a textbook would write them: sets, loops and fractions."""

import random
from collections import Counter, deque
from fractions import Fraction
from itertools import combinations, product
from math import log2, prod
from statistics import fmean, pstdev

import numpy as np

from solvers.model.constraint import Extension, Table
from solvers.model.domain import Domain
from solvers.model.expressions import Var
from solvers.model.problem import Problem

ORDERS = ["mrv", "rho", "ens", "kappa", "mxc", "mfd", "mbd", "fbz", "bbz"]
VALUE_ORDERS = ["min", "max", "mnc", "mpc", "freq"]


class Instance:
    """Each constraint is a scope and a set of forbidden tuples."""

    def __init__(self, domains, constraints):
        self.domains, self.constraints = domains, constraints

    @classmethod
    def random(cls, seed, count=9, size=4, edges=36, tightness=0.27, arities=(2,), wide=0):
        rng = random.Random(seed)
        sizes = [rng.choice([size, size, size + 1, size - 1]) for _ in range(count)]
        sizes[:wide] = [70] * wide
        domains = [sorted(rng.sample(range(-2, rng.choice([n + 2, 200])), n)) for n in sizes]
        constraints = []
        for _ in range(edges):
            scope = tuple(rng.sample(range(count), rng.choice(arities)))
            share = 0.97 if all(x < wide for x in scope) else tightness
            tuples = product(*[domains[x] for x in scope])
            constraints.append((scope, {one for one in tuples if rng.random() < share}))
        return cls(domains, constraints)

    def problem(self):
        constraints = []
        for number, (scope, forbidden) in enumerate(self.constraints):
            supports = number % 2 == 0
            tuples = product(*[self.domains[x] for x in scope])
            rows = [one for one in tuples if (one not in forbidden) == supports]
            table = Table(np.array(rows, np.int64).reshape(-1, len(scope)), supports)
            constraints.append(Extension(tuple(map(Var, scope)), table))
        names = [f"x{i}" for i in range(len(self.domains))]
        return Problem(names, [Domain.of(values) for values in self.domains], constraints)


class Subproblem:
    def __init__(self, instance, domains):
        self.domains = domains
        self.free = [x for x, values in enumerate(domains) if len(values) > 1]
        self.pairs = {frozenset(p) for s, _ in instance.constraints for p in combinations(s, 2)}
        self.live = [
            (scope, [t for t in product(*[domains[x] for x in scope]) if t in forbidden])
            for scope, forbidden in instance.constraints
            if sum(x in self.free for x in scope) > 1
        ]

    def tuples(self, scope):
        return prod(len(self.domains[x]) for x in scope)

    def density(self, x=None):
        return prod(
            Fraction(max(self.tuples(scope) - len(bad), Fraction(1, 2)), self.tuples(scope))
            for scope, bad in self.live
            if x is None or x in scope
        )

    def cost(self, order, x):
        size = len(self.domains[x])
        linked = [y for y in range(len(self.domains)) if frozenset((x, y)) in self.pairs]
        forward = sum(y in self.free for y in linked)
        backward = len(linked) - forward
        if order == "kappa":
            space = log2(self.tuples(self.free) // size)
            return round(-log2(self.density() / self.density(x)) / space, 9) if space else 0
        return {
            "mrv": size,
            "rho": self.density(x),
            "ens": size * self.density(x),
            "mxc": -sum(len(bad) for scope, bad in self.live if x in scope),
            "mfd": -forward,
            "mbd": -backward,
            "fbz": Fraction(size, forward) if forward else float("inf"),
            "bbz": Fraction(size, max(1, backward)),
        }[order]

    def conflicts(self, x, value):
        on_x = [(scope.index(x), bad) for scope, bad in self.live if x in scope]
        return [sum(one[at] == value for one in bad) for at, bad in on_x]

    def features(self):
        sizes = [len(self.domains[x]) for x in self.free]
        linked = [frozenset(pair) in self.pairs for pair in combinations(self.free, 2)]
        tuples = sum(self.tuples(scope) for scope, _ in self.live)
        found = [
            fmean(linked) if linked else 0,
            sum(len(bad) for _, bad in self.live) / tuples if tuples else 0,
            fmean(sizes) / max(sizes),
            pstdev(sizes) / fmean(sizes),
            -log2(self.density()) / log2(prod(sizes)) / 3,
            pstdev([float(self.density(x)) for x in self.free]),
        ]
        return [min(1, value) for value in found]


class Search:
    """For binary instances. `choose` gives the two orders for a subproblem. `blame[x]` holds the
    depths of the decisions that explain the domain of x."""

    def __init__(self, instance, choose, branching="d-way", propagation="ac3", backjumping=True):
        self.instance, self.choose = instance, choose
        self.d_way, self.fc, self.backjumping = (
            branching == "d-way",
            propagation == "fc",
            backjumping,
        )
        self.checks = self.nodes = self.fails = 0
        self.solution = None
        self.removals = Counter()
        self.arcs = [
            (number, x, y)
            for number, (scope, _) in enumerate(instance.constraints)
            for x, y in (scope, scope[::-1])
        ]
        domains = list(instance.domains)
        blame = [frozenset()] * len(domains)
        arcs = [arc for arc in self.arcs if not self.fc or len(domains[arc[2]]) == 1]
        if self.propagate(domains, blame, arcs, set()) is None:
            self.search(domains, blame, 1)

    def allows(self, number, x, a, b):
        self.checks += 1
        scope, forbidden = self.instance.constraints[number]
        return ((a, b) if x == scope[0] else (b, a)) not in forbidden

    def towards(self, x, domains, instantiated, but=None):
        if self.fc and len(domains[x]) > 1:
            return []
        return [(c, z, y) for c, z, y in self.arcs if y == x and c != but and z not in instantiated]

    def propagate(self, domains, blame, arcs, instantiated):
        """The conflict set, if a domain is wiped out."""
        queue = deque(arcs)
        while queue:
            c, x, y = queue.popleft()
            kept = [a for a in domains[x] if any(self.allows(c, x, a, b) for b in domains[y])]
            if kept != domains[x]:
                self.removals.update((x, a) for a in domains[x] if a not in kept)
                domains[x], blame[x] = kept, blame[x] | blame[y]
                if not kept:
                    self.fails += 1
                    return blame[x]
                queue += [a for a in self.towards(x, domains, instantiated, c) if a not in queue]
        return None

    def branch(self, domains, blame, x, values, reason, depth):
        domains, blame = list(domains), list(blame)
        domains[x], blame[x] = values, reason
        instantiated = {y for y, left in enumerate(domains) if len(left) == 1}
        arcs = self.towards(x, domains, instantiated)
        conflict = self.propagate(domains, blame, arcs, instantiated)
        return self.search(domains, blame, depth) if conflict is None else conflict

    def search(self, domains, blame, depth):
        """The conflict set, or None at a solution."""
        subproblem = Subproblem(self.instance, domains)
        if not subproblem.free:
            self.nodes += 1
            self.solution = [values[0] for values in domains]
            return None
        order, value_order = self.choose(subproblem)
        x = min(subproblem.free, key=lambda x: subproblem.cost(order, x))
        cost = {
            "min": lambda a: a,
            "max": lambda a: -a,
            "mnc": lambda a: sum(subproblem.conflicts(x, a)),
            "mpc": lambda a: prod(subproblem.conflicts(x, a)),
            "freq": lambda a: self.removals[x, a],
        }[value_order]
        left, reason = list(domains[x]), blame[x]
        while left:
            self.nodes += 1
            value = min(left, key=cost)
            conflict = self.branch(domains, blame, x, [value], frozenset([depth]), depth + 1)
            if conflict is None or (self.backjumping and depth not in conflict):
                return conflict
            left.remove(value)
            reason |= conflict - {depth}
            if not self.d_way:
                return self.branch(domains, blame, x, left, reason, depth)
        return reason
