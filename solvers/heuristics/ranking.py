"""The best of many scores, of which few change between two looks."""

from typing import Final, final

from librt.random import Random
from librt.vecs import vec
from mypy_extensions import i64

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
        self._inner: Final = inner
        self._scores: Final = vec[float]([ABSENT] * (inner + places + FAN))
        self._ties: Final = vec[i64]([0] * inner)  # meaningless where all are absent

    def put(self, place: i64, score: float) -> None:
        leaf = self._inner + place
        old, parent = self._scores[leaf], (leaf - 1) >> 3
        if old != score:
            self._scores[leaf] = score
            if score > old:
                self._raise(parent, score)
            elif old == self._scores[parent]:
                self._lower(parent, old)

    def best(self) -> float:
        return self._scores[0]

    def ties(self) -> i64:
        """How many places have the best score."""
        return i64(0) if self.best() == ABSENT else self._ties[0]

    def winner(self, random: Random | None) -> i64:
        """The first of the best places, or a uniform draw among them. -1 if all are absent."""
        best = self.best()
        if best == ABSENT:
            return -1
        rank: i64 = 0
        if random is not None and self._ties[0] > 1:
            rank = random.randrange(self._ties[0])
        node: i64 = 0
        while node < self._inner:
            node = FAN * node + 1
            while self._scores[node] != best or (rank > 0 and rank >= self._sharing(node)):
                if self._scores[node] == best:
                    rank -= self._sharing(node)
                node += 1
        return node - self._inner

    def _sharing(self, node: i64) -> i64:
        return self._ties[node] if node < self._inner else i64(1)

    def _raise(self, node: i64, score: float) -> None:
        """One place under this node has risen to this score."""
        scores, ties = self._scores, self._ties
        while node >= 0 and score >= scores[node]:
            ties[node] = ties[node] + 1 if score == scores[node] else i64(1)
            scores[node] = score
            node = (node - 1) >> 3

    def _lower(self, node: i64, old: float) -> None:
        """One place under this node has fallen from this score."""
        scores, ties = self._scores, self._ties
        while node >= 0 and scores[node] == old:
            count = ties[node] - 1
            if count == 0:
                best, first = ABSENT, FAN * node + 1
                for child in range(first, first + FAN):
                    best = max(best, scores[child])
                for child in range(first, first + FAN):
                    count += self._sharing(child) * i64(scores[child] == best)
                scores[node] = best
            ties[node] = count
            node = (node - 1) >> 3
