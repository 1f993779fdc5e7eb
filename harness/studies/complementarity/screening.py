"""Finds the instances on which taking turns at restarts can make a difference."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness.analysis.grid import Grid
from harness.document.parts import counted
from harness.experiment import Experiment
from harness.report import Report
from harness.studies.steps import Stages
from solvers.errors import InputError

SEED = 1_000_000  # its own: an instance that is kept for a lucky run must not be scored on that run


@dataclass(frozen=True, eq=False)
class Screened:
    experiment: Experiment  # of these heuristics, on the kept instances
    grid: Grid  # the screening runs there
    words: str


def screen(experiment: Experiment, names: Sequence[str], out: Path, jobs: int | None) -> Report:
    return Stages(experiment.model_copy(update={"seeds": [SEED]}), out, jobs).run(*names)


def kept(screening: Report, names: Sequence[str], experiment: Experiment) -> Screened:
    """Satisfaction instances that one of these solves, whichever, and on which half restart."""
    grid, results = screening.grid.of_entrants(names), screening.folders[0]
    solved = grid.solved.any(axis=(0, 1))
    optimising = grid.holds("kind", "min", "max").any(axis=(0, 1))
    restarting = (np.nan_to_num(grid.numbers("restarts"), nan=1) > 0).mean(axis=(0, 1)) >= 0.5
    keep = solved & restarting & ~optimising
    words = (
        f"Screening kept {keep.sum():,} of {counted(len(keep), 'instance')}: "
        f"{optimising.sum():,} optimise, no heuristic solved {(~solved & ~optimising).sum():,}, "
        f"and on {(solved & ~restarting & ~optimising).sum():,} most of them never restarted."
    )
    if not keep.any():
        raise InputError(
            f"{words} Take other instances or another --time-limit, or see "
            f"`arena status {results.folder}`"
        )
    paths = {one.name: one.path for one in reversed(results.instance_facts)}
    changes = {"instances": [paths[name] for name in grid.instances[keep]], "sample": None}
    experiment = experiment.model_copy(update=changes | {"entrants": list(names)})
    return Screened(experiment, grid.of_instances(keep), words)
