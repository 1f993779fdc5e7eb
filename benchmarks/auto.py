"""How much of the gap between the single best and BEST `arena train auto` closes, in CPU time.

python -m benchmarks.auto [--count N] [--seed N] [--profile P] [--work DIR]   generated families
python -m benchmarks.auto --results DIR --work DIR [--seed N]   real ones, each held out in turn

The generated training suite was sized and chosen, before any training and on other seeds, so that
its families have different winners. Most of its instances are unsatisfiable: hitting a solution
early is luck, which BEST has and no feature predicts. The families in NEW are mostly satisfiable.

With `--results`, the single heuristics of that folder are the choices, and their runs are not
repeated. Each fold's model is really run on the families that it did not see. `--work` resumes.

Seeds 0 to 8 served to develop `auto`. The default, 9, took no part in any choice.
"""

import argparse
import time
from collections.abc import Mapping, Sequence
from itertools import product
from math import nan
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from tabulate import tabulate

from harness.analysis.resampling import ENOUGH_FAMILIES
from harness.analysis.significance import paired_p
from harness.document.parts import number
from harness.experiment import Experiment
from harness.runner import plan_experiment, run_experiment
from harness.store import load
from harness.training import measures, train
from harness.training.cross_validation import BY_FOLD, cross_validate
from harness.training.methods.auto import AutoMethod
from harness.training.selection.hedges import ONE_HEDGE
from harness.training.task.lab import RUNS, Lab
from harness.training.task.split import folds
from harness.training.task.stored import stored_task
from harness.training.task.task import Task
from instances import make_demo as made
from solvers.configuration.syntax import parse
from solvers.trained import Hedged

CHOICES = ["dom/ddeg", "dom/wdeg", "cacd", "wdeg", "chs", "activity", "pick/dom", "frba"]
PROFILE, LIMITS = "plain", {"cpu_s": 0.2, "wall_s": 60}
GENERATED: list[dict[str, Any]] = [
    {"model": "B", "n": [22, 24], "m": 10, "p1": 0.8, "kappa": 1.1},
    {"model": "J", "n": [38, 42], "m": 10, "p1": 0.3, "kappa": 1.1},
    {"model": "RB", "n": [18, 20], "m": 6, "arity": 3, "r": 1, "kappa": 1.1},
    {"model": "composed", "parts": [4, 6], "part_p2": 0.65, "links": 10},
    {"model": "colouring", "n": [66, 72], "m": 4, "p1": 0.14},
    {"model": "radiolink", "n": [56, 60], "m": 32, "p1": 0.25, "gap": 8},
]
Row = dict[str, Any]
Sizes = Mapping[made.Family, Sequence[int]]
WRITTEN: Sizes = {
    made.frequency: [140, 160],
    made.knapsack: [26, 28],
    made.knights: [11, 13],
    made.langford: [8, 11],
}
NEW: Sizes = {
    made.costas: [10, 11],
    made.jobshop: [6, 8],
    made.market: [18, 20],
    made.quasigroup: [20, 22],
    made.tables: [50, 60],
    made.threesat: [70, 80],
}
RELABELLED = ("knights", "langford")  # a seed only reorders the variables or values of these
COUNT, NEW_COUNT = 30, 7  # instances of each size
FOLDS = 10


def experiment(folder: Path, families: Sizes, count: int, seed: int, **keys: Any) -> Experiment:
    folder.mkdir(parents=True, exist_ok=True)
    for family, sizes in families.items():
        for size, at in product(sizes, range(count)):
            path = folder / f"{family.__name__}-{size}-{at}.xml"
            path.write_text(made.instance(family, size, 10**6 * seed + 1000 * size + at))
    keys = {"entrants": CHOICES, "limits": LIMITS} | keys
    return Experiment.model_validate({"instances": ".", "base": folder} | keys)


def summary(title: str, runs: pd.DataFrame, choices: Sequence[str], name: str = "auto") -> Row:
    """Over the instances that a choice or this entrant solved. The tests are over whole families
    if there are more than enough."""
    runs = runs[runs["entrant"].isin([*choices, BY_FOLD, name])]
    runs = runs[runs["instance"].isin(runs.loc[runs["solved"] > 0, "instance"])]
    table = measures(runs, choices).set_index("entrant")
    own, single, best = table.to_dict("index")[name], table.iloc[0], table.iloc[-1]
    means = runs.pivot_table("cost", "family", "entrant")[list(choices)]
    unit = "family" if len(means) > ENOUGH_FAMILIES else "instance"
    totals = runs.pivot_table("cost", unit, "entrant", "sum")
    mine, theirs = (totals[one].to_numpy() for one in (name, single.name))
    return {
        "": title,
        "instances": runs["instance"].nunique(),
        "families": len(means),
        "winners": means.idxmin(axis=1).nunique(),
        "single best": single.name,
        "its cost": f"{single['cost']:.4g}",
        BY_FOLD: number(table["cost"].get(BY_FOLD, nan), "amount"),
        "auto": f"{own['cost']:.4g}",
        "BEST": f"{best['cost']:.4g}",
        "solved: single, auto, BEST": ", ".join(f"{x['solved']:g}" for x in (single, own, best)),
        "gap closed": f"{own['gap_closed']:.1%}",
        "p better": number(paired_p(mine, theirs), "p_value"),
        "p worse": number(paired_p(theirs, mine), "p_value"),
    }


def mixed(work: Path, count: int, seed: int, profile: str) -> list[Row]:
    generate = [table | {"count": count, "seed": seed} for table in GENERATED]
    suite = experiment(work / "suite", WRITTEN, count, seed, generate=generate, profile=profile)
    training = train("auto", suite, work / "auto.json", test=0.4, work=work / "training")
    print(training.render())
    runs, choices = training.runs, training.task.choices.names
    entrants = {"entrants": [*choices, "auto"], "entrant": {"auto": {"config": "../auto.json"}}}
    fresh = experiment(work / "new", NEW, NEW_COUNT, seed, profile=profile, **entrants)
    run_experiment(fresh, work / "new-runs")
    new = training.task.price.priced(load(work / "new-runs").runs)
    new_by_fold = new[new["entrant"] == choices[training.task.ranking[0]]].assign(entrant=BY_FOLD)
    new = pd.concat([new, new_by_fold], ignore_index=True)
    return [
        summary("unseen instances", runs, choices),
        summary("of those, not relabelled", runs[~runs["family"].isin(RELABELLED)], choices),
        *([summary("one hedge", runs, choices, ONE_HEDGE)] if training.winner.controls else []),
        summary("six new families", new, choices),
        summary("the same in checks", new.assign(cost=new["checks"]), choices),
    ]


def stored(folder: Path, work: Path, seed: int) -> list[Row]:
    results = load(folder)
    singles = [name for name in results.entrants if not parse(name).arms]
    task, remarks = stored_task(folder, work, entrants=singles)
    print(*remarks, f"Choices: {', '.join(task.choices.names)}", sep="\n")
    print(f"Cost: {task.price.clock.words}, limit {task.price.ceiling:g}\n")
    again = Experiment.model_validate(results.settings | {"entrants": singles, "entrant": {}})
    plan = plan_experiment(again, work / RUNS)
    files = {one.facts.hash: one for one in plan.instances}

    def really(unseen: Task, model: Hedged, name: str) -> pd.DataFrame:
        suite = [files[one.facts.hash] for one in unseen.instances]
        trained = task.choices.trained(name, model)
        (tried,) = lab.try_out(task.choices, [trained], suite, shown=True)
        rows = [
            {"instance": one.facts.name, "family": one.facts.family, "seed": own, **run._asdict()}
            for one, runs in zip(unseen.instances, tried, strict=True)
            for own, run in zip(plan.seeds, runs, strict=True)
        ]
        return task.price.priced(pd.DataFrame(rows).assign(entrant=name, outcome=np.nan))

    fold = folds(task.instances, FOLDS, seed, by_family=True)
    with Lab(again, plan, work, None, False) as lab:
        runs = cross_validate(AutoMethod(), task, fold, seed, really)
    return [summary(f"{len(set(fold))} folds of families", runs, task.choices.names)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=COUNT, help="instances of each size")
    parser.add_argument("--seed", type=int, default=9)
    parser.add_argument("--profile", default=PROFILE, help="luby gives every choice restarts")
    parser.add_argument("--results", type=Path, help="a results folder with runs of the choices")
    parser.add_argument("--work", type=Path, help="keeps runs and features for the next time")
    arguments, began = parser.parse_args(), time.monotonic()
    with TemporaryDirectory() as scratch:
        work = (arguments.work or Path(scratch)).absolute()
        if arguments.results:
            rows = stored(arguments.results, work, arguments.seed)
        else:
            count, seed = arguments.count, arguments.seed
            # A suite is all the files in its folder, so each has a folder of its own.
            folder = work / f"{arguments.profile}-{count}-{seed}"
            rows = mixed(folder, count, seed, arguments.profile)
    print(tabulate(rows, "keys", disable_numparse=True))
    print(f"\n{time.monotonic() - began:.0f} s")


if __name__ == "__main__":
    main()
