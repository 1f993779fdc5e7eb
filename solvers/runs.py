"""A whole search: sampling, then runs between restarts, with branch and bound across them."""

from collections.abc import Callable
from math import log
from random import Random
from time import process_time

from solvers.configuration import Configuration
from solvers.configuration.options import Options
from solvers.engine.branchers import DWay, TwoWay
from solvers.engine.meter import NO_LIMIT
from solvers.engine.network import Network
from solvers.engine.nogoods import Nogoods
from solvers.engine.search import EXHAUSTED, SOLVED, Arm, Search
from solvers.engine.state import State
from solvers.engine.variable import Variable
from solvers.portfolio import Portfolio
from solvers.restarts import cutoffs
from solvers.structure import Structure

OnSolution = Callable[[list[int], int | None], None]
BRANCHERS = {"2-way": TwoWay, "d-way": DWay}
LONGEST_RUN = 1e18
LARGEST_LOG = 709.78  # of a floating-point number


def esb(nodes: int, space: float, capped: bool) -> float:
    """The explored-subtree reward. `space` is the log of the product of the domains branched on."""
    if space <= 0 or nodes == 0:
        return 0.0
    return min(1.0, log(nodes) / (min(space, LARGEST_LOG) if capped else space))


class Runs:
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
        nogoods = Nogoods(network) if options.nogoods and not all_solutions else None
        candidates = _candidates(network, options, random)
        self.state = State(network, candidates, random.getrandbits(62), options.ties == "random")
        self.state.structure = structure
        brancher = BRANCHERS[options.branching](self.state, options.backjumping)
        self.search = Search(self.state, brancher, nogoods, options.last_conflict)
        self.search.split = options.split
        self.search.saving = options.saving and not all_solutions
        if configuration.sources:  # a user's order may take long over one node
            self.search.poll_mask = 0
        self.portfolio = Portfolio(configuration, self.state, random)
        self.restarts = self.solutions = 0
        self.bounds: list[tuple[float, int]] = []
        self._best: list[int] | None = None
        self._sign = 1 if network.minimize else -1
        self._streak = self._step = 0

    def solution(self) -> list[int] | None:
        """The best, or the latest if there is no objective."""
        return self._best or (self._values() if self.solutions else None)

    def finish(self) -> None:
        """Returns once the question is settled."""
        if self.all_solutions:
            arm = self.portfolio.choose()
            while self.search.run(arm, NO_LIMIT, NO_LIMIT) == SOLVED:
                self._record()
        elif self._sample():
            self._restart_until_settled()

    def _sample(self) -> bool:
        for arm in self.portfolio.probes():
            self.state.sampling = True
            end = self.search.run(arm, NO_LIMIT, NO_LIMIT)
            self.state.sampling = False
            if (end == SOLVED and not self._record()) or not self.search.restart():
                return False
        self.search.explored_space()
        self._streak = self._step = 0
        return True

    def _restart_until_settled(self) -> None:
        options, series = self.options, cutoffs(self.options)
        cutoff = next(series)
        while True:
            nodes, solutions = self.state.nodes, self.solutions
            arm = self.portfolio.choose()
            if not self._run(arm, int(min(cutoff, LONGEST_RUN))):
                return
            self.restarts += 1
            if not self.search.restart():
                return
            since = self.restarts - options.flush
            for order in self.portfolio.orders:
                order.restarted()
                if options.flush and since >= 0 and since % options.flush_every == 0:
                    order.flush()
            reward = esb(self.state.nodes - nodes, self.search.explored_space(), options.reward_cap)
            if options.rewind and self.solutions > solutions:
                series = cutoffs(options)
            if not self.portfolio.reward(reward):
                cutoff = next(series)

    def _run(self, arm: Arm, cutoff: int) -> bool:
        """True if it was cut off. Returning to the root after a solution renews the cutoff."""
        limits = self._limits(cutoff)
        while (end := self.search.run(arm, *limits)) == SOLVED:
            if not self._record():
                return False
            if self._step or self.options.restart_on_solution:
                if not self.search.restart():
                    return False
                self._leap()
                limits = self._limits(cutoff)
        self._streak = self._step = 0
        return end != EXHAUSTED

    def _limits(self, cutoff: int) -> tuple[int, int]:
        switch = self.portfolio.next_switch()
        if self.options.restart_on == "nodes":
            return min(self.state.nodes + cutoff, switch), NO_LIMIT
        return switch, self.state.failures + cutoff

    def _leap(self) -> None:
        """Asks first for a solution better by the whole step. Being a decision, that can be
        refuted like any other, so the search stays complete."""
        x = self.network.objective
        assert x is not None
        best = self.bounds[-1][1]
        self._step = min(self._step, (x.hi - x.lo) // 2)
        target = best - self._sign * self._step
        if x.lo < target < x.hi:
            self.search.aim(x, *((x.lo, target) if self.network.minimize else (target, x.hi)))

    def _record(self) -> bool:
        """Takes note of a solution. True if a better one is wanted."""
        self.solutions += 1
        x = self.network.objective
        objective = None if x is None else self.search.solution[x.id]
        if objective is not None:
            self._improve(objective)
        if self.on_solution:
            self.on_solution(self._values(), objective)
        return objective is not None

    def _improve(self, objective: int) -> None:
        gain = self._sign * (self.bounds[-1][1] - objective) if self.bounds else 1
        if gain <= 0:
            return
        self.bounds.append((process_time(), objective))
        if self.all_solutions:
            self._best = self._values()
            return
        self.search.require(objective - self._sign)
        self._streak = self._streak + 1 if gain >= self._step else 0
        self._step = 2 * gain if 0 < self.options.leap <= self._streak else 0

    def _values(self) -> list[int]:
        return list(self.search.solution[: self.network.declared])


def _candidates(network: Network, options: Options, random: Random) -> list[Variable]:
    largest = {"none": 0, "binary": 2, "all": NO_LIMIT}[options.auxiliary]
    barred = None if options.branch_objective else network.objective
    declared = network.variables[: network.declared]
    if options.shuffle:
        random.shuffle(declared)
    auxiliary = [x for x in network.variables[network.declared :] if x.size <= largest]
    return [x for x in declared + auxiliary if x.size > 1 and x is not barred]
