"""MAX-CSP, and so MAX-SAT."""

from collections.abc import Sequence

from harness.domains.base import ProblemDomain
from harness.verify import count_violated
from solvers.configuration import configure
from solvers.configuration.local import CLIMBERS, MOVES
from solvers.engine.meter import Meter
from solvers.model.problem import Problem
from solvers.native.local_search import Assigned


class MaxCsp(ProblemDomain):
    """A solution lists the variables' values."""

    title = "MAX-CSP"
    climbers, mutations, ruins = CLIMBERS, MOVES[len(CLIMBERS) : -1], MOVES[-1:]

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    def cost(self, values: Sequence[int]) -> int:
        return count_violated(self.problem, values)

    def start(self, seed: int) -> Assigned:
        solution = Assigned(self.problem, configure("local").root.arms, seed, Meter(lambda: None))
        solution.start()
        return solution


class MaxSat(MaxCsp):
    title = "MAX-SAT"
