"""The features of instances, computed on all cores and kept in the work folder."""

import json
import signal
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from multiprocessing import get_context
from pathlib import Path
from time import process_time
from typing import Any, Protocol

import numpy as np

from harness.analysis.grid import Flags, Floats
from harness.entrants import native_version
from harness.experiment.suite import Instance
from harness.runner.worker.timed.process_tree import die_with_parent
from harness.suites.sources import Location, load
from harness.training.progress import tracked
from harness.training.task.choices import Choices
from solvers.configuration import configure
from solvers.errors import InputError, UnsupportedError
from solvers.outcome import Budget
from solvers.trained.features import NODE_FEATURES, PROBING_FEATURES, STATIC_FEATURES

FOLDER = "features"
VERSION = 1
GROUPS = {"static": STATIC_FEATURES, "probing": PROBING_FEATURES, "node": NODE_FEATURES}

SET_UP = "(set-up)"  # a group with no features: reading, posting and propagating at the root

Row = list[float] | None  # a group's features, then the checks and the CPU seconds that they took


@dataclass(frozen=True)
class Described:
    """A row for each instance: NaN where the root fails, or the features pass the time limit."""

    values: Floats
    checks: Floats
    cpu_s: Floats
    presolved: Flags | bool = False  # computing them solved the instance


class Features(Protocol):
    """Features come in steps. `sets` are the steps worth taking together, the cheapest first."""

    @property
    def steps(self) -> Mapping[str, Sequence[str]]: ...
    @property
    def sets(self) -> Sequence[tuple[str, ...]]: ...
    @property
    def folder(self) -> Path: ...
    @property
    def quiet(self) -> bool: ...
    def __call__(self, instances: Sequence[Instance], groups: Sequence[str]) -> list[Described]: ...


@dataclass(frozen=True)
class Describer:
    choices: Choices
    seconds: float | None  # for one group on one instance
    folder: Path
    jobs: int
    quiet: bool

    steps = GROUPS
    sets = (("static",), ("static", "probing"), ("static", "probing", "node"))

    def __call__(self, instances: Sequence[Instance], groups: Sequence[str]) -> list[Described]:
        search = [VERSION, native_version(), self.choices.profile, self.choices.options]
        key = sha256(json.dumps([*search, self.seconds]).encode()).hexdigest()[:16]
        path = self.folder / FOLDER / f"{key}.jsonl"
        known = _stored(path)
        missing = [one for one in instances if set(groups) - known.get(one.facts.hash, {}).keys()]
        if missing:
            self._compute(missing, groups, path, known)
        described = []
        for group in groups:
            blank = [np.nan] * (len(GROUPS.get(group, ())) + 2)
            rows = [known[one.facts.hash][group] or blank for one in instances]
            table = np.array(rows, float).reshape(-1, len(blank))
            described.append(Described(table[:, :-2], table[:, -2], table[:, -1]))
        return described

    def _compute(
        self,
        instances: Sequence[Instance],
        groups: Sequence[str],
        path: Path,
        known: dict[str, dict[str, Row]],
    ) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        measure = partial(_measure, self.choices, self.seconds, groups)
        # Forking, unlike spawning, does not run the user's script again.
        pool = ProcessPoolExecutor(self.jobs, get_context("fork"), _obey_parent)
        try:
            places = [one.path for one in instances]
            found = pool.map(measure, places, chunksize=1 + len(places) // 2000)
            shown = tracked(found, len(places), "Features", quiet=self.quiet)
            with path.open("a", encoding="utf-8", buffering=1) as file, closing(shown):
                for rows, instance in zip(shown, instances, strict=True):
                    known.setdefault(instance.facts.hash, {}).update(rows)
                    file.write("\n" + json.dumps([instance.facts.hash, rows]))
        except BrokenProcessPool as error:
            cause = "a process that computed features was killed; if memory ran out, lower --jobs"
            raise InputError(cause) from error
        finally:
            pool.shutdown(cancel_futures=True)


def _stored(path: Path) -> dict[str, dict[str, Row]]:
    known: dict[str, dict[str, Row]] = {}
    for line in path.read_bytes().splitlines() if path.exists() else ():
        with suppress(ValueError):  # a kill may cut a line short: it is computed again
            content, rows = json.loads(line)
            known.setdefault(content, {}).update(rows)
    return known


def _obey_parent() -> None:
    die_with_parent()
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def _measure(
    choices: Choices, seconds: float | None, groups: Sequence[str], place: Location
) -> dict[str, Any]:
    from solvers.native import Prepared, instance_features, solve

    rows: dict[str, Row] = dict.fromkeys(groups)
    began = process_time()
    try:
        problem = Prepared(load(place))
    except (InputError, UnsupportedError):  # its runs say why
        return rows
    # No choice is resolved here: one from a results folder might name anyone's code.
    configuration = configure("dom", choices.profile, inherited=choices.options)
    if SET_UP in groups:
        checks = solve(problem, configuration, budget=Budget(seconds, nodes=0)).checks
        rows[SET_UP] = [checks or 0, process_time() - began]
    for group in filter(GROUPS.__contains__, groups):
        if found := instance_features(problem, configuration, GROUPS[group], Budget(seconds)):
            values = [found.features[name] for name in GROUPS[group]]
            rows[group] = [*values, found.checks, found.cpu_s]
    return rows
