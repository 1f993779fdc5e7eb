"""Small random problems, drawn term by term."""

from math import prod
from random import Random

from solvers.model.constraint import Condition
from solvers.model.domain import Domain
from solvers.model.expressions import Call, Var
from tests.engine_tools import assert_sound, network_of, problem_of

# More values, which make a domain wide, sparse or huge. The search starts by removing them.
ROOM = [[], [(0, 100)], [(500, 500), (9000, 9000)], [(0, 10**6)], [(-(10**6), 10**6)]]


class Sketch:
    """`messy` lists also have constants, repeats and expressions."""

    def __init__(self, rng, messy=False):
        self.rng, self.messy, self.domains = rng, messy, []

    def variable(self, values):
        self.domains.append(Domain.of(values))
        return Var(len(self.domains) - 1)

    def term(self, low, high, size=3):
        rng, pool = self.rng, range(low, high + 1)
        if prod(domain.size for domain in self.domains) > 250:
            return rng.choice(pool)
        if self.messy and self.domains and rng.random() < 0.3:
            x = Var(rng.randrange(len(self.domains)))
            return rng.choice([x, x, rng.choice(pool), Call("add", (x, 1)), Call("div", (2, x))])
        return self.variable(rng.sample(pool, min(len(pool), rng.randint(size - 1, size))))

    def terms(self, count, low, high, size=3):
        return tuple(self.term(low, high, size) for _ in range(count))

    def amounts(self, count, low, high):
        """Mostly numbers."""
        draw = self.rng
        return tuple(
            self.term(low, high, 2) if draw.random() < 0.35 else draw.randint(low, high)
            for _ in range(count)
        )

    def condition(self, high, ops=("lt", "le", "ge", "gt", "eq", "ne", "in", "notin")):
        op = self.rng.choice(ops)
        if op in ("in", "notin"):
            members = self.rng.sample(range(-1, high + 1), self.rng.randint(1, high))
            return Condition(op, Domain.of(members))
        return Condition(op, self.amounts(1, -1, high)[0])


def check(draw, rounds=60, messy=False, consistency=None):
    """`draw` makes a constraint from a sketch. Every fourth round has roomy domains."""
    for seed in range(rounds):
        sketch = Sketch(Random(seed), messy)
        constraint, domains, rng = draw(sketch), sketch.domains, sketch.rng
        if seed % 4 < 3:
            assert_sound(problem_of(domains, constraint), rng, consistency)
        else:
            roomy = [Domain.union([*domain.ranges, *rng.choice(ROOM)]) for domain in domains]
            assert_sound(problem_of(roomy, constraint), rng, within=list(map(list, domains)))


def filtered(bounds, constraint):
    """The variables once the root is propagated, or None if that fails."""
    domains = [d if isinstance(d, Domain) else Domain.between(*d) for d in bounds]
    network = network_of(problem_of(domains, constraint))
    return network.variables[: len(domains)] if network.start() else None


def variables(stop, start=0):
    return tuple(map(Var, range(start, stop)))
