"""Weighted violation search, with a share of the checks that shrinks while it finds nothing."""

from random import Random

from solvers.errors import UnsupportedError
from solvers.local.violation.graph import Graph
from solvers.local.violation.problem import Setup
from solvers.model.problem import Problem
from solvers.native.scouts.judge import STEP_CHECKS, Judge
from solvers.support.numbers import luby

WORK_PER_CHECK = 4  # which makes a check take about as long as one of the tree search
SLICE = 1 << 20  # work between two looks at the clock and at what was found
ATTEMPT = 200  # the work of a short attempt, for each link of the graph
LEAST_ATTEMPT = 60_000_000
STYLES = [(3, 100.0, 100.0), (3, 1000.0, 10.0), (3, 10.0, 100.0)]  # depth, patience, memory
LEAST_SHARE = 0.03
SETUP_SHARE = 0.3
NEEDY = 10  # how much slower the share shrinks while an objective has no value at all
NEEDY_SETUP = 2
UNTRIED = 0.2  # what is left of a share while others have found solutions and it has not


class Walk:
    """It starts with as many checks as the tree search. After spending `head_start` of them in
    vain it has a quarter as many, after twice that a ninth, and so on. Its attempts follow Luby's
    series, and one that finds a solution goes on."""

    def __init__(self, judge: Judge, problem: Problem, head_start: int, random: Random) -> None:
        self._judge, self._meter, self._random = judge, judge.meter, random
        self._head_start = head_start
        network = judge.state.network
        self._graph = Graph(self._meter)
        variables = network.variables[: network.declared]
        self._setup = Setup(problem, variables, self._graph, random.getrandbits(62))
        self._ready = self._has_found = self.given_up = False
        self._left_at = self._meter.checks - head_start // 2
        self._credit = self._vain = 0.0
        self._attempts = self._attempt_ends = 0
        self._known = 0  # the solutions that there were when it last looked

    def take_turn(self) -> None:
        self._credit += float(self._meter.checks - self._left_at)
        while self._credit > 0 and not self.given_up:
            began, solutions = self._meter.checks, self._judge.solutions
            if ready := self._ready:
                self._walk()
            else:
                self._prepare()
            spent = float(self._meter.checks - began)
            self._credit -= spent / self._share()
            if self._judge.solutions > solutions or ready != self._ready:
                self._vain = 0.0
            else:
                self._vain += spent
        self._left_at = self._meter.checks

    def _share(self) -> float:
        judge = self._judge
        needy = judge.search.objective is not None and not judge.solutions
        most = UNTRIED if judge.solutions and not self._has_found else 1.0
        if not (self._ready or needy):
            return most * SETUP_SHARE
        patience = self._head_start * (1 if not needy else NEEDY if self._ready else NEEDY_SETUP)
        return max(LEAST_SHARE, most * (patience / (patience + self._vain)) ** 2)

    def _prepare(self) -> None:
        try:
            next(self._setup.steps)
        except StopIteration:
            self._ready, self.given_up = True, not self._setup.searched
        except (UnsupportedError, RecursionError):
            self.given_up = True

    def _walk(self) -> None:
        judge, search = self._judge, self._setup.search
        began, found = search.graph.work, search.solutions
        if judge.solutions > self._known or search.graph.work >= self._attempt_ends:
            self._start()
        search.run(search.graph.work + min(SLICE, self._head_start))
        self._meter.spend((search.graph.work - began) // WORK_PER_CHECK + 1)
        if search.solutions > found:
            confirmed = judge.confirm(zip(self._setup.searched, search.solution, strict=True))
            self._known, self._has_found = judge.solutions, self._has_found or confirmed
            self._attempt_ends = search.graph.work + self._length() if confirmed else 0

    def _length(self) -> int:
        return max(LEAST_ATTEMPT, ATTEMPT * self._graph.links) * luby(self._attempts)

    def _start(self) -> None:
        """From the best solution; if there is none, from random values, with flags off."""
        judge, search, searched = self._judge, self._setup.search, self._setup.searched
        if search.graph.work >= self._attempt_ends:
            self._attempts += 1
            self._attempt_ends = search.graph.work + self._length()
        best, objective = judge.search.solution, judge.search.objective
        if judge.solutions:
            values = [best[x.id] for x in searched]
        else:
            draw = self._random.randint
            values = [0 if (x.lo, x.hi) == (0, 1) else draw(x.lo, x.hi) for x in searched]
        self._meter.spend(STEP_CHECKS * len(values))
        search.start(values, *STYLES[(self._attempts - 1) % len(STYLES)])
        if objective is not None:
            search.require(objective.hi if judge.search.minimize else -objective.lo)
        self._known = judge.solutions
