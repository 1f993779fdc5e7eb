"""An experiment: entrants × instances × seeds, under limits."""

from harness.experiment.file import load_experiment
from harness.experiment.schema import (
    Cluster,
    EntrantTable,
    Experiment,
    LimitsTable,
    ModelTable,
    ParameterTable,
)

__all__ = [
    "Cluster",
    "EntrantTable",
    "Experiment",
    "LimitsTable",
    "ModelTable",
    "ParameterTable",
    "load_experiment",
]
