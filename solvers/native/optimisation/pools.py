"""Which variables neighbourhoods fix. Those that follow from others are best left to follow."""

from collections.abc import Mapping, Sequence

from solvers.engine.state import State
from solvers.model.problem import Problem

DEPENDENT = 0.6  # the share of an array that earlier ones fix
FEW = 4


def pools(
    problem: Problem, state: State, solution: Sequence[int], terms: Mapping[int, int]
) -> list[list[int]]:
    """The first array of decisions; all that are no terms of the objective; all; and the variables
    with two values, such as the order of two tasks. Call it at the root."""
    groups = _deciding(problem, state, solution)
    plain = [kept for group in groups if (kept := [n for n in group if n not in terms])]
    added = state.network.variables[state.network.declared :]
    bits = [x.id for x in added if x.size == 2 and x.id not in terms]
    first = next((group for group in groups if len(group) >= FEW), [])
    found = [pool for pool in (first, _joined(plain), bits) if len(pool) >= FEW]
    found.append(_joined(groups))
    return [pool for at, pool in enumerate(found) if pool and pool not in found[:at]]


def _joined(groups: list[list[int]]) -> list[int]:
    return [number for group in groups for number in group]


def _deciding(problem: Problem, state: State, solution: Sequence[int]) -> list[list[int]]:
    """The arrays that earlier ones do not fix, found by giving them their values in turn."""
    variables, objective = state.network.variables, state.network.objective
    groups = [array[array >= 0].tolist() for array in problem.arrays.values()]
    groups.append(sorted(set(range(state.network.declared)).difference(*groups)))
    groups = [
        [n for n in g if variables[n].size > 1 and variables[n] is not objective] for g in groups
    ]
    state.queue.meter.note(100 * len(variables))
    deciding = []
    for group in sorted(filter(None, groups)):
        if sum(variables[n].size == 1 for n in group) < DEPENDENT * len(group):
            deciding.append(group)
        # The root may rule this solution out by now, so some of it is left free where it does.
        for step in 1, 20, 5:
            state.trail.push()
            for at, n in enumerate(group):
                if (step == 1 or at % step) and variables[n].has(solution[n]):
                    variables[n].assign(solution[n])
            if state.queue.propagate():
                break
            state.trail.pop()
    while state.trail.level:
        state.trail.pop()
    return deciding
