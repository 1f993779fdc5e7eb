"""The density of states of a problem as MAX-CSP: how many assignments have each cost."""

from harness.landscape.classes import load
from harness.landscape.survey import Landscape, survey

__all__ = ["Landscape", "load", "survey"]
