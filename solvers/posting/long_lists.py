"""When a list is too long to be scanned at each event, and what is posted for it then."""

from collections.abc import Sequence

from solvers.engine.variable import Variable
from solvers.model.domain import Domain
from solvers.posting.builder import Builder
from solvers.propagators.arithmetic import Extreme
from solvers.propagators.lazy import Deferral

LONG = 1000  # terms
NARROW = 32  # a wide domain has over LONG // NARROW values
MAX_REMOVALS = 1 << 24  # along one branch of full filtering; each takes room on the trail
MAX_VALUES = 1 << 20  # that a lazy propagator keeps a tally for
FAN = 32  # terms under one node of a long minimum or maximum


def is_long(count: int) -> bool:
    return count > LONG


def is_long_and_wide(terms: Sequence[Variable]) -> bool:
    """Over narrow domains full filtering removes little, and it guides the first descent."""
    wide = sum(x.size for x in terms) > len(terms) * (LONG // NARROW)
    return is_long(len(terms) if wide else len(terms) // 10)


def deferral(terms: Sequence[Variable], most: int, b: Builder) -> Deferral:
    """For full filtering that takes `most` values at most from any one term."""
    return Deferral(b.network, sum(min(x.size, most) for x in terms) <= MAX_REMOVALS)


def post_extreme(terms: list[Variable], result: Variable, maximum: bool, b: Builder) -> None:
    """A tree of short ones prunes the same bounds, and an event climbs only one branch of it."""
    best = max if maximum else min
    if is_long(len(terms)):
        while len(terms) > FAN:
            parts = [terms[at : at + FAN] for at in range(0, len(terms), FAN)]
            terms = []
            for part in parts:
                span = Domain.between(best(x.lo for x in part), best(x.hi for x in part))
                terms.append(b.fresh(span))
                Extreme(b.network, part, terms[-1], maximum)
    Extreme(b.network, terms, result, maximum)
