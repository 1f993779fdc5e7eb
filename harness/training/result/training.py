"""A finished training: its models, its held-out table, and what they come to in words."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from harness.analysis.significance import ALPHA
from harness.document import output
from harness.document.document import Document
from harness.document.parts import ReportScope, ResultColumn, ResultTable, counted, listing, number
from harness.entrants import native_version
from harness.store.files import save
from harness.training.methods.base import Method
from harness.training.places import FIGURES, REPORTS
from harness.training.result.measures import measures
from harness.training.selection.hedges import ONE_HEDGE
from harness.training.task.price import PENALTY
from harness.training.task.task import Task
from solvers.trained import AnyModel, Trained

if TYPE_CHECKING:
    from harness.document.charts import Chart

RANDOM = "random"
_MEASURES = [
    ResultColumn("checks", "Checks", "amount", "min"),
    ResultColumn("cpu_s", "CPU s", "amount", "min"),
    ResultColumn("w_mean", "W(mean)", "share", "max"),
    ResultColumn("r_mean", "R(mean)", "share", "max"),
    ResultColumn("w_best", "W(best)", "share", "max"),
    ResultColumn("gap_closed", "Gap closed", "share", "max"),
    ResultColumn("p_value", "p", "p_value"),
    ResultColumn("p_welch", "Welch p", "p_value"),
]


@dataclass(frozen=True, eq=False)
class Attempt:
    """One repeat. `name` is its entrant in the held-out runs; `curve` has `step` and `value`."""

    name: str
    trained: Trained
    curve: pd.DataFrame
    validation_cost: float | None
    controls: Mapping[str, AnyModel]


@dataclass(frozen=True, eq=False)
class Training:
    """`runs` are the held-out ones, of the choices, of `random` and of every attempt: `instance`,
    `family`, `entrant`, `seed`, `solved`, `cost`, `checks`, `nodes`, `cpu_s` and `wall_s`."""

    method: Method
    task: Task
    attempts: Sequence[Attempt]
    winner: Attempt
    runs: pd.DataFrame
    how: str  # the instances were kept from the model
    remarks: Sequence[str]

    @property
    def trained(self) -> Trained:
        return self.winner.trained

    @cached_property
    def table(self) -> pd.DataFrame:
        """Over the instances that some entrant solved, or over all if there is none."""
        return measures(self._counted, self.task.choices.names)

    @cached_property
    def _counted(self) -> pd.DataFrame:
        solved = self.runs.loc[self.runs["solved"] > 0, "instance"]
        return self.runs[self.runs["instance"].isin(solved) | solved.empty]

    def charts(self) -> dict[str, "Chart"]:
        from harness.training.result.figures import decision_figures, learning_curves

        seen = counted(len(self.task.instances), "training instance")
        scope = replace(self.scope, instance_set=seen)
        drawn = decision_figures(self.trained, self.task, scope)
        if len(self.winner.curve):
            curves = {attempt.name: attempt.curve for attempt in self.attempts}
            drawn["learning"] = learning_curves(curves, self.winner.name, self.method.axes, scope)
        return drawn

    def render(self, format: str = "text") -> str:
        return output.written(self.document(), format)

    def save_report(self, folder: Path | str | None = None) -> Path:
        """Writes the tables and figures, by default into the work folder, and returns where."""
        place, document = Path(folder or self.task.describe.folder), self.document()
        files = {place / name: output.written(document, kind) for name, kind in REPORTS.items()}
        save(files, force=True)
        for name, kind in product(("decisions", "learning"), output.FIGURE_FORMATS):
            (place / FIGURES / f"{name}.{kind}").unlink(missing_ok=True)  # of an earlier model
        save(output.figures(document, place / FIGURES, output.FIGURE_FORMATS), force=True)
        return place

    @cached_property
    def scope(self) -> ReportScope:
        price, total = self.task.price, self.runs["instance"].nunique()
        size = self._counted["instance"].nunique()
        instances = f"{counted(total, 'instance')} {self.how}"
        instances += f", less {total - size:,} that no entrant solved" * (size < total)
        profile, engine = self.task.choices.profile, f"engine {native_version()}"
        return ReportScope(
            price.clock.words, price.ceiling, price.clock.unit, instances, profile, engine
        )

    def document(self) -> Document:
        losers = [attempt.name for attempt in self.attempts if attempt is not self.winner]
        note = (
            f"Means over instances; an unsolved run costs {PENALTY} times the limit. Gap and "
            "one-sided tests refer to the first row; p is from a paired test."
        )
        first = [
            ResultColumn("entrant", "Entrant", "entrant"),
            ResultColumn("solved", "Solved", best="max"),
        ]
        cost = ResultColumn("cost", "Cost", "amount", "min")
        shown = self.table[~self.table["entrant"].isin(losers)].reset_index(drop=True)
        tables = {"held-out": ResultTable("Held out", shown, [*first, cost, *_MEASURES], note, 1)}
        if losers:
            costs = {attempt.name: attempt.validation_cost for attempt in self.attempts}
            rows = self.table[self.table["entrant"].isin(costs)].reset_index(drop=True)
            rows.insert(1, "validation_cost", rows["entrant"].map(costs))
            columns = [
                first[0],
                ResultColumn("validation_cost", "Validation cost", "amount", "min"),
                cost,
            ]
            note = "The validation cost alone picks the winner; the other columns are held out."
            tables["repeats"] = ResultTable("Repeats", rows, [*columns, *_MEASURES], note)
        return Document(
            title=f"Training of {self.method.name}",
            conclusions=list(self._conclusions()),
            scope=self.scope,
            tables=tables,
            notes=[*self.remarks, *self._notes()],
            charts=self.charts,
        )

    def _conclusions(self) -> Iterator[str]:
        every = pd.concat([self.task.runs, self.runs])
        if len(culprits := every.loc[every["wrong"].eq(1), "entrant"].unique()):
            yield f"WRONG ANSWERS, scored as unsolved, from {listing(culprits)}."
        yield from self.trained.notes["remarks"]
        table = self.table.set_index("entrant")
        name, single = self.winner.name, table.index[0]
        row = table.to_dict("index")[name]
        if row["p_value"] < ALPHA:
            verdict, p_value = "significantly better than", row["p_value"]
        elif row["p_worse"] < ALPHA:
            verdict, p_value = "significantly worse than", row["p_worse"]
        else:
            verdict, p_value = "not significantly better than", row["p_value"]
        gap = "" if pd.isna(row["gap_closed"]) else f"; gap closed: {row['gap_closed']:z.0%}"
        gap += "." if self.task.choices.scenario else ". The test speaks only of their families."
        yield (
            f"On unseen instances, {name} is {verdict} the single best there, {single} "
            f"(p: {number(p_value, 'p_value')}){gap}"
        )
        if ONE_HEDGE in table.index and not self.task.choices.restarts:
            yield (
                f"{name} may restart, which the choices and BEST do not under this profile, so "
                f"it can close more than the whole gap. The row `{ONE_HEDGE}` shows what "
                "hedging does with no selection."
            )
        if len(self.attempts) > 1:
            costs = table["cost"][[attempt.name for attempt in self.attempts]]
            mean, spread, low, high = (
                number(value, "amount") for value in costs.agg(["mean", "std", "min", "max"])
            )
            yield (
                f"Over {len(costs)} repeats the held-out cost is {mean} ± {spread}, from {low} to "
                f"{high}. {name} won on the validation instances."
            )

    def _notes(self) -> Iterator[str]:
        if self.task.price.limit == inf:
            yield "The runs had no limit on this clock: the dearest training run stands for it."
        if not self.method.at_nodes:
            yield "random is the expected result of a uniform choice for each instance."
