"""Domains, trail, propagation and search. Compiled by mypyc."""

from solvers.build import require_compiled

require_compiled()
