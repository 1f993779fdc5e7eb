"""Policies choose an arm for each round. They act once a restart, so they are not compiled."""

from collections.abc import Callable, Sequence
from math import exp, log, sqrt
from random import Random
from typing import Any, NamedTuple

from solvers.errors import InputError
from solvers.local.selectors import HiddenMarkov
from solvers.support.numbers import luby, require_number


class Round(NamedTuple):
    """What a round cost and gave."""

    checks: int = 0
    nodes: int = 0
    fails: int = 0
    literals: int = 0  # in the clauses that it learnt
    solutions: int = 0
    work: int = 0  # its checks, and what else takes time in proportion


class Policy:
    """Arms are numbered from 0. After `runs` rounds, arm i has had `plays[i]` of them, and rewards
    that sum to `totals[i]`. While `holds_cutoff` is true, the next round has the same cutoff.
    The round that it has just chosen ends once the search has had `until` nodes in all.
    During `reward`, `last_round` tells more of the round that is over. `choose` may leave what
    it made of each arm in `last_scores`, for a timeline to show."""

    until = 1 << 62
    last_round = Round()
    last_scores: Sequence[float] = ()

    def __init__(self, arms: int, random: Random) -> None:
        self.arms = arms
        self.random = random
        self.runs = 0
        self.plays = [0] * arms
        self.totals = [0.0] * arms
        self.holds_cutoff = False

    def choose(self) -> int:
        raise NotImplementedError("a policy needs a method `choose`")

    def reward(self, arm: int, reward: float) -> None:
        """The round of this arm is over. Rewards lie in 0..1, and higher is better."""
        self.runs += 1
        self.plays[arm] += 1
        self.totals[arm] += reward

    def best(self, score: Callable[[int], float]) -> int:
        """The first arm not yet played, or else the first with the highest score."""
        if 0 in self.plays:
            return self.plays.index(0)
        scores = self.last_scores = [score(arm) for arm in range(self.arms)]
        return scores.index(max(scores))


class Uniform(Policy):
    def choose(self) -> int:
        return self.random.randrange(self.arms)


class Rotate(Policy):
    def __init__(self, arms: int, random: Random, every: int = 1) -> None:
        super().__init__(arms, random)
        require_number("rotate: every", every, 1)
        self.every = every

    def choose(self) -> int:
        return int(self.runs // self.every) % self.arms


class Static(Policy):
    def __init__(self, arms: int, random: Random, weights: list[float] | None = None) -> None:
        super().__init__(arms, random)
        if weights is None and arms == 2:
            weights = [0.7, 0.3]
        if not isinstance(weights, list) or len(weights) != arms or not any(weights):
            raise InputError("static needs a weight for each arm, as in weights=[0.5,0.3,0.2]")
        for weight in weights:
            require_number("static: a weight", weight, 0)
        self.weights = weights

    def choose(self) -> int:
        return self.random.choices(range(self.arms), self.weights)[0]


class Ucb1(Policy):
    """As in Choco, which adds 1 to each count."""

    def choose(self) -> int:
        return self.best(lambda arm: self.totals[arm] / (self.plays[arm] + 1) + self.bonus(arm))

    def bonus(self, arm: int) -> float:
        return sqrt(2 * log(self.runs + 1) / (self.plays[arm] + 1))


class Moss(Ucb1):
    def bonus(self, arm: int) -> float:
        plays = self.plays[arm]
        return sqrt(4 / plays * log(max(1.0, self.runs / (self.arms * plays))))


class EpsilonGreedy(Policy):
    def __init__(self, arms: int, random: Random, epsilon: float = 0.1) -> None:
        super().__init__(arms, random)
        require_number("egreedy: epsilon", epsilon, 0, 1)
        self.epsilon = epsilon

    def choose(self) -> int:
        if 0 not in self.plays and self.random.random() < self.epsilon:
            return self.random.randrange(self.arms)
        return self.best(lambda arm: self.totals[arm] / self.plays[arm])


class Exp3(Policy):
    def __init__(self, arms: int, random: Random) -> None:
        super().__init__(arms, random)
        self.gains = [0.0] * arms

    def probabilities(self) -> list[float]:
        top = max(self.gains)
        weights = [exp((gain - top) / sqrt(self.runs + 1)) for gain in self.gains]
        total = sum(weights)
        return [weight / total for weight in weights]

    def choose(self) -> int:
        self.last_scores = self.probabilities()
        return self.random.choices(range(self.arms), self.last_scores)[0]

    def reward(self, arm: int, reward: float) -> None:
        self.gains[arm] += reward / self.probabilities()[arm]
        super().reward(arm, reward)


class Thompson(Policy):
    def choose(self) -> int:
        draws = self.last_scores = [
            self.random.betavariate(1 + total, 1 + plays - total)
            for total, plays in zip(self.totals, self.plays, strict=True)
        ]
        return draws.index(max(draws))


class Tournament(Policy):
    """Luby's sequence is a binary tree. Leaves take the arms in turn, and an inner node plays the
    better of its children's arms, `repeats` times at one cutoff."""

    def __init__(self, arms: int, random: Random, repeats: int = 1) -> None:
        super().__init__(arms, random)
        require_number("tournament: repeats", repeats, 1)
        self.repeats = repeats
        self.winners: list[int] = []
        self.latest = [0.0] * arms
        self.leaves = 0

    def choose(self) -> int:
        if not self.holds_cutoff:
            height = luby(len(self.winners) + 1)
            if height == 1:
                self.winners.append(self.leaves % self.arms)
                self.leaves += 1
            else:
                rivals = self.winners[-height], self.winners[-1]
                self.last_scores = self.latest
                self.winners.append(max(rivals, key=self.latest.__getitem__))
        return self.winners[-1]

    def reward(self, arm: int, reward: float) -> None:
        super().reward(arm, reward)
        self.latest[arm] = reward
        self.holds_cutoff = self.runs < len(self.winners) * self.repeats


class Share(Policy):
    """Shares work, not rounds, by weights from `least` to `most` that start at 1. Learning pays
    where clauses are short and jumps are long, so an arm that learns is weighed by its nodes for
    each literal. Better solutions count too."""

    BREAK_EVEN = 0.1  # nodes for each literal
    MEMORY = 0.9  # of earlier rounds, and of earlier solutions
    HEAD_START = 1_000_000  # work: easy instances end before another arm is set up

    def __init__(self, arms: int, random: Random, least: float = 0.15, most: float = 3.0) -> None:
        super().__init__(arms, random)
        require_number("share: least", least, 0.001)
        require_number("share: most", most, least)
        self.least, self.most = least, most
        self.spent = [0.0] + [float(self.HEAD_START)] * (arms - 1)  # work over weight
        self.nodes, self.literals, self.gains = [0.0] * arms, [0.0] * arms, [0.0] * arms

    def choose(self) -> int:
        self.last_scores = self.spent  # here the lowest wins
        return self.behind()

    def behind(self) -> int:
        return self.spent.index(min(self.spent))

    def charge(self, arm: int, work: int) -> None:
        self.spent[arm] += (work + 1) / self.weight(arm)

    def reward(self, arm: int, reward: float) -> None:
        super().reward(arm, reward)
        played = self.last_round
        self.nodes[arm] = self.MEMORY * self.nodes[arm] + played.nodes
        self.literals[arm] = self.MEMORY * self.literals[arm] + played.literals
        if played.solutions:
            self.gains = [self.MEMORY * gain for gain in self.gains]
            self.gains[arm] += 1
        self.charge(arm, played.work)

    def weight(self, arm: int) -> float:
        literals = self.literals[arm]
        if arm == 0 and not literals:
            return 1.0
        merit = self.nodes[arm] / literals / self.BREAK_EVEN if literals > 1 else 1.0
        luck = (self.gains[arm] + 2) / (self.gains[0] + 2)
        return min(self.most, max(self.least, merit**2 * luck))


class Hmm(Policy):
    """The selector of local search. A round is better if its reward is above the mean so far."""

    def __init__(self, arms: int, random: Random, **parameters: Any) -> None:
        super().__init__(arms, random)
        parameters.setdefault("period", 10)
        self.selector = HiddenMarkov(arms, random.getrandbits(62), **parameters)

    def choose(self) -> int:
        return self.selector.choose()

    def reward(self, arm: int, reward: float) -> None:
        usual = sum(self.totals) / self.runs if self.runs else reward
        self.selector.observe(arm, -usual, -reward)
        super().reward(arm, reward)
