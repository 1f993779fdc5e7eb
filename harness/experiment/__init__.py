"""An experiment: entrants × instances × seeds, under limits."""

from harness.experiment.file import load_experiment
from harness.experiment.schema import Cluster, EntrantTable, Experiment, LimitsTable, ModelTable

__all__ = ["Cluster", "EntrantTable", "Experiment", "LimitsTable", "ModelTable", "load_experiment"]
