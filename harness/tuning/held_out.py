"""The final test: the default against the winner, on instances that the race never saw."""

from collections.abc import Mapping, Sequence
from functools import partial
from math import inf
from pathlib import Path
from random import Random
from types import SimpleNamespace

import numpy as np
import pandas as pd

from harness import store
from harness.experiment import EntrantTable, Experiment
from harness.experiment.suite import Instance
from harness.runner import run_experiment
from harness.tuning.costs import Costs, seen_of
from solvers.errors import InputError

LEEWAY = 1.1  # on an estimate, so that a near miss does not cost the test a whole seed


def affordable(
    instances: Sequence[Instance], seeds: Sequence[int], cases: float
) -> tuple[list[Instance], list[int]]:
    """As much of the test as about this many cases allow: fewer seeds, and then fewer instances,
    taken evenly from the families."""
    cases = round(min(cases * LEEWAY, len(instances) * len(seeds)))
    count = min(max(cases, 1), len(instances))
    ordered = sorted(instances, key=lambda one: one.facts.family)
    kept = [ordered[(2 * at + 1) * len(ordered) // (2 * count)] for at in range(count)]
    Random(0).shuffle(kept)  # if the budget ends it early, that is at no family's expense
    return kept, list(seeds[: max(cases // len(instances), 1)])


def run_test(
    experiment: Experiment,
    tables: Mapping[str, EntrantTable],
    instances: Sequence[Instance],
    seeds: Sequence[int],
    folder: Path,
    jobs: int | None,
    scheduler: str | None,
    quiet: bool,
    budget: float = inf,
) -> pd.DataFrame:
    """As `Results.runs`. The folder is an ordinary one, for `arena report` and `arena replay`.
    If `budget` ends it early, only the cases that every entrant has run are returned."""
    changes = {
        **{"instances": [str(one.path) for one in instances], "model": [], "generate": []},
        **{"sample": None, "families": "prefix", "text": "", "seeds": list(seeds)},
        **{"entrants": list(tables), "entrant": dict(tables), "options": {}},
    }
    test = experiment.model_copy(update=changes | {"batches": False})  # or it could not stop soon
    run = partial(run_experiment, test, folder, jobs, scheduler=scheduler, suite=instances)
    run(quiet=True, budget=0)  # finds the stored runs, which count too
    budget -= store.load(folder).runs["cpu_s"].sum()
    summary = run(try_first=False, quiet=quiet, budget=budget)
    if summary.lost:
        raise InputError(f"{summary.lost} runs were lost; tune again to go on")
    runs = store.load(folder).runs
    done = runs.groupby(["instance", "seed"], observed=True)["entrant"].transform("size")
    return runs[done == len(tables)].reset_index(drop=True)


def priced(runs: pd.DataFrame, clock: str, limit: float) -> pd.DataFrame:
    """With each run's `cost`, and for optimisation and local search its `gap`."""
    plain = runs.astype(object).where(runs.notna(), None).to_dict("records")
    rows = [SimpleNamespace(**{str(key): value for key, value in row.items()}) for row in plain]
    seen = list(
        zip(
            pd.factorize(runs["instance"])[0].tolist(),
            (seen_of(r, clock) for r in rows),
            strict=True,
        )
    )
    costs = Costs(limit)
    for instance, one in seen:
        costs.note(instance, one)
    gaps = np.array([costs.gap(*one) for one in seen])
    return runs.assign(
        entrant=runs["entrant"].astype(str),
        instance=runs["instance"].astype(str),
        cost=[costs.least(*one) for one in seen],
        gap=np.where(runs["kind"].isin(["min", "max"]) | runs["violated"].notna(), gaps, np.nan),
    )
