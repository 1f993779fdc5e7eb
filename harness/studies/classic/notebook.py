"""Runs a study's experiments, each in its own folder, and collects what they show."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from harness.document.charts import Chart
from harness.document.document import Document
from harness.document.parts import ReportScope, ResultColumn, ResultTable, counted
from harness.entrants import native_version
from harness.experiment import Experiment
from harness.runner import run_experiment
from harness.store import load
from harness.store.files import save
from harness.store.records import Ending
from harness.studies.classic import pictures
from harness.studies.classic.statistics import HARDEST, hardest
from harness.studies.classic.suites import Suite
from harness.studies.publishing import claim
from harness.studies.request import Request
from harness.suites.generators import Spec
from harness.training import Training, measures, train
from harness.training.result.measures import BEST
from harness.training.result.training import RANDOM
from solvers.errors import InputError
from solvers.trained import RandomChoice, Trained

CHECKS = 10_000_000
FILE_CHECKS = 80_000_000  # the most that the thesis allows a real instance
MEMORY_MB = 1024


def limit_of(suite: Suite) -> int:
    return CHECKS if isinstance(suite[0], Spec) else FILE_CHECKS


@dataclass(frozen=True)
class Costs:
    """A row for each instance, and in `checks` and `cpu_s` a column for each entrant.

    A run that hit the limit counts as the limit. `facts` has a generated instance's model and
    parameters and, if the runs have a status, `satisfiable`: 1, 0, or NaN if none decided it.
    """

    facts: pd.DataFrame
    checks: pd.DataFrame
    cpu_s: pd.DataFrame
    limit: int = CHECKS

    @classmethod
    def of(cls, suite: Suite, runs: pd.DataFrame) -> "Costs":
        runs = runs.astype({"instance": str, "entrant": str})
        rows = {x.name: {"model": x.model, **x.parameters} for x in suite if isinstance(x, Spec)}
        facts = pd.DataFrame(list(rows.values()), index=list(rows) or runs["instance"].unique())
        if "status" in runs:
            decided = runs[runs["solved"]]
            facts["satisfiable"] = (decided["status"] == "SAT").groupby(decided["instance"]).mean()
        checks, cpu_s = (
            runs.pivot(index="instance", columns="entrant", values=cost)
            .loc[facts.index]
            .astype(float)
            .rename_axis(columns=None)
            for cost in ("checks", "cpu_s")
        )
        return cls(facts, checks.clip(upper=limit_of(suite)), cpu_s, limit_of(suite))

    def measures(self, singles: Sequence[str]) -> pd.DataFrame:
        """As `arena train` gives them, but with no penalty for reaching the limit.

        `r_mean` is the mean of the instances' savings, and `r_total` the saving in their total.
        """
        runs = pd.DataFrame({"checks": self.checks.stack(), "cpu_s": self.cpu_s.stack()})
        runs = runs.rename_axis(["instance", "entrant"]).reset_index()
        runs = runs.assign(cost=runs["checks"], solved=runs["checks"] < self.limit)
        table, usual = measures(runs, singles), self.checks[list(singles)].to_numpy().mean()
        return table.assign(r_total=1 - table["cost"] / usual, cpu_ms=1000 * table["cpu_s"])

    def renamed(self, names: Mapping[str, str]) -> "Costs":
        """Only the entrants that `names` has, each under the name that it gives."""
        checks, cpu_s = (x[list(names)].rename(columns=names) for x in (self.checks, self.cpu_s))
        return replace(self, checks=checks, cpu_s=cpu_s)

    def with_best(self, singles: Sequence[str]) -> pd.DataFrame:
        return self.checks.assign(**{BEST: self.checks[list(singles)].min(axis=1)})

    def where(self, wanted: "pd.Series[bool]") -> "Costs":
        return Costs(self.facts[wanted], self.checks[wanted], self.cpu_s[wanted], self.limit)

    def long(self, entrants: Iterable[str]) -> pd.DataFrame:
        """The facts, with `entrant` and `checks`."""
        parts = [self.facts.assign(entrant=name, checks=self.checks[name]) for name in entrants]
        return pd.concat(parts, ignore_index=True)


@dataclass
class Notebook:
    out: Path
    jobs: int | None
    source: str  # what the tables call the publication
    claims: list[tuple[str, str, str, str]] = field(default_factory=list)
    tables: dict[str, ResultTable] = field(default_factory=dict)
    charts: dict[str, Callable[[], Chart]] = field(default_factory=dict)
    _trainings: dict[str, Training] = field(default_factory=dict)

    def __post_init__(self) -> None:
        claim(self.out)

    def experiment(
        self, suite: Suite, entrants: Iterable[str], seeds: int = 1, /, **tables: Mapping[str, Any]
    ) -> Experiment:
        keys = {
            "instances": [str(one) for one in suite],
            "entrants": list(entrants),
            "entrant": tables,
            "profile": "classic",
            "seeds": list(range(seeds)),
            "limits": {"checks": limit_of(suite), "memory_mb": MEMORY_MB},
            "base": self.out,
        }
        return Experiment.model_validate(keys)

    def run(
        self,
        name: str,
        suite: Suite,
        entrants: Sequence[str],
        seeds: int = 1,
        /,
        **tables: Mapping[str, Any],
    ) -> Costs:
        """Does the runs that the folder `name` lacks. Of several seeds, each gets its own column:
        `random 1`, `random 2`."""
        folder = self.out / "runs" / name.replace(" ", "-")
        run_experiment(self.experiment(suite, entrants, seeds, **tables), folder, self.jobs)
        runs = load(folder).runs
        good = runs["outcome"].isin([Ending.SOLVED, Ending.CHECKS])
        if missing := len(suite) * len(entrants) * seeds - good.sum():
            raise InputError(f"{missing} runs failed or are missing: see `arena status {folder}`")
        if seeds > 1:
            runs["entrant"] = runs["entrant"].astype(str) + " " + (runs["seed"] + 1).astype(str)
            entrants = [f"{entrant} {seed + 1}" for entrant in entrants for seed in range(seeds)]
        costs = Costs.of(suite, runs)
        return replace(costs, checks=costs.checks[list(entrants)])

    def trained_file(self, name: str) -> str:
        return f"trained/{name.replace(' ', '-')}.json"

    def entrant(self, name: str, trained: Trained) -> dict[str, str]:
        """Writes `trained_file(name)`, and returns the table of an entrant that runs it."""
        save({self.out / self.trained_file(name): trained.dumps()}, force=True)
        return {"config": self.trained_file(name)}

    def control(self, choices: Sequence[str]) -> dict[str, str]:
        """The entrant that draws a choice at each node."""
        return self.entrant(f"{RANDOM}-{len(choices)}", Trained(RANDOM, choices, RandomChoice()))

    def train(
        self,
        name: str,
        method: str,
        suite: Sequence[Spec],
        choices: Sequence[str],
        test: Sequence[Spec],
        settings: Mapping[str, Any],
        work: str,
        repeats: int = 1,
        validation: Sequence[Spec] = (),
        *,
        drawn: bool = True,
    ) -> Training:
        """Writes `trained_file(name)`. Trainings with the same `work` share their runs."""
        training = train(
            method,
            self.experiment(suite, choices),
            self.out / self.trained_file(name),
            settings=settings,
            test=self.experiment(test, choices),
            validation=self.experiment(validation, choices) if validation else None,
            repeats=repeats,
            work=self.out / "training" / work,
            jobs=self.jobs,
        )
        if drawn:
            self._trainings[name] = training
        return training

    def _figures(self) -> dict[str, Chart]:
        drawn = {name: draw() for name, draw in self.charts.items()}
        for name, training in self._trainings.items():
            drawn |= {f"{name}-{kind}": chart for kind, chart in training.charts().items()}
        return {name.replace(" ", "-"): chart for name, chart in drawn.items()}

    def boxes(self, name: str, title: str, checks: pd.DataFrame, limit: int = CHECKS) -> None:
        """Adds a box plot of each entrant's hardest instances."""
        where = counted(len(checks), "instance")
        where = f"the hardest {HARDEST} of {where}" if len(checks) > HARDEST else where
        top, scope = hardest(checks, HARDEST), self.scope(where, limit)
        self.charts[name] = partial(pictures.notched_boxes, top, title, scope)

    def claim(self, section: str, what: str, theirs: str, ours: str) -> None:
        self.claims.append((section, what, theirs, ours))

    def scope(self, instances: str, limit: int = CHECKS) -> ReportScope:
        return ReportScope("Checks", limit, "", instances, "classic", f"engine {native_version()}")

    def document(self, title: str, conclusions: Sequence[str], notes: Sequence[str]) -> Document:
        labels = {"section": "Section", "what": "", "theirs": self.source, "ours": "Here"}
        frame = pd.DataFrame(self.claims, columns=list(labels))
        columns = [ResultColumn(key, label, "text") for key, label in labels.items()]
        beside = ResultTable(f"{self.source} and this study, side by side", frame, columns)
        tables = {"comparison": replace(beside, scope="the instances of the tables below")}
        return Document(
            title,
            conclusions,
            self.scope("generated instances"),
            tables | self.tables,
            notes,
            charts=self._figures,
        )


def refuse_options(request: Request) -> None:
    if request.time_limit is not None or request.seeds not in (None, 1):
        raise InputError(
            "this study counts checks, with its own seeds: drop --time-limit and --seeds"
        )
