"""A restart series: arena solve FILE --set restarts=examples/deeper_longer.py:DeeperLonger"""

from collections.abc import Iterator

from solvers.native.restarts import Series


class DeeperLonger(Series):
    """The cutoff grows slowly, and doubles after a round with more nodes per fail than any."""

    def cutoffs(self) -> Iterator[float]:
        cutoff, record = float(self.options.cutoff), 0.0
        while True:
            yield cutoff
            depth = self.last_round.nodes / max(self.last_round.fails, 1)
            cutoff *= 2 if depth > record else self.options.growth
            record = max(record, depth)
