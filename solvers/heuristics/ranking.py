"""The best of many scores, of which few change between two looks."""

from typing import Final, final

from librt.random import Random
from librt.vecs import vec
from mypy_extensions import i64, u8

ABSENT: Final = -1.7976931348623157e308  # the score of what cannot be chosen
FAN: Final[i64] = 8


@final
class Ranking:
    """A tournament tree. Each node has the best score under it, and how many places share it."""

    def __init__(self, places: i64) -> None:
        inner: i64 = 1
        width: i64 = FAN
        while width < places:
            inner += width
            width *= FAN
        nodes = inner + places + FAN
        self._inner: Final = inner
        self._scores: Final = vec[float]([ABSENT] * nodes)
        self._ties: Final = vec[i64]([1] * nodes)
        self._is_waiting: Final = vec[u8]([0] * inner)
        self._waiting: Final = vec[i64]([0] * inner)
        self._count: i64 = 0

    def put(self, place: i64, score: float) -> None:
        node = self._inner + place
        old = self._scores[node]
        if old != score:
            self._scores[node] = score
            self._replay((node - 1) >> 3, max(old, score))

    def best(self) -> float:
        # All leaves are equally deep, so first in, first out goes up level by level.
        scores, ties = self._scores, self._ties
        at: i64 = 0
        while at < self._count:
            node = self._waiting[at]
            self._is_waiting[node] = 0
            at += 1
            best = ABSENT
            count: i64 = 0
            for child in range(FAN * node + 1, FAN * node + FAN + 1):
                best = max(best, scores[child])
            for child in range(FAN * node + 1, FAN * node + FAN + 1):
                if scores[child] == best:
                    count += ties[child]
            old = scores[node]
            if old != best or ties[node] != count:
                scores[node], ties[node] = best, count
                if node > 0:
                    self._replay((node - 1) >> 3, max(old, best))
        self._count = 0
        return scores[0]

    def ties(self) -> i64:
        """How many places have the best score."""
        return i64(0) if self.best() == ABSENT else self._ties[0]

    def winner(self, random: Random | None) -> i64:
        """The first of the best places, or a uniform draw among them. -1 if all are absent."""
        best = self.best()
        if best == ABSENT:
            return -1
        scores, ties = self._scores, self._ties
        rank: i64 = 0
        if random is not None and ties[0] > 1:
            rank = random.randrange(ties[0])
        node: i64 = 0
        while node < self._inner:
            node = FAN * node + 1
            while scores[node] != best or rank >= ties[node]:
                if scores[node] == best:
                    rank -= ties[node]
                node += 1
        return node - self._inner

    def _replay(self, node: i64, score: float) -> None:
        """A child had or has this score. A change among the losers changes nothing above."""
        if score >= self._scores[node] and self._is_waiting[node] == 0:
            self._is_waiting[node] = 1
            count = self._count
            self._waiting[count] = node
            self._count = count + 1
