"""Gives the levers their turns, and keeps the history of the bound from the other side."""

from collections.abc import Callable
from functools import cached_property
from random import Random
from time import process_time
from typing import TYPE_CHECKING

from solvers.classic.posting.structure import Structure
from solvers.configuration import Configuration
from solvers.engine.network import Network
from solvers.native.optimisation.goal import Goal
from solvers.native.optimisation.terms import slopes_of, terms_of
from solvers.native.searcher import Searcher
from solvers.search.tree import Arm

if TYPE_CHECKING:
    from solvers.native.optimisation.lever import Lever

AHEAD, FAVOUR = 10, 3  # a lever that gains so much faster than the others gets so much more work
STUCK = 6  # rounds without a solution


class Optimiser:
    """`duals` holds the CPU time and the value of each tighter bound, and `on_dual` hears of it."""

    def __init__(
        self,
        network: Network,
        structure: Structure,
        configuration: Configuration,
        random: Random,
        record: Callable[[], None],
    ) -> None:
        assert structure.problem.objective
        terms = terms_of(network)
        slopes = slopes_of(structure.problem.objective, terms)
        main = Searcher(network, structure, configuration, random, record, slopes)
        self.goal = Goal(main, structure, configuration, terms, slopes, random, self._note)
        self.duals: list[tuple[float, int]] = []
        self.on_dual: Callable[[int], None] | None = None
        self._turn_ended = self._rounds = 0

    @cached_property
    def levers(self) -> list["Lever"]:
        from solvers.native.optimisation.around import Surroundings
        from solvers.native.optimisation.branching import Branching
        from solvers.native.optimisation.cores import Cores
        from solvers.native.optimisation.goal import LARGEST_COPY
        from solvers.native.optimisation.probing import Leading, Probing

        goal, options = self.goal, self.goal.options
        summed = len(goal.terms.weights) > 1
        wanted: list[tuple[object, Callable[[Goal], Lever]]] = [
            (options.relaxation, Branching),
            (options.probing, Leading),
            (options.neighbourhood, Surroundings),
            (options.cores and summed and goal.copy_work < LARGEST_COPY, Cores),
            (options.probing, Probing),
        ]
        return [make(goal) for on, make in wanted if on]

    def begin(self) -> None:
        self.goal.improver.end_streak()
        self._turn_ended = self.goal.work()

    def take_turn(self, arm: Arm) -> None:
        """At the root, after a round of this arm."""
        goal = self.goal
        goal.arms[arm.clauses], work = arm, goal.work() - self._turn_ended
        self._rounds += 1
        goal.improver.stuck = goal.best is None and self._rounds >= STUCK
        self._note(goal.least())
        for lever in self.levers:
            lever.take_turn(work * self._favour(lever))
        self._turn_ended = goal.work()

    def end(self) -> None:
        """The search is complete."""
        if self.goal.best is not None:
            self._note(self.goal.best)

    def _favour(self, lever: "Lever") -> float:
        """Small gains can come for ever. They give way while another lever makes large ones."""
        lively = [one.rate for one in self.levers if one is not lever and one.freshness() > 0.4]
        if max(lively, default=0) > AHEAD * lever.rate > 0:
            return 1 / FAVOUR
        return FAVOUR if lever.rate > AHEAD * max(lively, default=0) > 0 else 1

    def _note(self, least: int) -> None:
        sign = self.goal.improver.sign
        if not self.duals or least > sign * self.duals[-1][1]:
            self.duals.append((process_time(), sign * least))
            if self.on_dual:
                self.on_dual(sign * least)
