from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from harness.experiment import Experiment
from harness.experiment.suite import Instance
from harness.store.records import InstanceFacts, Limits
from harness.training.task.choices import Choices
from harness.training.task.descriptions import GROUPS, SET_UP, Described, Describer
from harness.training.task.price import Price
from harness.training.task.task import Task

ORDERS = ["mbd", "fbz+mnc", "kappa+mnc"]


@pytest.fixture(scope="module", autouse=True)
def any_engine():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ARENA_INTERPRETED", "1")
        yield


@pytest.fixture(scope="session")
def small():
    """An experiment on real instances that take a millisecond."""

    def make(count=3, seed=0, **keys):
        grid = {"model": "B", "n": 10, "m": 5, "p1": [0.5, 0.9], "p2": [0.2, 0.35]}
        usual = {"entrants": ORDERS, "profile": "classic", "limits": {"checks": 10**6}}
        return Experiment(**usual | {"generate": [grid | {"count": count, "seed": seed}]} | keys)

    return make


class Invented:
    """Stands in for a Describer: every group starts with the given features."""

    quiet, steps, sets = True, GROUPS, Describer.sets[:1]

    def __init__(self, places, checks):
        self.places, self.checks = places, checks

    def __call__(self, instances, groups):
        rows = self.places[[int(one.facts.name) for one in instances]]
        none = np.zeros(len(rows))
        return [
            Described(rows[:, :0], none, none)
            if group == SET_UP
            else Described(
                np.pad(rows, [(0, 0), (0, len(GROUPS[group]) - rows.shape[1])]),
                np.full(len(rows), float(self.checks)),
                none,
            )
            for group in groups
        ]


@pytest.fixture
def invented():
    """A task from features and checks, by instance. A node takes ten checks."""

    def make(places, checks, limit=10**6, feature_checks=0, profile="classic", families=1):
        checks = np.asarray(checks, float)
        names = ["mrv", "fbz", "kappa", "rho", "ens", "mxc", "mfd"][: checks.shape[1]]
        facts = [InstanceFacts(str(at), f"h{at}", f"f{at % families}") for at in range(len(checks))]
        rows = [
            {"instance": one.name, "family": one.family, "entrant": name, "checks": min(n, limit)}
            | {"seed": 0, "solved": n < limit, "outcome": "", "cpu_s": 1, "wall_s": 1}
            for one, row in zip(facts, checks, strict=True)
            for name, n in zip(names, row, strict=True)
        ]
        runs = pd.DataFrame(rows).eval("nodes = checks / 10")
        price = Price.of("checks", profile, Limits(checks=limit), runs)
        instances = [Instance(one, SimpleNamespace(), "") for one in facts]
        describe = Invented(np.asarray(places, float), feature_checks)
        return Task(Choices(names, profile, {}), instances, price.priced(runs), price, describe)

    return make
