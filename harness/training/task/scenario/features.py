"""A scenario's features: their steps, values and costs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from harness.document.parts import counted, listing
from harness.experiment.suite import Instance
from harness.store.importing.formats import aslib
from harness.training.task.descriptions import SET_UP, Described
from harness.training.task.scenario.tables import INSTANCE, MISSING, REPETITION, Table
from solvers.errors import InputError, unknown

VALUES, STATUS, COSTS = "feature_values.arff", "feature_runstatus.arff", "feature_costs.arff"
CHEAP = 0.002  # the share of the cutoff that a cheap step takes on average
_STATUSES = ("ok", "timeout", "memout", "presolved", "crash", "unknown", "other", "?")


@dataclass(frozen=True, eq=False)
class ScenarioFeatures:
    """The frames have a row for each instance, and a column for each feature or step."""

    steps: Mapping[str, Sequence[str]]
    sets: Sequence[tuple[str, ...]]
    values: pd.DataFrame
    costs: pd.DataFrame
    presolved: pd.DataFrame
    folder: Path
    quiet: bool

    def __call__(self, instances: Sequence[Instance], groups: Sequence[str]) -> list[Described]:
        rows = self.values.index.get_indexer(pd.Index([one.facts.name for one in instances]))
        none = np.zeros(len(rows))
        return [
            Described(np.empty((len(rows), 0)), none, none)
            if step == SET_UP
            else Described(
                self.values[list(self.steps[step])].to_numpy(float)[rows],
                none,
                self.costs[step].to_numpy(float)[rows],
                self.presolved[step].to_numpy(bool)[rows],
            )
            for step in groups
        ]


def read_features(
    folder: Path,
    about: aslib.Description,
    names: Sequence[str],
    work: Path,
    quiet: bool,
    remarks: list[str],
) -> ScenarioFeatures:
    """Time is charged, and an instance presolved, only if the scenario measures runtime."""
    provides, needs, default = _steps(folder / aslib.DESCRIPTION, about.content)
    steps, values = _values(Table(folder / VALUES), provides, names, remarks)
    shares = {word: pd.DataFrame(0.0, list(names), list(steps)) for word in _STATUSES}
    if (folder / STATUS).exists():
        table = Table(folder / STATUS)
        words = pd.DataFrame({step: table.words(step, _STATUSES) for step in steps})
        shares = {word: table.by_instance(words == word, names).fillna(0) for word in _STATUSES}
    failed = shares["timeout"] + shares["memout"] + shares["crash"] > 0.999
    for step, features in steps.items():
        values.loc[failed[list(needs[step])].any(axis=1), features] = np.nan
    if lacking := values.isna().any(axis=1).sum():
        remarks.append(f"Features are missing on {counted(lacking, 'instance')}.")
    costs = pd.DataFrame(0.0, list(names), list(steps))
    if not about.quality and (folder / COSTS).exists():
        table = Table(folder / COSTS)
        costs = table.by_instance(pd.DataFrame({x: table.numbers(x) for x in steps}), names)
        described = values.index[values.notna().any(axis=1)]
        if len(free := described.difference(list(table.texts(INSTANCE)))):
            raise InputError(f"{table.path}: no row for {listing(free)}, which {VALUES} has")
        cutoff = about.content.get("features_cutoff_time")
        longest = cutoff if isinstance(cutoff, int | float) else costs.max()
        late = costs.fillna(longest).where(shares["timeout"] > 0)
        costs = costs.fillna(late).fillna(0).clip(lower=0)
    elif not about.quality:
        remarks.append(f"It has no {COSTS}, so the features cost nothing.")
    presolved = (shares["presolved"] >= 0.5) & (not about.quality)

    def closed(chosen: Iterable[str]) -> tuple[str, ...]:
        wanted = {one for step in chosen for one in needs[step]}
        return tuple(step for step in steps if step in wanted)

    means, most = costs.mean(), CHEAP * (about.cutoff or 0)
    cheap = [step for step in default if means[list(needs[step])].sum() <= most]
    sets: dict[tuple[str, ...], tuple[str, ...]] = {}
    for chosen in map(closed, (cheap, default, steps)):
        if taken := tuple(name for step in chosen for name in steps[step]):
            sets.setdefault(taken, chosen)
    return ScenarioFeatures(steps, list(sets.values()), values, costs, presolved, work, quiet)


def _steps(
    path: Path, content: Mapping[str, Any]
) -> tuple[dict[str, list[str]], dict[str, set[str]], list[str]]:
    """In an order to run them in, what each step provides; all the steps that each needs, itself
    included; and the default steps. A feature that several list needs them all."""
    given = content.get("feature_steps")
    if not isinstance(given, dict) or not all(isinstance(x, dict) for x in given.values()):
        raise InputError(f"{path}: feature_steps must give each step with what it `provides`")
    given = {str(step): table for step, table in given.items()}
    requires = {step: _listed(table.get("requires")) for step, table in given.items()}
    default = _listed(content.get("default_steps")) or list(given)
    for step in (*default, *(one for some in requires.values() for one in some)):
        if step not in given:
            raise InputError(f"{path}: {unknown('feature step', step, given)}")
    try:
        order = list(TopologicalSorter(requires).static_order())
    except CycleError as error:
        raise InputError(f"{path}: the steps {listing(error.args[1])} need each other") from None
    needs: dict[str, set[str]] = {}
    owner: dict[str, str] = {}
    for step in order:
        features = _listed(given[step].get("provides"))
        before = [*requires[step], *(owner[name] for name in features if name in owner)]
        needs[step] = {step}.union(*(needs[one] for one in before))
        owner |= dict.fromkeys(features, step)
    return {step: [x for x in owner if owner[x] == step] for step in order}, needs, default


def _listed(value: Any) -> list[str]:
    return [str(one) for one in (value if isinstance(value, list) else [value] * bool(value))]


def _values(
    table: Table, provides: Mapping[str, Sequence[str]], names: Sequence[str], remarks: list[str]
) -> tuple[dict[str, list[str]], pd.DataFrame]:
    """A categorical feature becomes one for each of its values, as `name=value`."""
    types = {name.lower(): kind.lower() for name, kind in table.types.items()}
    steps, columns = {step: list[str]() for step in provides}, dict[str, pd.Series]()
    for step, name in ((one, name) for one in provides for name in provides[one]):
        if name.lower() not in types:
            continue
        if types[name.lower()].startswith(("{", "string")):
            texts = table.texts(name)
            given = ~texts.str.lower().isin(MISSING)
            made = {
                f"{name}={value}": (texts == value).astype(float).where(given)
                for value in sorted(texts[given].unique())
            }
        else:
            made = {name: table.numbers(name)}
        steps[step] += made
        columns |= made
    listed = {name.lower() for some in provides.values() for name in some}
    if odd := sorted((types.keys() ^ listed) - {INSTANCE, REPETITION}):
        remarks.append(f"Left out, as not in both a step and {VALUES}: {listing(odd)}.")
    frame = pd.DataFrame(columns, table.texts(INSTANCE).index)
    return steps, table.by_instance(frame, names)
