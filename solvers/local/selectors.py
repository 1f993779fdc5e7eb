"""Selectors choose the next move. They see only move numbers and costs, so they fit any problem."""

from collections.abc import Callable, Sequence
from typing import Final, final

from librt.random import Random
from librt.vecs import append, extend, vec
from mypy_extensions import i64, mypyc_attr

from solvers.local.markov import BETTER, RESTART, SAME, WORSE, MarkovModel


@mypyc_attr(allow_interpreted_subclasses=True)
class Selector:
    """Moves are numbered from 0, and a lower cost is better."""

    def __init__(self, moves: i64, seed: i64 = 0) -> None:
        self.moves: Final = moves
        self.random: Final = Random(seed)

    def choose(self) -> i64:
        raise NotImplementedError("a selector needs a method `choose`")

    def observe(self, move: i64, before: float, after: float) -> None:
        """The move has changed the cost. An acceptance rule may yet undo that."""

    def settled(self) -> bool:
        """False between moves that are to be accepted or rejected as one."""
        return True

    def turn(self, search: i64) -> None:
        """The moves from now on are those of this search."""


def steer(selector: Selector, apply: Callable[[int], float], cost: float, steps: i64) -> float:
    """Plays moves from a solution of this cost, and returns the lowest cost seen. `apply(move)`
    changes the current solution and returns its new cost."""
    best = cost
    for _ in range(steps):
        move = selector.choose()
        after = apply(move)
        selector.observe(move, cost, after)
        cost, best = after, min(best, after)
    return best


def outcome_of(before: float, after: float) -> i64:
    return BETTER if after < before else WORSE if after > before else SAME


@final
class UniformChoice(Selector):
    def choose(self) -> i64:
        return self.random.randrange(self.moves)


def _roulette(weights: vec[float], start: i64, end: i64, random: Random) -> i64:
    total = 0.0
    for at in range(start, end):
        total += weights[at]
    left = total * random.random()
    for at in range(start, end - 1):
        left -= weights[at]
        if left < 0.0:
            return at
    return end - 1


@final
class ProbabilityVector(Selector):
    """Roulette over weights that start at 1. A better cost raises the move's weight, and a worse
    one lowers it, down to `step`. If `conditional`, each previous move has a vector."""

    def __init__(
        self,
        moves: i64,
        seed: i64 = 0,
        step: float = 0.05,
        conditional: bool = False,
        update: str = "constant",
    ) -> None:
        super().__init__(moves, seed)
        self.step: Final = step
        self.conditional: Final = conditional
        self.weights: Final = vec[float]([1.0] * (moves * moves if conditional else moves))
        self.start: i64 = 0  # of the vector in force
        self._proportional: Final = update == "proportional"
        self._multiplicative: Final = update == "multiplicative"
        self._impatient: Final = update == "impatient"
        self._usual = 0.0  # a moving mean of the changes in cost

    def choose(self) -> i64:
        return (
            _roulette(self.weights, self.start, self.start + self.moves, self.random) - self.start
        )

    def observe(self, move: i64, before: float, after: float) -> None:
        at = self.start + move
        if after != before or self._impatient:
            change = self.step if after < before else -self.step
            if self._proportional:
                size = abs(after - before)
                self._usual = 0.9 * (self._usual or size) + 0.1 * size
                change *= size / self._usual
            elif self._multiplicative:
                change *= self.weights[at]
            self.weights[at] = min(max(self.step, self.weights[at] + change), 1e100)
        if self.conditional:
            self.start = move * self.moves


@final
class IteratedLocalSearch(Selector):
    """Plays pairs: a mutation or ruin, then a climber, each by roulette. A pair that lowers the
    cost adds `step` to the weights of both."""

    def __init__(self, moves: i64, seed: i64, climbers: Sequence[int], step: float = 0.05) -> None:
        super().__init__(moves, seed)
        self.step: Final = step
        others = [move for move in range(int(moves)) if move not in climbers]
        self._order: Final = vec[i64](others + list(climbers))
        self._others: Final[i64] = len(others)
        self._weights: Final = vec[float]([1.0] * moves)  # in that order
        self._first: i64 = 0
        self._second: i64 = 0
        self._began = 0.0
        self._halfway = False

    def choose(self) -> i64:
        if self._halfway:
            at = self._second = _roulette(self._weights, self._others, self.moves, self.random)
        else:
            at = self._first = _roulette(self._weights, 0, self._others, self.random)
        return self._order[at]

    def observe(self, move: i64, before: float, after: float) -> None:
        self._halfway = not self._halfway
        if self._halfway:
            self._began = before
        elif after < self._began:
            self._weights[self._first] += self.step
            self._weights[self._second] += self.step

    def settled(self) -> bool:
        return not self._halfway


@final
class _Past:
    """One search's latest moves."""

    def __init__(self) -> None:
        self.moves = vec[i64]()
        self.outcomes = vec[i64]()


@final
class HiddenMarkov(Selector):
    """Plays the move whose predicted outcome is worth most. Every `period` moves it forgets a
    little and learns from the last `window`. Both count for each of the `searches`, which share
    the model, but have each their own hidden state.

    It plays at random until it first learns, and later with the chance `explore`: a window that
    holds only the favourite move teaches nothing about the others.
    """

    def __init__(
        self,
        moves: i64,
        seed: i64 = 0,
        states: i64 = 3,
        window: i64 = 200,
        period: i64 = 25,
        noise: float = 0.01,
        explore: float = 0.1,
        noisy: str = "all",
        searches: i64 = 1,
    ) -> None:
        super().__init__(moves, seed)
        self.window: Final = window
        self.period: Final = period * searches
        self.noise: Final = noise
        self.explore: Final = explore
        self.model: Final = MarkovModel(moves, states, self.random)
        self.clock: i64 = 0
        self._only_transitions: Final = noisy == "transitions"
        self._pasts: Final = [_Past() for _ in range(int(searches))]
        self._past = self._pasts[0]

    def choose(self) -> i64:
        if self.clock < self.period or self.random.random() < self.explore:
            return self.random.randrange(self.moves)
        model, best = self.model, -1.0
        chosen: i64 = 0
        for move in range(self.moves):
            worth = (
                0.6 * model.chance(move, BETTER)
                + 0.05 * model.chance(move, SAME)
                + 0.35 * model.chance(move, WORSE)
            )
            if worth > best:
                best, chosen = worth, move
        return chosen

    def observe(self, move: i64, before: float, after: float) -> None:
        past, outcome = self._past, outcome_of(before, after)
        past.moves = append(past.moves, move)
        past.outcomes = append(past.outcomes, outcome)
        self.clock += 1
        self.model.filter(move, outcome)
        if self.clock % self.period == 0:
            self._learn()

    def turn(self, search: i64) -> None:
        self._past = self._pasts[search]
        self._recall()

    def _learn(self) -> None:
        moves, outcomes = vec[i64](), vec[i64]()
        for past in self._pasts:
            start = max(0, i64(len(past.moves)) - self.window)
            past.moves, past.outcomes = past.moves[start:], past.outcomes[start:]
            if len(moves) > 0 and len(past.moves) > 0:
                moves, outcomes = append(moves, RESTART), append(outcomes, SAME)
            moves, outcomes = extend(moves, past.moves), extend(outcomes, past.outcomes)
        self.model.learn(moves, outcomes)
        self.model.forget(self.noise, self._only_transitions)
        self._recall()

    def _recall(self) -> None:
        """Brings the belief to where the current search stands."""
        model, past = self.model, self._past
        model.filter(RESTART, SAME)
        for at in range(len(past.moves)):
            model.filter(past.moves[at], past.outcomes[at])
