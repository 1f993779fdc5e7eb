"""Turns a Problem into variables and propagators. Interpreted: it runs once a search."""

from solvers.posting.problem import build

__all__ = ["build"]
