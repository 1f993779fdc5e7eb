"""Local search as a solver."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from random import Random
from time import process_time
from typing import Protocol, runtime_checkable

from librt.random import Random as NativeRandom

from solvers.configuration import Configuration
from solvers.configuration.local import CLIMBERS
from solvers.configuration.parts import Part
from solvers.engine.meter import NO_LIMIT, Meter, StoppedError
from solvers.local.acceptance import RULES
from solvers.local.assignment import Assignment
from solvers.local.maxcsp.posting import lay_out
from solvers.local.moves import Move
from solvers.local.selectors import UniformChoice
from solvers.local.steering import Solution, Steering
from solvers.model.problem import Problem
from solvers.outcome import Descent, OnViolated, Outcome, Status, extend_descent

_FEW = 4096  # so many variables are copied in about the time that a callback takes


@runtime_checkable
class Keeper(Protocol):
    """An `on_violated` that also keeps the best assignment, in case the process is killed."""

    def keep(self, indices: Sequence[int], violated: int) -> None:
        """Each variable's position in its domain, good only during the call."""


class _SettledError(Exception):
    """No change can lower the cost."""


def steering(
    root: Part, moves: int, climbers: Sequence[int], solutions: Sequence[Solution], random: Random
) -> Steering:
    """Under this selector, or playing this one move. There is a solution for each of `searches`."""
    parameters = dict(root.parameters) if root.kind == "selector" else {}
    rule, horizon = RULES[parameters.pop("accept", "all")], parameters.pop("horizon", 1)
    if root.name == "ils":
        parameters["climbers"] = climbers
    make = root.load({}, False) if root.kind == "selector" else UniformChoice
    selector = make(moves, random.getrandbits(62), **parameters)
    rules = [rule(horizon, NativeRandom(random.getrandbits(62))) for _ in solutions]
    return Steering(solutions, selector, rules)


def searches(root: Part) -> range:
    return range(root.parameters.get("searches", 1))


class Assigned:
    """An assignment and its moves, as a `Solution`."""

    def __init__(self, problem: Problem, parts: Sequence[Part], seed: int, meter: Meter) -> None:
        self.state = state = Assignment(lay_out(problem, meter), meter, seed)
        self.moves: list[Move] = [part.load({}, False)(state, **part.parameters) for part in parts]

    @property
    def cost(self) -> int:
        return self.state.cost

    def start(self) -> None:
        self.state.randomise()
        self.state.save()
        self.state.accept()

    def apply(self, move: int) -> None:
        if len(self.state.free):
            self.moves[move].apply()

    def accept(self) -> None:
        self.state.accept()

    def reject(self) -> None:
        self.state.reject()

    def values(self) -> list[int]:
        return [self.state.value(x, index) for x, index in enumerate(self.state.indices)]


class LocalSearch:
    """Starts from random assignments. What it has found survives a StoppedError."""

    def __init__(self, problem: Problem, configuration: Configuration, seed: int, meter: Meter):
        self.problem, self.root, self.random = problem, configuration.root, Random(str(seed))
        self.parts = self.root.arms or (self.root,)
        self.solutions = [
            Assigned(problem, self.parts, self.random.getrandbits(62), meter)
            for _ in searches(self.root)
        ]
        self.state = self.solutions[0].state  # the one that has had the lowest cost
        self.plays: Iterable[int] = [0] * len(self.parts)
        self.node_limit = NO_LIMIT  # a node is a move
        self.descent: Descent = []
        self._keeper: Keeper | None = None  # while it lacks the best assignment
        self._keep_at = 0

    def _keep(self, *, now: bool = False) -> None:
        """A large assignment waits a check for each variable, or a descent would be quadratic."""
        state = self.state
        if self._keeper and (now or state.meter.checks >= self._keep_at):
            best = memoryview(state.best)
            self._keeper.keep(best, state.best_cost)
            self._keeper = None
            self._keep_at = state.meter.checks + len(best) if len(best) > _FEW else 0

    def finish(self, on_violated: OnViolated | None = None) -> None:
        """Returns only at the lowest cost possible: when no variable is in conflict."""
        keeper = on_violated if isinstance(on_violated, Keeper) else None

        def improved(state: Assignment, cost: int) -> None:
            if self.descent and cost >= self.descent[-1][2]:
                return
            self.state = state
            extend_descent(self.descent, process_time(), state.meter.checks, cost)
            if on_violated:
                on_violated(state.meter.checks, cost)
            self._keeper = keeper
            self._keep()
            if state.conflicts == 0:
                raise _SettledError

        try:
            with suppress(_SettledError):
                for solution in self.solutions:
                    solution.start()
                    solution.state.on_best = partial(improved, solution.state)
                    improved(solution.state, solution.cost)
                climbers = [at for at, part in enumerate(self.parts) if part.name in CLIMBERS]
                steered = steering(
                    self.root, len(self.parts), climbers, self.solutions, self.random
                )
                self.plays = steered.plays
                for _ in range(self.node_limit):
                    steered.play()
                    if self._keeper:
                        self._keep()
                raise StoppedError("nodes")
        finally:
            self._keep(now=True)

    def report(self, began: float, outcome: Outcome) -> None:
        """A problem's objective plays no part in the search. A solution merely has a value."""
        state = self.state
        if not self.descent:
            return
        outcome.nodes, outcome.violated = sum(self.plays), state.best_cost
        outcome.assignment = [state.value(x, index) for x, index in enumerate(state.best)]
        outcome.descent = [(time - began, checks, cost) for time, checks, cost in self.descent]
        for part, plays in zip(self.parts, self.plays, strict=True) if self.parts[1:] else ():
            outcome.plays[part.text] = outcome.plays.get(part.text, 0) + plays
        if state.best_cost == 0:
            with suppress(ZeroDivisionError):  # an undefined objective makes it no solution
                if self.problem.objective:
                    outcome.objective = self.problem.objective.value(outcome.assignment)
                    outcome.bounds = [(outcome.descent[-1][0], outcome.objective)]
                outcome.status, outcome.solution = Status.SAT, outcome.assignment
                outcome.solutions = 1
