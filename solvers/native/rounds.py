"""A whole search: sampling, then rounds between restarts, with branch and bound across them."""

from collections.abc import Callable, Sequence
from operator import sub
from random import Random

from solvers.classic.posting.structure import Structure
from solvers.configuration import Configuration
from solvers.configuration.options import Options
from solvers.engine.meter import NO_LIMIT
from solvers.engine.network import Network
from solvers.engine.state import State
from solvers.engine.variable import Variable
from solvers.native.optimising import Optimiser
from solvers.native.portfolio import Portfolio
from solvers.native.restarts import Cutoffs, Rewards
from solvers.native.timeline import Timeline
from solvers.policies import Round
from solvers.propagators.throttled import Throttled
from solvers.search.branchers import DWay, TwoWay
from solvers.search.memory import Memory
from solvers.search.tree import EXHAUSTED, SOLVED, Arm, Search

OnSolution = Callable[[Sequence[int], int | None], None]
BRANCHERS = {"2-way": TwoWay, "d-way": DWay}


class Rounds:
    """Takes a network at its first fixed point. What it has found survives a StoppedError."""

    def __init__(
        self,
        network: Network,
        structure: Structure,
        configuration: Configuration,
        seed: int,
        all_solutions: bool,
        on_solution: OnSolution | None,
    ) -> None:
        self.options = options = configuration.options
        self.network, self.all_solutions, self.on_solution = network, all_solutions, on_solution
        random = Random(str(seed))
        candidates = _candidates(network, options, random)
        self.state = State(network, candidates, random.getrandbits(62), options.ties == "random")
        structure.attach(self.state)
        nogoods, memory = options.nogoods and not all_solutions, None
        if nogoods or configuration.learns:
            memory = Memory(self.state, nogoods, options.clause_mb)
        brancher = BRANCHERS[options.branching](self.state, options.backjumping)
        self.search = Search(self.state, brancher, memory, options.last_conflict)
        self.search.split = options.split
        if configuration.interpreted:  # a user's order may take long over one node
            self.search.poll_mask = 0
        self.portfolio = Portfolio(
            configuration, structure.problem, self.state, random, presolve=not all_solutions
        )
        self.cutoffs = Cutoffs(configuration, self.state)
        self.rewards = Rewards(configuration, self.state)
        self.restarts = [0, 0]  # of the rounds that learn no clauses, and of those that do
        self.solutions = 0
        self._best: list[int] | None = None
        self.lent: Sequence[int] | None = None  # given to `on_solution` in place of a copy
        self.timeline: Timeline | None = None
        self.optimiser = None
        if network.objective is not None:
            self.optimiser = Optimiser(self.search, structure.problem, options, random)
        self.bounds = self.optimiser.bounds if self.optimiser else []
        for propagator in network.propagators if options.patience else ():
            if isinstance(propagator, Throttled) and propagator.optional:
                propagator.patience = options.patience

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
        elif self._sample():
            self._restart_until_settled()

    def _sample(self) -> bool:
        for arm in self.portfolio.probes():
            self.search.begin(arm)
            self.state.sampling = True
            end = self.search.explore(arm, NO_LIMIT, NO_LIMIT)
            self.state.sampling = False
            if end == SOLVED:
                self._record()
            if (end == SOLVED and not self.optimiser) or not self.search.restart():
                return False
        self.search.explored_space()
        if self.optimiser:
            self.optimiser.end_streak()
        return True

    def _restart_until_settled(self) -> None:
        options, cutoffs = self.options, self.cutoffs
        while not self.portfolio.presolved() or self._sample():
            before = self._totals()
            arm = self.portfolio.choose()
            if not self.search.begin(arm):
                return
            # Glucose's cutoff never grows, so in nodes it could end every round before a failure.
            self.search.glucose = arm.clauses and options.restarts == "glucose"
            counted = "fails" if self.search.glucose else options.restart_on
            if self.timeline:
                self.timeline.begin(arm.clauses, cutoffs.current(arm.clauses), counted)
            if not self._play(arm, cutoffs.current(arm.clauses), counted):
                return
            if self.timeline:
                self.timeline.cut()
            self.search.glucose = False  # a neighbourhood keeps to its own cutoff
            if not self._restart(arm):
                return
            played = self._since(before)
            reward = self.rewards.of(played, self.search.explored_space())
            if self.timeline:
                self.timeline.rewarded(reward)
            if not self._search_around(arm, played.checks):
                return
            around = self._since(before)
            played = played._replace(checks=around.checks, solutions=around.solutions)
            if options.rewind and played.solutions:
                cutoffs.rewind(arm.clauses)
            if not self.portfolio.reward(reward, played):
                cutoffs.advance(arm.clauses, played)

    def _restart(self, arm: Arm) -> bool:
        options = self.options
        self.restarts[arm.clauses] += 1
        if not self.search.restart():
            return False
        since = self.restarts[arm.clauses] - options.flush
        due = options.flush and since >= 0 and since % options.flush_every == 0
        forgetting = self.portfolio.forgetting(arm.clauses) if due else []
        for order in self.portfolio.orders:
            order.restarted()
            if any(order is other for other in forgetting):
                order.flush()
        return True

    def _totals(self) -> Round:
        state, memory = self.state, self.search.memory
        literals = memory.used.literals if memory and memory.used else 0
        checks = self.network.meter.checks
        return Round(checks, state.nodes, state.failures, literals, self.solutions)

    def _since(self, before: Round) -> Round:
        return Round._make(map(sub, self._totals(), before))

    def _search_around(self, arm: Arm, checks: int) -> bool:
        """False if that settles the question."""
        around = self.optimiser.around if self.optimiser and self.bounds else None
        if around:
            around.fund(checks)
        known = len(self.bounds)
        while around and around.enter():
            if not self._play(arm, self.options.neighbourhood, "fails"):
                return False
            self.search.brancher.unwind()  # its nogoods would be too long to be of use
            if not self.search.restart():
                return False
            self.search.explored_space()
            around.leave(len(self.bounds) > known)
            known = len(self.bounds)
        return True

    def _play(self, arm: Arm, cutoff: int, counted: str) -> bool:
        """True if it was cut off. Returning to the root after a solution renews the cutoff."""
        optimiser, limits = self.optimiser, self._limits(cutoff, counted)
        arm = optimiser.guided(arm) if optimiser else arm
        while (end := self.search.explore(arm, *limits)) == SOLVED:
            self._record()
            if optimiser is None:
                return False
            if optimiser.step or self.options.restart_on_solution:
                if not self.search.restart():
                    return False
                optimiser.leap()
                limits = self._limits(cutoff, counted)
        if optimiser:
            optimiser.end_streak()
        return end != EXHAUSTED

    def _limits(self, cutoff: int, counted: str) -> tuple[int, int]:
        switch = self.portfolio.next_switch()
        if counted == "nodes":
            return min(self.state.nodes + cutoff, switch), NO_LIMIT
        return switch, self.state.failures + cutoff

    def _record(self) -> None:
        self.solutions += 1
        objective = None
        if self.optimiser:
            objective = self.search.solution[self.optimiser.objective.id]
            improves = self.optimiser.improves(objective)
            if improves and self.all_solutions:
                self._best = self._values()
            elif improves:
                self.optimiser.demand_better()
        if self.on_solution:
            self.on_solution(self.lent or self._values(), objective)

    def _values(self) -> list[int]:
        return list(self.search.solution[: self.network.declared])


def _candidates(network: Network, options: Options, random: Random) -> list[Variable]:
    largest = {"none": 0, "binary": 2, "all": NO_LIMIT}[options.auxiliary]
    barred = None if options.branch_objective else network.objective
    declared = network.variables[: network.declared]
    if options.shuffle:
        random.shuffle(declared)
    switches = set(network.switches)
    auxiliary = [
        x for x in network.variables[network.declared :] if x.size <= largest or x in switches
    ]
    return [x for x in declared + auxiliary if x.size > 1 and x is not barred]
