"""The final test: the default against the winner, on instances that the race never saw."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd

from harness import store
from harness.experiment import EntrantTable, Experiment
from harness.experiment.suite import Instance
from harness.runner import run_experiment
from harness.tuning.costs import Costs, seen_of
from solvers.errors import InputError

FEWEST = 8  # instances, however little is left: a test on fewer could hardly show anything
LEEWAY = 1.25  # on what is left, before the test is cut: its cost is only an estimate


def affordable(
    instances: Sequence[Instance], seeds: Sequence[int], cases: float
) -> tuple[list[Instance], list[int]]:
    """As much of the test as about this many cases allow: fewer seeds, and then fewer instances,
    taken evenly from the families."""
    cases = int(min(cases * LEEWAY, len(instances) * len(seeds)))
    count = min(max(cases, FEWEST), len(instances))
    ordered = sorted(instances, key=lambda one: one.facts.family)
    kept = [ordered[(2 * at + 1) * len(ordered) // (2 * count)] for at in range(count)]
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
) -> pd.DataFrame:
    """As `Results.runs`. The folder is an ordinary one, for `arena report` and `arena replay`."""
    changes = {
        **{"instances": [str(one.path) for one in instances], "model": [], "generate": []},
        **{"sample": None, "families": "prefix", "text": "", "seeds": list(seeds)},
        **{"entrants": list(tables), "entrant": dict(tables), "options": {}},
    }
    test = experiment.model_copy(update=changes)
    summary = run_experiment(
        test, folder, jobs, scheduler=scheduler, suite=instances, try_first=False, quiet=quiet
    )
    if summary.lost:
        raise InputError(f"{summary.lost} runs were lost; tune again to go on")
    return store.load(folder).runs


def priced(runs: pd.DataFrame, clock: str, limit: float) -> pd.DataFrame:
    """With each run's `cost`, and for optimisation its `gap`."""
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
        gap=np.where(runs["kind"].isin(["min", "max"]), gaps, np.nan),
    )
