"""An ASlib scenario as something to learn from, by format.md of coseal/aslib-spec."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from pathlib import Path

import numpy as np
import pandas as pd

from harness.analysis.grid import Ints
from harness.document.parts import counted, listing
from harness.experiment.suite import Instance
from harness.report.scoring.selection import CLOCKS, require
from harness.store.importing.formats import aslib
from harness.store.records import InstanceFacts, family_of
from harness.training.task.choices import Choices
from harness.training.task.price import Price
from harness.training.task.scenario.features import read_features
from harness.training.task.scenario.tables import INSTANCE, REPETITION, Table
from harness.training.task.task import Task
from solvers.errors import InputError

FOLDS = "cv.arff"
PENALTY = 10  # ASlib scores by PAR10
_STATUSES = ("ok", "timeout", "memout", "not_applicable", "crash", "other")


@dataclass(frozen=True, eq=False)
class Scenario:
    """If it measures quality, a run costs its distance from the `best` value on its instance."""

    task: Task
    fold: Ints | None  # of each instance
    measure: str
    maximised: bool
    best: pd.Series | None
    remarks: Sequence[str]


def is_scenario(folder: Path) -> bool:
    return (folder / aslib.DESCRIPTION).exists() or (folder / aslib.RUNS).exists()


def read_scenario(
    folder: Path, work: Path, entrants: Sequence[str], *, by_family: bool, quiet: bool
) -> Scenario:
    """Unless `by_family`, the instances' names are not taken to mean anything."""
    if not (path := folder / aslib.DESCRIPTION).is_file():
        raise InputError(f"{path}: is missing, and an ASlib scenario needs it")
    about, remarks = aslib.description(path), list[str]()
    measure, maximised = about.quality or about.runtime or "", about.sense == "max"
    if (maximised and not about.quality) or (about.quality and not about.sense):
        wanted = "true or false" if about.quality else "false, since it is a runtime"
        raise InputError(f"{path}: `maximize` of {measure} must be {wanted}")
    runs = _runs(folder / aslib.RUNS, measure, entrants, remarks)
    names, algorithms = list(runs["instance"].unique()), list(runs["entrant"].unique())
    if about.quality:
        sign = -1 if maximised else 1
        losses, failed = sign * runs["cpu_s"], runs["failed"].eq(True)
        if failed.any():  # such a value is only imputed, perhaps as 0
            remarks.append(f"{counted(failed.sum(), 'run')} failed, scored as the worst.")
        losses = losses.mask(failed).fillna(losses.groupby(runs["instance"]).transform("max"))
        values = losses.groupby(runs["instance"])
        regret, best = (losses - values.transform("min")).fillna(0), sign * values.min()
        runs = runs.assign(cpu_s=regret, solved=True)
        price = Price(CLOCKS["cpu"], inf, regret.max() or 1, of_quality=regret.mean() or 1)
    else:
        if (runs["cpu_s"] < 0).any():
            raise InputError(f"{folder / aslib.RUNS}: a {measure} is negative")
        limit, best = about.cutoff or inf, None
        runs["solved"] &= runs["cpu_s"] < limit
        ceiling = about.cutoff or runs["cpu_s"].fillna(0).max() or 1
        runs["cpu_s"] = runs["cpu_s"].fillna(ceiling).clip(upper=limit)
        price = Price(CLOCKS["cpu"], limit, ceiling, PENALTY)
        remarks += ["It has no cutoff: the longest run stands for it."] * (limit == inf)
    families = {name: family_of(name) if by_family else "all" for name in names}
    unknown = dict.fromkeys(["checks", "nodes", "wall_s"], np.nan)
    runs = runs.assign(family=runs["instance"].map(families), outcome="", **unknown)
    title = str(about.content.get("scenario_id") or folder.resolve().name)
    facts = [InstanceFacts(name, name, families[name], content=name) for name in names]
    features = read_features(folder, about, names, work, quiet, remarks)
    task = Task(
        Choices(algorithms, "none", {}, scenario=title),
        [Instance(one, folder, "") for one in facts],
        price.priced(runs),
        price,
        features,
    )
    fold = None if by_family else _folds(folder / FOLDS, names, remarks)
    return Scenario(task, fold, measure, maximised, best, remarks)


def _runs(path: Path, measure: str, entrants: Sequence[str], remarks: list[str]) -> pd.DataFrame:
    """Every algorithm on every instance, equally often: one with fewer repetitions repeats them."""
    table = Table(path, "algorithm")
    runs = pd.DataFrame({"instance": table.texts(INSTANCE), "entrant": table.texts("algorithm")})
    status = table.words("runstatus", _STATUSES)
    runs = runs.assign(solved=status == "ok", failed=~status.isin(["ok", "timeout"]))
    runs["cpu_s"] = table.numbers(measure)
    require("algorithm", entrants, list(runs["entrant"].unique()))
    runs = runs[runs["entrant"].isin(entrants) | (not entrants)]
    keys = ["instance", "entrant"]
    if (runs[keys].nunique() < 2).any():
        raise InputError(f"{path}: training needs two or more instances and algorithms")
    runs = runs.assign(own=runs.groupby(keys).cumcount())
    axes = [*(runs[key].unique() for key in keys), range(runs["own"].max() + 1)]
    every = pd.MultiIndex.from_product(axes, names=[*keys, "seed"]).to_frame(index=False)
    counts = every.join(runs.groupby(keys).size().rename("count"), on=keys)["count"]
    every = every.assign(own=every["seed"] % counts.fillna(1).astype(int)).merge(runs, how="left")
    if lacking := len(every.loc[every["cpu_s"].isna(), keys].drop_duplicates()):
        remarks.append(f"{measure} is missing for {counted(lacking, 'run')}, scored as the worst.")
    return every.assign(solved=every["solved"].eq(True) & every["cpu_s"].notna())


def _folds(path: Path, names: Sequence[str], remarks: list[str]) -> Ints | None:
    if not path.exists():
        remarks.append(f"It has no {FOLDS}, so the folds are drawn by the seed.")
        return None
    table = Table(path)
    first = table.numbers(REPETITION) == table.numbers(REPETITION).min()
    remarks += [f"Only the first repetition of {FOLDS} is used."] * (not first.all())
    fold = table.numbers("fold")[first].set_axis(table.texts(INSTANCE)[first]).reindex(names)
    if fold.isna().any():
        raise InputError(f"{path}: no fold for {listing(fold.index[fold.isna()])}")
    if fold.nunique() < 2:
        raise InputError(f"{path}: cross-validation needs two or more folds")
    return np.asarray(np.unique(fold, return_inverse=True)[1])
