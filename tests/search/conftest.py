import itertools
import os
import random
import subprocess
import sys

import numpy as np
import pytest

from harness.xcsp import write
from solvers.model.constraint import Extension, Intension, Table
from solvers.model.domain import Domain
from solvers.model.expressions import Call, Var
from solvers.model.problem import Problem


class Make:
    """Small problems."""

    @staticmethod
    def problem(domains, constraints=(), objective=None):
        names = [f"x{i}" for i in range(len(domains))]
        ranges = [Domain.between(*domain) for domain in domains]
        return Problem(names, ranges, list(constraints), objective)

    @classmethod
    def tables(cls, seed, count, size, edges, tightness, arity=2, objective=None):
        rng = random.Random(seed)
        rows = list(itertools.product(range(size), repeat=arity))
        kept = round(len(rows) * (1 - tightness))
        constraints = [
            Extension(tuple(map(Var, scope)), Table(np.array(sorted(rng.sample(rows, kept))), True))
            for scope in rng.sample(list(itertools.combinations(range(count), arity)), edges)
        ]
        return cls.problem([(0, size - 1)] * count, constraints, objective)

    @classmethod
    def pigeons(cls, count, holes=None, objective=None):
        """Through tables that each forbid one pair, in which no allDifferent can be seen."""
        holes = holes or count - 1
        constraints = [
            Intension(Call("or", (Call("ne", (Var(a), hole)), Call("ne", (Var(b), hole)))))
            for a, b in itertools.combinations(range(count), 2)
            for hole in range(holes)
        ]
        return cls.problem([(0, holes - 1)] * count, constraints, objective)

    @staticmethod
    def solutions(problem):
        return [
            list(values)
            for values in itertools.product(*problem.domains)
            if all(constraint.holds(values) for constraint in problem.constraints)
        ]


@pytest.fixture(scope="session")
def make():
    return Make


@pytest.fixture
def saved(tmp_path):
    def save(problem):
        write(problem, tmp_path / "instance.xml")
        return tmp_path / "instance.xml"

    return save


@pytest.fixture
def arena(tmp_path):
    def run(*words):
        return subprocess.run(
            [sys.executable, "-m", "harness", *map(str, words)],
            cwd=tmp_path,
            env={**os.environ, "XDG_CACHE_HOME": str(tmp_path / "cache")},
            capture_output=True,
            text=True,
            check=False,
        )

    return run
