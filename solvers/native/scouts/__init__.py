"""Incomplete searches that look for solutions between the rounds of the tree search."""

from collections.abc import Callable
from random import Random
from typing import TYPE_CHECKING

from solvers.configuration.options import Options
from solvers.model.problem import Problem
from solvers.native.scouts.judge import Judge
from solvers.native.scouts.schedules import Schedules
from solvers.search.tree import Search

if TYPE_CHECKING:
    from solvers.native.scouts.walk import Walk


class Scouts:
    """They cost nothing until the tree search has spent `scout_after` checks. `record` hears of
    each solution that the engine has confirmed, which is then in `search.solution`."""

    def __init__(
        self, search: Search, problem: Problem, options: Options, record: Callable[[], None]
    ) -> None:
        self._problem = problem
        self._head_start = options.scout_after if options.restarts != "none" else 0
        self._meter = search.queue.meter
        self._began = self._meter.checks
        self._judge = Judge(search, record)
        self._schedules = Schedules(self._judge) if self._head_start else None
        self._walk: Walk | None = None

    def take_turn(self, solutions: int) -> None:
        """At the root, with so many solutions found so far. It may raise SettledError."""
        if not self._head_start:
            return
        spent = self._meter.checks - self._began
        self._judge.solutions = solutions
        # Where one dive alone would outlast the head start, there is no waiting for it.
        if self._schedules and spent + self._schedules.dive_checks >= self._head_start:
            self._schedules.run()
            self._schedules = None
        if spent >= self._head_start:
            self._walker().take_turn()

    def _walker(self) -> "Walk":
        if self._walk is None:
            from solvers.native.scouts.walk import Walk  # easy runs end sooner without it

            # Runs differ by their seeds only if their tree searches do.
            random = Random(f"{self._meter.checks} {self._judge.state.nodes}")
            self._walk = Walk(self._judge, self._problem, self._head_start, random)
        return self._walk
