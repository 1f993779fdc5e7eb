"""Judges `auto` where no instances are set apart for a test."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from harness.analysis.grid import Ints
from harness.training.methods.auto import AutoMethod
from harness.training.progress import tracked
from harness.training.selection.simulation import Simulation, replayed
from harness.training.task.task import Task
from solvers.trained import Hedged

BY_FOLD = "single best, by fold"


def cross_validate(
    method: AutoMethod,
    task: Task,
    fold: Ints,
    seed: int = 0,
    runs_of: Callable[[Task, Hedged, str], pd.DataFrame] = replayed,
) -> pd.DataFrame:
    """The runs of the choices, and those of `auto` on each fold when trained on the others.

    The whole training is repeated in each fold, the choice of the learner included. BY_FOLD is
    the single best of those others: what one would have run without `auto`.
    """
    Simulation(task)  # all features at once, which keeps every core busy
    numbers, parts = np.unique(fold), []
    for number in tracked(numbers, len(numbers), "Folds", quiet=task.describe.quiet):
        seen, unseen = (task.of_instances(np.flatnonzero((fold == number) == x)) for x in (0, 1))
        # Of two families, one is left to train on: it can only be divided by instance.
        alone = len({one.facts.family for one in seen.instances}) == 1
        inner = method.model_copy(update={"by_family": False}) if alone else method
        model = inner.fit(seen, np.random.default_rng([seed, number]), 0, curve=False).model
        assert isinstance(model, Hedged)
        parts.append(runs_of(unseen, model, method.name))
        held = task.runs["instance"].isin([one.facts.name for one in unseen.instances])
        single = task.runs["entrant"] == task.choices.names[seen.ranking[0]]
        parts.append(task.runs[held & single].assign(entrant=BY_FOLD))
    names = [one.facts.name for one in task.instances]
    return pd.concat([task.runs[task.runs["instance"].isin(names)], *parts], ignore_index=True)
