"""Tuning an entrant's parameters, and judging the result on instances that it never saw.

tuning = tune("experiment.toml", "tuned.toml", budget=600)
tuning.settings      # the winner's values, as written under [entrant.tuned]
tuning.gained        # whether the held-out test shows it to be better than the default
tuning.table, tuning.parameters, tuning.incumbents, tuning.candidates    # DataFrames
tuning.render(), tuning.charts()
"""

from harness.tuning.result import Tuning
from harness.tuning.session import tune

__all__ = ["Tuning", "tune"]
