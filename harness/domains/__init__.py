"""Problem domains for selection hyper-heuristics: tours, flow shops, routing and MAX-CSP."""

from harness.domains.base import ProblemDomain
from harness.domains.files import read
from harness.domains.searching import Found, search
from solvers.local.steering import Solution

__all__ = ["Found", "ProblemDomain", "Solution", "read", "search"]
