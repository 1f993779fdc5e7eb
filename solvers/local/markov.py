"""The Mealy input-output hidden Markov model, and Baum-Welch for it."""

from math import log
from typing import Final, final

from librt.random import Random
from librt.vecs import vec
from mypy_extensions import i64

BETTER: Final[i64] = 0
SAME: Final[i64] = 1
WORSE: Final[i64] = 2
OUTCOMES: Final[i64] = 3
RESTART: Final[i64] = -1  # in place of a move: a new sequence begins
TINY: Final = 1e-200


@final
class MarkovModel:
    """Move h in state i leads to state j with the chance `transitions[(h × states + i) × states +
    j]`, and has the outcome o with the chance `emissions[(h × states + i) × 3 + o]`.

    It starts at random. `belief` is the distribution of the current state.
    """

    def __init__(self, moves: i64, states: i64, random: Random) -> None:
        self.states: Final = states
        self.random: Final = random
        self.initial: Final = _zeros(states)
        self.transitions: Final = _zeros(moves * states * states)
        self.emissions: Final = _zeros(moves * states * OUTCOMES)
        self.belief: Final = _zeros(states)
        self._next: Final = _zeros(states)
        self.forget(1.0)
        self.filter(RESTART, SAME)

    def chance(self, move: i64, outcome: i64) -> float:
        total = 0.0
        for i in range(self.states):
            at = (move * self.states + i) * OUTCOMES + outcome
            total += self.belief[i] * self.emissions[at]
        return total

    def filter(self, move: i64, outcome: i64) -> float:
        """Moves the belief past one observation, and returns the chance that it had. After one
        that the model holds impossible, it starts afresh."""
        n = self.states
        chance = 1.0 if move == RESTART else self.chance(move, outcome)
        if move == RESTART or chance < TINY:
            for j in range(n):
                self.belief[j] = self.initial[j]
            return max(chance, TINY)
        for j in range(n):
            self._next[j] = 0.0
        for i in range(n):
            row = move * n + i
            at = row * OUTCOMES + outcome
            weight = self.belief[i] * self.emissions[at] / chance
            for j in range(n):
                at = row * n + j
                self._next[j] += weight * self.transitions[at]
        for j in range(n):
            self.belief[j] = self._next[j]
        return chance

    def learn(self, moves: vec[i64], outcomes: vec[i64]) -> float:
        """One round of Baum-Welch. Returns the log-likelihood from before it."""
        n, length = self.states, i64(len(moves))
        beliefs, chances = _zeros(length * n), _zeros(length)
        likelihood = 0.0
        self.filter(RESTART, SAME)
        for t in range(length):
            for i in range(n):
                at = t * n + i
                beliefs[at] = self.belief[i]
            chances[t] = self.filter(moves[t], outcomes[t])
            likelihood += log(chances[t])
        starts, steps = _zeros(n), _zeros(len(self.transitions))
        emitted = _zeros(len(self.emissions))
        later, earlier = vec[float]([1.0] * n), _zeros(n)
        for t in range(length - 1, -2, -1):
            restarts = t < 0 or moves[t] == RESTART or chances[t] <= TINY
            for i in range(n):
                if restarts:
                    starts[i] += self.initial[i] * later[i]
                    earlier[i] = 1.0
                    continue
                row, at = moves[t] * n + i, t * n + i
                cell = row * OUTCOMES + outcomes[t]
                weight, belief, total = self.emissions[cell] / chances[t], beliefs[at], 0.0
                for j in range(n):
                    at = row * n + j
                    path = weight * self.transitions[at] * later[j]
                    steps[at] += belief * path
                    total += path
                emitted[cell] += belief * total
                earlier[i] = min(total, 1 / TINY)
            later, earlier = earlier, later
        _blend(self.initial, starts, n, 1.0)
        _blend(self.transitions, steps, n, 1.0)
        _blend(self.emissions, emitted, OUTCOMES, 1.0)
        return likelihood

    def forget(self, noise: float, only_transitions: bool = False) -> None:
        """Replaces this share of every distribution by a random one."""
        others = 0.0 if only_transitions else noise
        _blend(self.initial, self._draws(self.states), self.states, others)
        _blend(self.transitions, self._draws(len(self.transitions)), self.states, noise)
        _blend(self.emissions, self._draws(len(self.emissions)), OUTCOMES, others)

    def _draws(self, count: i64) -> vec[float]:
        draws = _zeros(count)
        for at in range(count):
            draws[at] = 0.01 + self.random.random()
        return draws


def _zeros(count: i64) -> vec[float]:
    return vec[float]([0.0] * count)


def _blend(rows: vec[float], counts: vec[float], width: i64, share: float) -> None:
    """Moves each row towards the frequencies of its counts. A row without counts stays."""
    start: i64 = 0
    while start < len(rows):
        total = 0.0
        for at in range(start, start + width):
            total += counts[at]
        if total > 0.0:
            for at in range(start, start + width):
                rows[at] = (1.0 - share) * rows[at] + share * counts[at] / total
        start += width
