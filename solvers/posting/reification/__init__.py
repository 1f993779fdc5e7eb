"""Any constraint as a predicate, so that it can be negated, reified or joined by a connective."""

from solvers.posting.reification import compact, comparison, connection, counting, packing, tables
from solvers.posting.reification.base import impose, predicate

__all__ = [
    "compact",
    "comparison",
    "connection",
    "counting",
    "impose",
    "packing",
    "predicate",
    "tables",
]
