"""The Markov chain behind every walk through a landscape."""

from math import exp

from librt.vecs import vec
from mypy_extensions import i64

from solvers.local.assignment import Assignment


def walk(state: Assignment, steps: i64, beta: float, in_conflict: bool, visits: vec[i64]) -> None:
    """Metropolis at the temperature 1 / beta, which at beta = 0 is a random walk. The
    neighbourhood is N2 if `in_conflict`, and else N1. `visits` counts each step under its cost."""
    movable = len(state.free) > 0
    for _ in range(steps):
        if movable:
            x = state.pick(in_conflict)
            index = state.another(x)
            rise = 0.0 if beta == 0.0 else beta * float(state.delta(x, index))
            if rise <= 0.0 or state.random.random() < exp(-rise):
                state.assign(x, index)
        cost = state.cost
        visits[cost] += 1
