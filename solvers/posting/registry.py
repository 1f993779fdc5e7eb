"""One posting function for each class of constraint."""

from functools import singledispatch

from solvers.errors import UnsupportedError
from solvers.model.constraint import Constraint
from solvers.posting.builder import Builder


@singledispatch
def post(constraint: Constraint, b: Builder) -> None:
    raise UnsupportedError(f"the native solver has no propagator for {type(constraint).__name__}")
