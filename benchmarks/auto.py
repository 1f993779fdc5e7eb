"""How much of the gap between the single best and BEST `arena train auto` closes.

python -m benchmarks.auto [--quick] [--seed N] [--work DIR]   a mixed suite, and families left out
python -m benchmarks.auto --steady [...]                      the same without the ERRATIC families
python -m benchmarks.auto --results DIR [--work DIR]          cross-validation on a results folder

The suite was sized and chosen, before any training and on other seeds, so that its families have
different winners. Most of its instances are unsatisfiable: hitting a solution early is luck, which
BEST has and no feature predicts. The families in NEW are mostly satisfiable.

Seed 0 served to develop `auto`, and the ERRATIC families were picked from its results. Seed 1 was
seen before `--steady` was added. So neither is the default: see docs/training.md.
"""

import argparse
import time
from collections.abc import Mapping, Sequence
from itertools import product
from math import nan
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from tabulate import tabulate

from harness.experiment import Experiment
from harness.report.document import number
from harness.runner import run_experiment
from harness.store import load
from harness.training import measures, train
from harness.training.methods.auto import AutoMethod
from harness.training.stored import BY_FOLD, cross_validate, stored_task
from instances import make_demo as made

CHOICES = ["dom/ddeg", "dom/wdeg", "cacd", "wdeg", "chs", "activity", "pick/dom", "frba"]
PROFILE, CHECKS = "plain", 3_000_000
GENERATED: list[dict[str, Any]] = [
    {"model": "B", "n": [22, 24], "m": 10, "p1": 0.8, "kappa": 1.1},
    {"model": "J", "n": [38, 42], "m": 10, "p1": 0.3, "kappa": 1.1},
    {"model": "RB", "n": [18, 20], "m": 6, "arity": 3, "r": 1, "kappa": 1.1},
    {"model": "composed", "parts": [4, 6], "part_p2": 0.65, "links": 10},
    {"model": "colouring", "n": [66, 72], "m": 4, "p1": 0.14},
    {"model": "radiolink", "n": [56, 60], "m": 32, "p1": 0.25, "gap": 8},
]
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
ERRATIC = ("frequency", "radiolink")  # which choice wins varies widely within these
RELABELLED = ("knights", "langford")  # a seed only reorders the variables or values of these
COUNT, QUICK_COUNT, NEW_SHARE = 30, 4, 4  # instances of each size; NEW gets a quarter


def experiment(folder: Path, families: Sizes, count: int, seed: int, **keys: Any) -> Experiment:
    folder.mkdir(parents=True, exist_ok=True)
    for family, sizes in families.items():
        for size, at in product(sizes, range(count)):
            path = folder / f"{family.__name__}-{size}-{at}.xml"
            path.write_text(made.instance(family, size, 10**6 * seed + 1000 * size + at))
    keys = {"entrants": CHOICES, "profile": PROFILE, "limits": {"checks": CHECKS}} | keys
    return Experiment.model_validate({"instances": ".", "base": folder} | keys)


def summary(title: str, runs: pd.DataFrame, choices: Sequence[str]) -> dict[str, Any]:
    """Over the instances that some entrant solved."""
    runs = runs[runs["instance"].isin(runs.loc[runs["solved"] > 0, "instance"])]
    table = measures(runs, choices).set_index("entrant")
    auto, single = table.to_dict("index")["auto"], table.iloc[0]
    means = runs.pivot_table("cost", "family", "entrant")[list(choices)]
    return {
        "": title,
        "instances": runs["instance"].nunique(),
        "families": len(means),
        "winners": means.idxmin(axis=1).nunique(),
        "single best": single.name,
        "its cost": number(single["cost"], "amount"),
        BY_FOLD: number(table["cost"].get(BY_FOLD, nan), "amount"),
        "auto": number(auto["cost"], "amount"),
        "BEST": number(table["cost"].iloc[-1], "amount"),
        "solved: single, auto": f"{single['solved']:g}, {auto['solved']:g}",
        "gap closed": f"{auto['gap_closed']:.1%}",
        "p better": number(auto["p_value"], "p_value"),
        "p worse": number(auto["p_worse"], "p_value"),
    }


def mixed(work: Path, count: int, seed: int, without: Sequence[str]) -> list[dict[str, Any]]:
    tables = [table for table in GENERATED if table["model"] not in without]
    generate = [table | {"count": count, "seed": seed} for table in tables]
    written = {family: sizes for family, sizes in WRITTEN.items() if family.__name__ not in without}
    suite = experiment(work / "suite", written, count, seed, generate=generate)
    out = work / "auto.json"
    training = train("auto", suite, out, test=0.4)
    print(training.render())
    task = training.task
    means = training.runs.pivot_table("cost", "family", "entrant")
    shown = means[[*CHOICES, "auto"]].round().astype(int)
    print(shown.assign(winner=means[CHOICES].idxmin(axis=1)).to_string(), "\n")

    entrants = {"entrants": [*CHOICES, "auto"], "entrant": {"auto": {"config": "../auto.json"}}}
    fresh = experiment(work / "new", NEW, count // NEW_SHARE, seed, **entrants)
    run_experiment(fresh, work / "new-runs")
    families = len({one.facts.family for one in task.instances})
    left_out = cross_validate(AutoMethod(), task, families, by_family=True)
    runs = training.runs
    subsets = {"of those, not relabelled": RELABELLED} | ({} if without else {"or steady": ERRATIC})
    return [
        summary("unseen instances", runs, CHOICES),
        *(summary(title, runs[~runs["family"].isin(x)], CHOICES) for title, x in subsets.items()),
        summary("each family left out in turn", left_out, CHOICES),
        summary("six new families", task.price.priced(load(work / "new-runs").runs), CHOICES),
    ]


def stored(folder: Path, work: Path) -> list[dict[str, Any]]:
    task, remarks = stored_task(folder, work)
    print(*remarks, f"Choices: {', '.join(task.choices.names)}", sep="\n")
    print(f"Cost: {task.price.clock.words}, limit {task.price.ceiling:g}\n")
    rows = []
    for unit, by_family in ("instances", False), ("families", True):
        runs = cross_validate(AutoMethod(by_family=by_family), task, 10, by_family=by_family)
        rows.append(summary(f"10 folds of {unit}", runs, task.choices.names))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--steady", action="store_true", help="train and test on eight families")
    parser.add_argument("--results", type=Path, help="a results folder to cross-validate on")
    parser.add_argument("--work", type=Path, help="keeps runs and features for the next time")
    arguments, began = parser.parse_args(), time.monotonic()
    with TemporaryDirectory() as scratch:
        work = (arguments.work or Path(scratch)).absolute()
        if arguments.results:
            rows = stored(arguments.results, work)
        else:
            count, seed = QUICK_COUNT if arguments.quick else COUNT, arguments.seed
            without = ERRATIC if arguments.steady else ()
            # A suite is all the files in its folder, so each has a folder of its own.
            folder = work / f"{'steady' if without else 'all'}-{count}-{seed}"
            rows = mixed(folder, count, seed, without)
    print(tabulate(rows, "keys", disable_numparse=True))
    print(f"\n{time.monotonic() - began:.0f} s")


if __name__ == "__main__":
    main()
