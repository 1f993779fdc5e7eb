"""Random models for constraints over lists, on every kind of domain."""

from random import Random

import pytest

from solvers.model.constraint import Condition
from solvers.model.domain import Domain
from solvers.model.expressions import COMPARISONS, Call, Var
from tests.engine_tools import assert_sound, problem_of

BOUNDED = ["small", "sparse", "wide"]
any_kind = pytest.mark.parametrize("kind", [*BOUNDED, "huge", "mixed"])
bounded_kind = pytest.mark.parametrize("kind", BOUNDED)


class Model:
    """Each variable is searched on a few values, inside a domain of the model's kind."""

    def __init__(self, seed, kind):
        self.rng = Random(seed)
        self.kind = kind
        self.domains, self.within = [], []
        self.values = {"sparse": [-300, -1, 0, 2, 500]}.get(kind, [-1, 0, 1, 2, 3])

    def var(self, values=None, most=3):
        rng, values = self.rng, list(values or self.values)
        chosen = rng.sample(values, rng.randint(1, min(most, len(values))))
        kind = rng.choice([*BOUNDED, "huge"]) if self.kind == "mixed" else self.kind
        extra = {
            "small": rng.choice([[], [(min(values), max(values))]]),
            "sparse": [(-1000, -1000), (70, 70)],
            "wide": [(rng.choice([-63, -64, -62, -130]), 70)],
            "huge": [(-(10**9), 10**9)],
        }[kind]
        self.domains.append(Domain.union([*extra, *((v, v) for v in chosen)]))
        self.within.append(chosen)
        return Var(len(self.domains) - 1)

    def vars(self, count, values=None, most=3):
        return tuple(self.var(values, most) for _ in range(count))

    def term(self, values=None):
        """A constant, a variable that may be in use already, or an expression."""
        rng = self.rng
        if rng.random() < 0.15:
            return rng.choice(list(values or self.values))
        again = self.domains and (len(self.domains) >= 5 or rng.random() < 0.2)
        x = Var(rng.randrange(len(self.domains))) if again else self.var(values)
        others = [Call("add", (x, rng.randint(-2, 2))), Call("abs", (x,)), Call("div", (2, x))]
        if self.domains[x.index].size > 10**9:
            others = [Call("abs", (x,))]  # bounds would creep for minutes on x = x + 1
        return x if rng.random() < 0.75 else rng.choice(others[: 3 if self.kind == "small" else 2])

    def terms(self, count, values=None):
        return tuple(self.term(values) for _ in range(count))

    def some(self, most=2):
        return tuple(self.rng.sample(self.values, self.rng.randint(0, most)))

    def condition(self, values, operand=None):
        """Any condition, with an operand made by `operand` unless it is a set."""
        rng, values = self.rng, list(values)
        op = rng.choice([*COMPARISONS, "eq", "eq"])
        if op in ("in", "notin"):
            return Condition(op, Domain.of(rng.choices(values, k=2)))
        return Condition(
            op, rng.choice(values) if rng.random() < 0.4 else (operand or self.term)(values)
        )

    def check(self, constraint, consistency=None):
        problem = problem_of(self.domains, constraint)
        assert_sound(problem, self.rng, consistency, self.within)


def models(kind, count=40):
    return (Model(seed, kind) for seed in range(count))
