"""Domains, trail, propagation and search. Compiled by mypyc."""

from solvers.build import refuse_stale

refuse_stale()
