"""A hyper-heuristic's run on a problem domain."""

from collections.abc import Iterator
from itertools import count
from math import isclose
from random import Random
from time import monotonic, process_time
from typing import Any, NamedTuple

from harness.domains.base import ProblemDomain
from solvers.configuration import configure
from solvers.configuration.syntax import parse
from solvers.errors import InputError
from solvers.local.steering import Steering
from solvers.native.local_search import searches, steering


class Found(NamedTuple):
    cost: float  # by the domain's plain definition
    values: Any
    moves: int


def begin(domain: ProblemDomain, selector: str, seed: int) -> Steering:
    root, random = configure(f"local({selector})").root, Random(str(seed))
    if root.kind != "selector" or parse(selector).arms:
        raise InputError(f"{selector}: name only a selector, since a domain has its own moves")
    climbers, others = len(domain.climbers), len(domain.mutations) + len(domain.ruins)
    if not climbers * others:
        raise InputError(f"{domain.title} needs a climber, and a mutation or a ruin")
    solutions = [domain.start(random.getrandbits(62)) for _ in searches(root)]
    return steering(root, climbers + others, range(climbers), solutions, random)


def search(
    domain: ProblemDomain,
    selector: str = "ils(accept=annealing)",
    *,
    cpu_s: float | None = None,
    moves: int | None = None,
    seed: int = 0,
) -> Found:
    """The best solution seen, checked. The clock starts at the first move, and cuts none short."""
    if cpu_s is None and moves is None:
        raise InputError("a search needs a limit: cpu_s or moves")
    steered = begin(domain, selector, seed)
    clock = count() if cpu_s is None else _until(process_time() + cpu_s)
    first = min(steered.solutions, key=lambda solution: float(solution.cost))
    best, values = float(first.cost), first.values()
    for _ in zip(count() if moves is None else range(moves), clock, strict=False):
        steered.play()
        if steered.cost < best:
            best, values = steered.cost, steered.solution.values()
    return Found(checked(domain, values, best), values, sum(steered.plays))


def checked(domain: ProblemDomain, values: Any, claimed: float) -> float:
    try:
        cost = domain.cost(values)
    except ValueError as error:
        raise InputError(f"{domain.title}: the moves have made no solution: {error}") from error
    if not isclose(cost, claimed, rel_tol=1e-12, abs_tol=0 if isinstance(cost, int) else 1e-4):
        raise InputError(f"{domain.title}: the moves claim the cost {claimed}, but it is {cost}")
    return cost


def _until(deadline: float) -> Iterator[int]:
    """The CPU clock is slow to read, and runs no faster than the wall's."""
    while (left := deadline - process_time()) > 0:
        end = monotonic() + left
        while monotonic() < end:
            yield 0
