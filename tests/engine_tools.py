"""Compares propagation with brute force over the constraints' plain meaning."""

from itertools import product

from solvers.engine.meter import Meter
from solvers.engine.queue import Queue
from solvers.model.constraint import satisfied
from solvers.model.problem import Problem
from solvers.posting import build
from tests.explanations import Explanations


def problem_of(domains, *constraints):
    return Problem([f"x{i}" for i in range(len(domains))], domains, constraints)


def network_of(problem):
    return build(problem, Queue(Meter(lambda: None)))


def brute_force(problem, domains=None):
    return {
        values
        for values in product(*(domains or problem.domains))
        if all(satisfied(constraint, values) for constraint in problem.constraints)
    }


def assert_sound(problem, rng, consistency=None, within=None):
    """Searches the whole tree by random kinds of decision, checking every node on the way.

    No solution may be lost, and the leaves must be the solutions, each once. With `consistency`,
    each value ("domain") or bound ("bounds") that is left must have a support. `within` gives a
    few values for each variable: that keeps brute force possible on wide and huge domains.
    No solution may contradict an explanation.
    """
    expected = brute_force(problem, within)
    network = network_of(problem)
    declared = network.variables[: network.declared]
    alive = network.start()
    explanations = Explanations(network, rng)
    if alive and within is not None:
        network.trail.push()
        alive = all(_keep(x, values) for x, values in zip(declared, within, strict=True))
        if alive:
            alive = network.queue.propagate()
            explanations.gather(alive)
    found, leaves = [], []

    def visit(alive, solutions):
        if not alive:
            assert not solutions, f"failed although {min(solutions)} is a solution"
            return
        for solution in solutions:
            assert all(map(lambda x, v: x.has(v), declared, solution)), f"lost {solution}"
        _assert_consistent(problem, declared, solutions, consistency)
        free = [x for x in declared if x.size > 1] or [x for x in network.variables if x.size > 1]
        if not free:
            found.append(tuple(x.lo for x in declared))
            leaves.append([x.first for x in network.variables])
            return
        x = rng.choice(free)
        tried = rng.choice([x.lo, x.hi, x.nth(x.size >> 1)]) if x.lazy else None
        if x.lazy and x.vetoed(tried):
            explanations.state.begin_branch()
            alive = network.queue.propagate()
            explanations.gather(alive)
            assert not (alive and x.has(tried))
            visit(alive, solutions)
            return
        v = x.nth(rng.randrange(x.size - 1))
        equal = [(x.assign, v, v.__eq__), (x.remove, v, v.__ne__)]
        split = [(x.set_max, v, v.__ge__), (x.set_min, v + 1, v.__lt__)]
        auxiliary = x.id >= network.declared
        for change, value, holds in rng.sample(
            split if auxiliary else rng.choice([equal, split]), 2
        ):
            explanations.state.begin_branch()
            network.trail.push()
            assert change(value)
            left = set() if auxiliary else {s for s in solutions if holds(s[x.id])}
            alive = network.queue.propagate()
            explanations.gather(alive)
            visit(alive, left)
            network.trail.pop()

    visit(alive, expected)
    assert sorted(found) == sorted(expected)
    explanations.check(leaves)


def _keep(x, values):
    values = sorted(values)
    gaps = zip([x.lo - 1, *values], [*values, x.hi + 1], strict=True)
    return all(x.remove_range(a + 1, b - 1) for a, b in gaps)


def _assert_consistent(problem, declared, solutions, consistency):
    if consistency == "domain":
        for x in declared:
            assert set(x.values()) == {s[x.id] for s in solutions}, f"x{x.id} keeps too much"
    elif consistency == "bounds":
        relaxed = brute_force(problem, [range(x.lo, x.hi + 1) for x in declared])
        for x in declared:
            assert {x.lo, x.hi} <= {s[x.id] for s in relaxed}, f"x{x.id} has a loose bound"
