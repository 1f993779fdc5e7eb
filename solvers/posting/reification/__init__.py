"""Any constraint as a predicate, so that it can be negated, reified or joined by a connective."""

from solvers.posting.reification import comparison, connection, counting, packing, tables
from solvers.posting.reification.base import predicate

__all__ = ["comparison", "connection", "counting", "packing", "predicate", "tables"]
