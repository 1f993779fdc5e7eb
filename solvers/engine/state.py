"""The search as heuristics see it."""

from typing import Final, final

from librt.random import Random
from librt.vecs import vec
from mypy_extensions import i64

from solvers.engine.history import History
from solvers.engine.incidence import Incidence, propagator_incidence
from solvers.engine.journal import Journal
from solvers.engine.network import Network
from solvers.engine.propagator import Propagator
from solvers.engine.variable import Variable


@final
class State:
    """`candidates` are the variables that an order may choose, first among equals first.
    `x.place` is a variable's position there, or -1.

    `failures` and `nodes` count from the start of the search, and `depth` the positive decisions
    in force. Draw from `random`, so that a seed repeats the run.
    """

    def __init__(
        self, network: Network, candidates: list[Variable], seed: i64, random_ties: bool
    ) -> None:
        self.network: Final = network
        self.trail: Final = network.trail
        self.queue: Final = network.queue
        self.variables: Final = vec[Variable](network.variables)
        self.candidates: Final = vec[Variable](candidates)
        self.random: Final = Random(seed)
        self.random_ties: Final = random_ties
        history = History(network.queue.variables)
        self.history: Final = history
        self.journal: Final = Journal(history)
        self.nodes: i64 = 0
        self.failures: i64 = 0
        self.depth: i64 = 0
        self.sampling = False
        self.branch_began: i64 = 0  # on the queue's clock
        self.shared: Final[dict[type, object]] = {}  # what several orders use, by its class
        self._incidence: Incidence | None = None
        self._phases: Final[dict[int, vec[i64]]] = {}
        self._constraints: Final[list[list[Propagator]]] = []
        for place in range(len(self.candidates)):
            self.candidates[place].place = place

    def keep_history(self, journal: bool, whole: bool, explained: bool) -> None:
        """At the root: says how much of it will be read."""
        history = self.history
        history.whole, history.explained = whole or explained, explained
        self.trail.history = history if history.whole else None
        self.queue.history = history if history.whole or journal else None

    def begin_branch(self) -> None:
        """A decision or a refutation comes next."""
        self.branch_began = self.queue.clock
        self.history.begin_branch(self.trail.level)

    def swap_phases(self, which: i64) -> None:
        """Exchanges the values that the variables last had for another set, at first a copy.
        Set 0 is the variables' own."""
        if which == 0:
            return
        if which not in self._phases:
            self._phases[which] = vec[i64]([x.phase for x in self.variables])
        others = self._phases[which]
        self.queue.meter.note(len(others))
        for number in range(len(others)):
            x, phase = self.variables[number], others[number]
            others[number] = x.phase
            x.phase = phase

    def was_free(self, x: Variable) -> bool:
        """Whether x had several values before the current decision or refutation."""
        return x.size > 1 or x.changed_at > self.branch_began

    def constraints(self, x: Variable) -> list[Propagator]:
        """Those with x in their scope, each once. The list must not be changed."""
        lists = self._constraints
        if len(lists) == 0:
            lists.extend([[] for _ in range(len(self.variables))])
            for propagator in self.network.propagators:
                for y in propagator.scope:
                    own = lists[y.id]
                    if len(own) == 0 or own[-1] is not propagator:
                        own.append(propagator)
        return lists[x.id]

    def degree(self, x: Variable) -> int:
        return len(self.constraints(x))

    def dynamic_degree(self, x: Variable) -> int:
        """Its constraints that have another free variable."""
        count = 0
        for propagator in self.constraints(x):
            self.queue.meter.note(len(propagator.scope))
            for y in propagator.scope:
                if y.size > 1 and y is not x:
                    count += 1
                    break
        return count

    def incidence(self) -> Incidence:
        """Ask for it first at the root."""
        if self._incidence is None:
            self._incidence = propagator_incidence(self.network)
        return self._incidence
