"""Random and structured instances. `specs` describes them, and `Spec.problem` makes one.

    specs("B", n=20, m=10, p1=[0.2, 0.4], p2="0.1:0.9:0.1", count=10, seed=0)

An experiment takes the same as `generate=[{"model": "B", ...}]`, and `str(spec)` in `instances`.
"""

from harness.suites.generators.grids import specs
from harness.suites.generators.spec import MODELS, PREFIX, Spec

__all__ = ["MODELS", "PREFIX", "Spec", "specs"]
