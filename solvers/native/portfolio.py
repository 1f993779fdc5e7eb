"""The orders and policies of a configuration, alive for one search."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from random import Random
from typing import Any

from solvers.classic.hyper import Hyper, HyperValues
from solvers.configuration import Configuration
from solvers.configuration.parts import Part
from solvers.engine.meter import NO_LIMIT
from solvers.engine.state import State
from solvers.heuristics.base import Heuristic, ValueOrder, VariableOrder
from solvers.heuristics.values import RandomValue
from solvers.model.problem import Problem
from solvers.outcome import Outcome
from solvers.policies import Policy, Round, Share
from solvers.search.tree import Arm

Choices = list[tuple[Policy, int]]


def descend(part: Part, live: Mapping[int, Any]) -> tuple[list[Part], Choices]:
    """The parts from this one down to a leaf, and what each policy on the way chose.
    `live` has the policies by the identity of their parts."""
    path, choices = [part], []
    while part.kind == "policy":
        policy = live[id(part)]
        arm = policy.choose()
        if arm not in range(len(part.arms)):
            raise ValueError(f"the policy chose {arm!r}, not an arm below {len(part.arms)}")
        choices.append((policy, arm))
        path.append(part := part.arms[arm])
    return path, choices


class Portfolio:
    """Arms that name the same order with the same parameters share what it learns.

    If the root shares out work, its arms are kept apart, so that each costs only its share and
    searches much as it would alone: an arm has its own saved values, hears only of its own
    failures, and dives in its own time."""

    def __init__(
        self,
        configuration: Configuration,
        problem: Problem,
        state: State,
        random: Random,
        presolve: bool = True,
    ) -> None:
        self._configuration, self._problem, self._random = configuration, problem, random
        self.trace = configuration.options.trace
        self.state, self.clauses = state, configuration.options.clauses
        self.shared = configuration.options.learning == "shared"
        self.plays: Counter[str] = Counter()
        self._choices: Choices = []
        self._made: dict[str, Heuristic] = {}
        self._unsampled: set[int] = set()  # identities of orders that may still ask for a dive
        self._begin(presolve)

    def _begin(self, presolve: bool) -> None:
        configuration, state, random = self._configuration, self.state, self._random
        self.root, self._presolving = configuration.root, False
        if configuration.models:  # other runs start sooner without this import
            from solvers.native.selection import chooser, presolver, settle

            first = presolver(self.root) if presolve else None
            self.root = first or settle(self.root, self._problem, state)
            self._presolving = first is not None
        self._live: dict[int, Any] = {}  # by the identity of the part
        self._arms: dict[tuple[int, int, bool, int], Arm] = {}
        orders: dict[str, Heuristic] = {}
        parts = list(self.root.walk())
        for part in parts:
            if part.trained:
                continue
            make = configuration.load(part)
            if part.kind == "policy":
                own = Random(random.getrandbits(64))
                self._live[id(part)] = make(len(part.arms), own, **part.parameters)
                continue
            key = repr((part.kind, part.file, part.name, part.parameters))
            if key not in orders:
                orders[key] = self._made.get(key) or make(state, **part.parameters)
            self._live[id(part)] = orders[key]
        for part in parts:
            if part.trained:
                arms = [self._live[id(arm)] for arm in part.arms]
                self._live[id(part)] = chooser(part, state, arms, configuration.options)
        self._top = self.root
        while self._top.trained and self._top.kind == "policy" and len(self._top.arms) == 1:
            (self._top,) = self._top.arms  # all that a model has picked
        top = self._live[id(self._top)]
        # Only this rule tells beforehand whose turn it is.
        self._share = top if isinstance(top, Share) and type(top).choose is Share.choose else None
        self._sharer = 0  # the arm of `_share` whose turn it is
        self._unsampled = {
            id(order)
            for key, order in orders.items()
            if isinstance(order, VariableOrder)
            and (key not in self._made or id(order) in self._unsampled)
        }
        self._made, self.orders = orders, list(orders.values())
        if not all(hasattr(order, "state") for order in self.orders):
            raise TypeError("an order's constructor must call super().__init__(state)")

    def probes(self, work: Callable[[], int]) -> Iterator[Arm]:
        """At the root, before each round: an arm for each dive that is due. An order dives within
        its presolving turn or its share of the work, or just before its first turn in a hedge, so
        that costly sampling cannot keep the others waiting. Under other policies, all dive before
        the first round."""
        while self._presolving:
            if (turns := self._live[id(self.root)]).over:
                self._begin(False)
            elif arm := self._probe(self.root.arms[turns.choose()]):
                yield arm
            else:
                return
        if (share := self._share) is None:
            top = self._live[id(self._top)]
            hedged = self._top.trained and isinstance(top, Share)
            while arm := self._probe(self._top.arms[top.behind()] if hedged else self.root):
                yield arm
            return
        while self._unsampled:
            self._sharer, before = share.behind(), work()
            if arm := self._probe(self._top.arms[self._sharer]):
                yield arm
            elif work() == before:
                return
            share.charge(self._sharer, work() - before)

    def _probe(self, part: Part) -> Arm | None:
        """The next dive that an order in this part asks for. Value orders may learn from it."""
        for one in part.walk() if self._unsampled else ():
            if id(order := self._live[id(one)]) in self._unsampled:
                if order.wants_probe():
                    values = [other for other in self._near() if isinstance(other, ValueOrder)]
                    return self._arm(order, RandomValue(self.state), [order, *values])
                self._unsampled.remove(id(order))
        return None

    def choose(self) -> Arm:
        self._choices = []
        leaf, value, clauses = self._descend(self.root)
        assert value is not None
        variables, values = self._live[id(leaf)], self._live[id(self._descend(value)[0])]
        if self.root.kind == "policy":
            self.plays[self.root.arms[self._choices[0][1]].text] += 1
        self._sharer = next((at for policy, at in self._choices if policy is self._share), 0)
        key = id(variables), id(values), clauses, self._sharer
        if key not in self._arms:
            owners = [variables, values]
            if leaf.trained:
                by_choice = [self._live[id(a.value)] if a.value else values for a in leaf.arms]
                values = HyperValues(self.state, variables, by_choice)
                owners = list(dict.fromkeys([*(self._live[id(a)] for a in leaf.arms), *by_choice]))
            self._arms[key] = self._arm(variables, values, owners, clauses)
        return self._arms[key]

    def phases(self, arm: Arm) -> int:
        """Which set of saved values this latest arm uses. Each kind of round goes on from where
        the last of its own kind was, and so does each arm that has a share of the work."""
        return 2 * self._sharer + arm.clauses

    def forgetting(self, clauses: bool) -> list[Heuristic]:
        """The orders that a flush concerns. Rounds that learn count their restarts apart from the
        others, so it spares an order that has led only rounds of the other kind."""
        led = {
            kind: {id(o) for arm in self._arms.values() if arm.clauses == kind for o in arm.owners}
            for kind in (False, True)
        }
        return [order for order in self.orders if id(order) not in led[not clauses] - led[clauses]]

    def choices(self) -> list[tuple[Part, Policy, int]]:
        """Each policy that had a say in the current round, with its part and the arm it chose."""
        parts = {id(self._live[id(part)]): part for part in self.root.walk()}
        return [(parts[id(policy)], policy, arm) for policy, arm in self._choices]

    def next_switch(self) -> int:
        """The count of nodes at which a policy wants the current round to end."""
        return min([policy.until for policy, _ in self._choices], default=NO_LIMIT)

    def report_choices(self, outcome: Outcome) -> None:
        """For a configuration that is one trained file, choosing at every node."""
        if isinstance(hyper := self._live[id(self.root)], Hyper):
            from solvers.native.selection import report

            report(self.root, hyper, self.trace > 0, outcome)

    def reward(self, reward: float, played: Round) -> bool:
        """Tells every policy that had a say in the round. True if one wants its cutoff again."""
        for policy, arm in self._choices:
            policy.last_round = played
            policy.reward(arm, reward)
        return any(policy.holds_cutoff for policy, _ in self._choices)

    def _descend(self, part: Part) -> tuple[Part, Part | None, bool]:
        value, clauses = None, self.clauses
        path, choices = descend(part, self._live)
        self._choices += choices
        for part in path:
            value = part.value or value
            clauses = clauses if part.clauses is None else part.clauses
        return part, value, clauses

    def _arm(
        self,
        variables: VariableOrder,
        values: ValueOrder,
        owners: list[Heuristic],
        clauses: bool = False,
    ) -> Arm:
        return Arm(variables, values, owners, self._near() if self.shared else owners, clauses)

    def _near(self) -> list[Heuristic]:
        """The orders that the current arm is not kept apart from."""
        if self._share is None:
            return self.orders
        parts = [self._top.arms[self._sharer], self._top.value, self.root.value]
        near = {id(self._live[id(one)]) for part in parts if part for one in part.walk()}
        return [order for order in self.orders if id(order) in near]
