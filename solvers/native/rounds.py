"""A whole search: sampling, then rounds between restarts, with branch and bound across them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from operator import sub
from random import Random
from time import process_time
from typing import TYPE_CHECKING

from solvers.classic.posting.structure import Structure
from solvers.configuration import Configuration
from solvers.engine.meter import NO_LIMIT
from solvers.engine.network import Network
from solvers.native.restarts import Cutoffs, Rewards
from solvers.native.scouts import Scouts
from solvers.native.searcher import Searcher, SettledError, unless_settled
from solvers.native.timeline import Timeline
from solvers.policies import Round
from solvers.search.tree import EXHAUSTED, SOLVED, Arm

if TYPE_CHECKING:
    from solvers.native.optimisation.optimiser import Optimiser

OnSolution = Callable[[Sequence[int], int | None], None]


class Rounds:
    """Takes a network at its first fixed point. What it has found survives a StoppedError.
    `bounds` holds the CPU time and the objective of each improvement."""

    def __init__(
        self,
        network: Network,
        structure: Structure,
        configuration: Configuration,
        seed: int,
        all_solutions: bool,
        on_solution: OnSolution | None,
    ) -> None:
        self.options = configuration.options
        self.network, self.all_solutions, self.on_solution = network, all_solutions, on_solution
        random = Random(str(seed))
        self.optimiser: Optimiser | None = None
        if network.objective is None or all_solutions:
            self.main = Searcher(
                network, structure, configuration, random, self._record, counting=all_solutions
            )
        else:
            from solvers.native.optimisation import optimiser

            self.optimiser = optimiser.Optimiser(
                network, structure, configuration, random, self._record
            )
            self.main = self.optimiser.goal.main
        self.state, self.search = self.main.state, self.main.search
        self.portfolio = self.main.portfolio
        self.scouts = Scouts(self.search, structure.problem, self.options, self.main.found)
        self.cutoffs = Cutoffs(configuration, self.state)
        self.rewards = Rewards(configuration, self.state)
        self.restarts = [0, 0]  # of the rounds that learn no clauses, and of those that do
        self.solutions = 0
        self.bounds: list[tuple[float, int]] = []
        self._best: list[int] | None = None
        self.lent: Sequence[int] | None = None  # given to `on_solution` in place of a copy
        self.timeline: Timeline | None = None

    def solution(self) -> list[int] | None:
        """The best, or the latest if there is no objective."""
        return self._best or (self._values() if self.solutions else None)

    def finish(self) -> None:
        """Returns once the question is settled."""
        if self.all_solutions:
            arm = self.portfolio.choose()
            self.search.begin(arm)
            while self.search.explore(arm, NO_LIMIT, NO_LIMIT) == SOLVED:
                self._record()
        else:
            with suppress(SettledError):
                while True:
                    self._sample()
                    self.scouts.take_turn(self.solutions)
                    self._round()

    def _sample(self) -> None:
        before = self.main.work()
        for arm in self.portfolio.probes(self.main.work):
            unless_settled(self.search.begin(arm))
            self.state.swap_phases(phases := self.portfolio.phases(arm))
            self.state.sampling = True
            end = self.search.explore(arm, NO_LIMIT, NO_LIMIT)
            self.state.sampling = False
            if end == SOLVED:
                self.main.found()
                unless_settled(self.optimiser is not None)
            self.main.restart()
            self.state.swap_phases(phases)
        if self.optimiser and (self.main.work() > before or not any(self.restarts)):
            self.optimiser.begin()

    def _round(self) -> None:
        options, cutoffs, before = self.options, self.cutoffs, self._totals()
        arm = self.portfolio.choose()
        # Glucose's cutoff never grows, so in nodes it could end every round before a failure.
        glucose = arm.clauses and options.restarts == "glucose"
        unless_settled(self.search.begin(arm, glucose))
        cutoff, counted = cutoffs.current(arm.clauses), "fails" if glucose else options.restart_on
        self.state.swap_phases(phases := self.portfolio.phases(arm))
        if self.timeline:
            self.timeline.begin(arm.clauses, cutoff, counted)
        unless_settled(self.main.play(arm, lambda: self._limits(cutoff, counted)) != EXHAUSTED)
        if self.timeline:
            self.timeline.cut()
        self._restart(arm)
        self.state.swap_phases(phases)
        played = self._since(before)
        reward = self.rewards.of(played, self.search.explored_space())
        if self.timeline:
            self.timeline.rewarded(reward)
        if self.optimiser:
            self.optimiser.take_turn(arm)
        if options.rewind and self._since(before).solutions:
            cutoffs.rewind(arm.clauses)
        if not self.portfolio.reward(reward, played):
            cutoffs.advance(arm.clauses, played)

    def _restart(self, arm: Arm) -> None:
        options = self.options
        self.restarts[arm.clauses] += 1
        unless_settled(self.search.restart())
        since = self.restarts[arm.clauses] - options.flush
        due = options.flush and since >= 0 and since % options.flush_every == 0
        forgetting = self.portfolio.forgetting(arm.clauses) if due else []
        for order in self.portfolio.orders:
            order.restarted()
            if any(order is other for other in forgetting):
                order.flush()

    def _totals(self) -> Round:
        state, memory = self.state, self.main.memory
        literals = memory.used.literals if memory and memory.used else 0
        counts = state.nodes, state.failures, literals, self.solutions
        return Round(self.network.meter.checks, *counts, self.main.work())

    def _since(self, before: Round) -> Round:
        return Round._make(map(sub, self._totals(), before))

    def _limits(self, cutoff: int, counted: str) -> tuple[int, int]:
        switch = self.portfolio.next_switch()
        if counted == "nodes":
            return min(self.state.nodes + cutoff, switch), NO_LIMIT
        return switch, self.state.failures + cutoff

    def _record(self) -> None:
        self.solutions += 1
        objective = None
        if (x := self.network.objective) is not None:
            objective, sign = self.search.solution[x.id], 1 if self.network.minimize else -1
            if not self.bounds or sign * objective < sign * self.bounds[-1][1]:
                self.bounds.append((process_time(), objective))
                self._best = self._values() if self.all_solutions else None
        if self.on_solution:
            self.on_solution(self.lent or self._values(), objective)

    def _values(self) -> list[int]:
        return list(self.search.solution[: self.network.declared])
