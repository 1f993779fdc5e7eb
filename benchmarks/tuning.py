"""`arena tune` with half a budget, against SMAC3 with the whole and random search with half.

pip install smac
python -m benchmarks.tuning --out DIR [--budget S] [--seeds N] [--scenario NAME]... [--report]

All three tuners get their runs from the same runner, on the same instances, and are charged the
same for each. None is charged for its own thinking. The same command goes on where it stopped.
"""

import argparse
import json
import warnings
from collections.abc import Generator
from dataclasses import replace
from itertools import product
from math import inf
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any

import numpy as np
import pandas as pd

from harness.analysis.significance import paired_p
from harness.experiment import Experiment
from harness.runner import plan_experiment
from harness.training.task.split import split
from harness.tuning import held_out
from harness.tuning.candidates import Candidates
from harness.tuning.costs import Costs, Seen
from harness.tuning.lab import Lab
from harness.tuning.race import Race, Request, Task
from harness.tuning.record import Candidate, Record
from harness.tuning.space import Values, allows, chosen, drawn

BLAME = """
from solvers.heuristics.base import VariableOrder


class Blame(VariableOrder):
    def __init__(self, state, bonus=1.0, ageing=1.0, power=1.0):
        super().__init__(state)
        self.bonus, self.growth, self.power = bonus, ageing, power
        self.blame = [1.0] * len(state.variables)

    def score(self, x):
        return self.blame[x.id] / x.size**self.power

    def failed(self, culprit):
        self.bonus = min(self.bonus * self.growth, 1e100)
        for x in culprit.scope if culprit else ():
            self.blame[x.id] += self.bonus
"""
SWITCH = [False, True]
RESTARTS = {
    "restarts": ["luby", "geometric", "inner-outer", "none"],
    "cutoff": {"low": 2, "high": 2000, "log": True},
    "growth": {"low": 1.05, "high": 3, "when": {"restarts": ["geometric", "inner-outer"]}},
    "last_conflict": {"low": 0, "high": 3},
    "nogoods": SWITCH,
}
ORDERS = ["dom/wdeg", "dom", "dom/deg", "dom/ddeg", "cacd", "wdeg", "chs", "frba", "pick/dom"]
COSOCO = {
    "var": ["robin", "wdeg", "cacd", "pick", "frba"],
    "val": ["first", "last", "random", "robin"],
    "restarts": ["io", "no", "luby", "geo"],
    "lc": {"low": 0, "high": 4},
    **{"nogoods": [1, 0], "rw": [0, 1], "stick": [0, 1]},
}
# The entrant, the colouring instances' size, and the limit whose clock is the cost.
SCENARIOS: dict[str, tuple[dict[str, Any], dict[str, int], dict[str, float]]] = {
    "options": (
        {
            "config": "default",
            "tune": RESTARTS
            | {"default": ORDERS, "value": ["min", "max", "rand", "phase"]}
            | {"branching": ["2-way", "d-way"], "ties": ["random", "first"]},
        },
        {"n": 50, "m": 5},
        {"checks": 5_000_000},
    ),
    "class": (
        {
            "config": "blame.py:Blame",
            "tune": RESTARTS
            | {"bonus": {"low": 0.01, "high": 100, "log": True}}
            | {"ageing": {"low": 1.0, "high": 1.2}, "power": {"low": 0.0, "high": 4}},
        },
        {"n": 56, "m": 4},
        {"checks": 2_000_000},
    ),
    "cosoco": (
        {
            "config": "cosoco",
            "args": [f"-{key}={{{key}}}" for key in COSOCO],
            "options": {"lc": 1},  # its other defaults are the first choices
            "tune": COSOCO,
        },
        {"n": 44, "m": 5},
        {"cpu_s": 0.3},
    ),
}
INSTANCES, TEST, RUN_SEED = 75, 0.4, 1
RANDOM_CASES = 6  # on which random search tries each candidate
Steps = Generator[tuple[Values, int, float], float, None]  # values, instance and cap; its cost


class Stepping:
    """Drives a tuner that asks for one run at a time. A capped run costs what it spent."""

    def __init__(self, task: Task, budget: float, steps: Steps) -> None:
        self._task, self._left_s, self._steps = task, budget, steps
        self._costs, self._wanted = Costs(task.limit), next(steps)
        self.runs = 0

    def next(self) -> Request | None:
        if self._left_s <= 0:
            return None
        values, instance, cap = self._wanted
        one = Candidate(str(self._task.identify(values)), values)
        return Request(one, instance, instance, RUN_SEED, cap, inf)

    def hear(self, request: Request, seen: Seen) -> None:
        self._left_s -= seen.charge
        self.runs += 1
        self._costs.note(request.instance, seen)
        try:
            self._wanted = self._steps.send(self._costs.least(request.instance, seen))
        except StopIteration:
            self._left_s = 0


def random_search(task: Task, seed: int, best: list[Values]) -> Steps:
    random, values, least = Random(seed), task.default, inf
    while True:
        total = 0.0
        for instance in range(RANDOM_CASES):
            total += yield values, instance, inf
        if total < least:
            least, best[0] = total, values
        values = drawn(task.space, random)


def over_instances(forest: Any, configs: Any, features: Any, log_y: bool) -> Any:
    """Each tree's mean prediction over the instances. SMAC3 works out the same numbers with a
    thread's task for each tree and instance, which takes many times as long as the runs here."""
    rows = np.hstack([configs.repeat(len(features), 0), np.tile(features, (len(configs), 1))])
    rows = rows.astype(np.float32)
    each = (tree.predict(rows, check_input=False) for tree in forest.estimators_)
    return np.column_stack([one.reshape(len(configs), -1).mean(axis=1) for one in each])


def smac_search(task: Task, seed: int, best: list[Values], folder: Path) -> Steps:
    """Its facade for algorithm configuration as it comes, with its adaptive capping."""
    import ConfigSpace as cs
    from smac import AlgorithmConfigurationFacade, Scenario
    from smac.model.random_forest.random_forest import EPMRandomForest
    from smac.runhistory import TrialValue

    space = cs.ConfigurationSpace(seed=seed)
    for name, one in task.space.items():
        usual = task.default[name] if allows(one, task.default[name]) else None
        if one.choices:
            space.add(
                cs.Categorical(name, range(len(one.choices)), default=one.choices.index(usual))
            )
        else:
            kind = cs.Integer if one.whole else cs.Float
            space.add(kind(name, (one.low, one.high), default=usual, log=one.log))
        for other, some in one.when.items():
            places = list(map(task.space[other].choices.index, some))
            space.add(cs.InCondition(space[name], space[other], places))

    def values_of(config: Any) -> Values:
        def value(name: str, one: Any) -> Any:
            return one.choices[config[name]] if one.choices else one.rounded(float(config[name]))

        return chosen(task.space, value)

    names = list(map(str, range(task.instances)))
    scenario = Scenario(
        space,
        output_directory=folder,
        deterministic=True,
        n_trials=10**6,
        instances=names,
        instance_features={name: [float(name)] for name in names},
        adaptive_capping=True,
        seed=seed,
    )
    EPMRandomForest.predict_marginalized_over_instances_batch = over_instances
    smac = AlgorithmConfigurationFacade(scenario, None, overwrite=True, logging_level=40)
    while True:
        trial = smac.ask()
        cap = max((trial.additional_info or {}).get("cutoff", inf), task.limit * 1e-4)
        cost = yield values_of(trial.config), int(trial.instance), cap
        smac.tell(trial, TrialValue(cost=cost), save=False)
        best[0] = values_of(smac.intensifier.get_incumbent())


class Bench:
    def __init__(self, name: str, out: Path) -> None:
        entrant, size, limit = SCENARIOS[name]
        self.folder = out / name
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "blame.py").write_text(BLAME)
        ((self.clock, self.limit),) = limit.items()
        suite = {"model": "colouring", "kappa": 0.95, "count": INSTANCES, "seed": 1} | size
        keys = {"generate": suite, "entrant": {"it": entrant}, "limits": limit | {"wall_s": 600}}
        keys |= {"profile": "luby", "seeds": [RUN_SEED], "base": self.folder}
        self.experiment = Experiment.model_validate(keys)
        self.plan = plan_experiment(self.experiment, self.folder / "held-out", 1)
        self.made = Candidates(self.experiment, "it", self.plan.limits)
        self.parts = split(self.plan.instances, TEST, 0, 0)

    def tune(self, seed: int, budget: float) -> None:
        file, made = self.folder / f"seed-{seed}.json", self.made
        found = json.loads(file.read_text()) if file.exists() else {}
        if not (missing := [one for one in ("arena", "random", "smac") if one not in found]):
            return
        train = Random(seed).sample(self.parts.train, len(self.parts.train))
        task = Task(made.space, made.default, made.identify, len(train), [RUN_SEED], self.limit)
        plan = replace(self.plan, instances=train)
        with (
            TemporaryDirectory() as scratch,
            Lab(self.experiment, plan, made, self.clock, Path(scratch, "runs")) as lab,
        ):
            for tuner in missing:
                best, began = [made.default], process_time()
                if tuner == "arena":
                    lab.serve(race := Race(task, budget / 2, seed, Record()))
                    race.close()
                    best[0], runs = race.incumbent.values, race.record.runs
                else:
                    steps = random_search(task, seed, best)
                    if tuner == "smac":
                        steps = smac_search(task, seed, best, Path(scratch, "smac"))
                    lab.serve(driver := Stepping(task, budget / (1 + (tuner != "smac")), steps))
                    runs = driver.runs
                found[tuner] = {"values": best[0], "runs": runs, "own_s": process_time() - began}
                file.write_text(json.dumps(found))
                print(self.folder.name, seed, tuner, found[tuner], flush=True)

    def results(self) -> pd.DataFrame:
        """Each winner's mean held-out cost, over the default's."""
        files = sorted(self.folder.glob("seed-*.json"))
        cells = {file.stem: json.loads(file.read_text()) for file in files}
        rows = {
            f"{tuner} {seed}": {"scenario": self.folder.name, "seed": seed, "tuner": tuner} | found
            for seed, cell in cells.items()
            for tuner, found in cell.items()
            if len(cell) == 3
        }
        tables = {name: self.made.table(row["values"]) for name, row in rows.items()}
        tables["default"] = self.made.table({})
        place = self.folder / "held-out"
        runs = held_out.run_test(
            self.experiment, tables, self.parts.test, [RUN_SEED], place, 1, None, quiet=True
        )
        means = held_out.priced(runs, self.clock, self.limit).groupby("entrant")["cost"].mean()
        print(f"{self.folder.name}: the default costs {means['default']:.6g} {self.clock}")
        costs = [means[name] / means["default"] for name in rows]
        return pd.DataFrame(rows.values()).assign(cost=costs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--budget", type=float, default=4, help="SMAC3's, in CPU seconds")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--scenario", action="append", choices=SCENARIOS)
    parser.add_argument("--report", action="store_true", help="only test the winners so far")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    out = given.out.absolute() / f"budget-{given.budget:g}"
    benches = [Bench(name, out) for name in given.scenario or SCENARIOS]
    for seed, bench in product(range(0 if given.report else given.seeds), benches):
        bench.tune(seed, given.budget)
    results = pd.concat([bench.results() for bench in benches])
    costs = results.pivot_table("cost", ["scenario", "seed"], "tuner")
    logs = costs.apply(np.log)
    print(
        costs.round(3), "\nGeometric means", logs.groupby("scenario").mean().apply(np.exp).round(3)
    )
    print(logs.mean().apply(np.exp).round(3).to_dict())
    print(results.groupby(["scenario", "tuner"])[["runs", "own_s"]].mean().round(1))
    for other in ("smac", "random"):
        ours, theirs = logs["arena"].to_numpy(), logs[other].to_numpy()
        print(
            f"arena is as good as {other} in {(ours <= theirs).sum()} of {len(ours)}; one-sided p "
            f"that it is better {paired_p(ours, theirs):.3f}, worse {paired_p(theirs, ours):.3f}"
        )


if __name__ == "__main__":
    main()
