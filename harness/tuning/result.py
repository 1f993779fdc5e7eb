"""A finished tuning: its tables, its figures, and what they come to in words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from harness.analysis.significance import ALPHA, paired_p
from harness.document import output
from harness.document.document import Document
from harness.document.formats.plain import records
from harness.document.parts import ReportScope, ResultColumn, ResultTable, counted, listing, number
from harness.entrants import commands
from harness.store.files import save
from harness.store.spreadsheet import to_csv
from harness.tuning.candidates import Candidates, described
from harness.tuning.costs import PENALTY
from harness.tuning.importance import importance
from harness.tuning.race import Race
from harness.tuning.record import DEFAULT, Candidate
from harness.tuning.space import Values

if TYPE_CHECKING:
    from harness.document.charts import Chart

REPORTS = {"report.md": "md", "report.tex": "latex", "report.json": "json"}
FIGURES = ("incumbent", "importance")


@dataclass(frozen=True, eq=False)
class Tuning:
    """`runs` are the held-out ones, each with its `cost`. There are none if the default won,
    or if the budget left nothing for them."""

    race: Race
    made: Candidates
    name: str  # of the tuned entrant
    runs: pd.DataFrame
    scope: ReportScope
    remarks: Sequence[str]
    folder: Path

    @property
    def settings(self) -> Values:
        return self._settings(self.race.incumbent)

    @cached_property
    def p_values(self) -> tuple[float, float]:
        """Of one-sided paired tests that the tuned entrant is better, and that it is worse."""
        if self.runs.empty:
            return 1.0, 1.0
        costs = self.runs.pivot_table("cost", "instance", "entrant")
        tuned, default = costs[self.name].to_numpy(), costs[self.made.name].to_numpy()
        return paired_p(tuned, default), paired_p(default, tuned)

    @property
    def gained(self) -> bool:
        return self.p_values[0] < ALPHA and self.name not in self._wrong

    @cached_property
    def table(self) -> pd.DataFrame:
        """The held-out means: first the default's, then the tuned entrant's."""
        columns = ["entrant", "solved", "cost", "gap", "cpu_s"]
        if self.runs.empty:
            return pd.DataFrame(columns=columns)
        groups = self.runs.groupby("entrant")
        table = groups[columns[2:]].mean().astype(float)
        solved = self.runs.groupby(["entrant", "instance"])["solved"].mean()
        table["solved"] = solved.groupby("entrant").sum()
        return table.loc[[self.made.name, self.name]].reset_index()[columns]

    @cached_property
    def candidates(self) -> pd.DataFrame:
        """All that ran. A lower `standing` is better: it is what Optuna was told."""
        rows = [
            {
                **{"state": one.state, "runs": len(one.runs), "standing": one.standing},
                "capped": sum(seen.capped for seen in one.runs.values()),
                **{f"value {key}": value for key, value in self._settings(one).items()},
            }
            for one in self.race.record.candidates
        ]
        return pd.DataFrame(rows).rename_axis("candidate").reset_index()

    @cached_property
    def parameters(self) -> pd.DataFrame:
        """`importance` is NaN if the runs do not tell."""
        judged = [c for c in self.race.record.candidates if c.standing is not None and c.runs]
        standings = [one.standing or 0 for one in judged]
        shares = importance(self.made.space, list(map(self._settings, judged)), standings) or {}
        default, tuned = self.made.default, self.settings
        rows = [
            (key, *(commands.show(v.get(key, "-")) for v in (default, tuned)), shares.get(key))
            for key in self.made.space
        ]
        table = pd.DataFrame(rows, columns=["parameter", "default", "tuned", "importance"])
        table = table.astype({"importance": float})
        return table.sort_values("importance", ascending=False, kind="stable", ignore_index=True)

    @cached_property
    def incumbents(self) -> pd.DataFrame:
        """`cost` is relative to the default's. Each incumbent is compared with the one before, on
        the training runs that both did."""
        race, rows, cost = self.race, [], 1.0
        before: dict[int, float] = {}
        for spent_s, index in race.record.reigns:
            one = race.record.candidates[index]
            costs = race.costs_of(one)
            if theirs := sum(before[case] for case in costs if case in before):
                cost *= sum(costs[case] for case in costs if case in before) / theirs
            words = "the default" if one.key == DEFAULT else described(self._settings(one))
            rows.append((spent_s, index, len(costs), cost, words))
            before = costs
        return pd.DataFrame(rows, columns=["spent_s", "candidate", "runs", "cost", "settings"])

    def charts(self) -> dict[str, "Chart"]:
        import altair as alt

        from harness.document.charts import COLOURS, finished

        scope = replace(self.scope, instance_set=self._training)
        reigns = self.incumbents
        until = pd.concat([reigns, reigns[-1:].assign(spent_s=self.race.record.spent_s)])
        x = alt.X("spent_s:Q", title="CPU time spent (s)", scale=alt.Scale(nice=False))
        y = alt.Y("cost:Q", title="Cost / the default's", scale=alt.Scale(zero=False, padding=12))
        steps = alt.Chart(until).mark_line(interpolate="step-after", color=COLOURS[0])
        dots = alt.Chart(reigns).mark_circle(size=50, opacity=1, color=COLOURS[0])
        layers = [steps.encode(x=x, y=y), dots.encode(x=x, y=y, tooltip=["settings", "runs"])]
        caveat = "The winner's luck is part of this: the held-out cost is the one to quote."
        drawn = {
            "incumbent": finished(layers, "The incumbent over time", scope, 280, legend=caveat)
        }
        if self.parameters["importance"].notna().any():
            bars = alt.Chart(self.parameters).mark_bar(color=COLOURS[0])
            share = alt.X("importance:Q", title="Share of importance", axis=alt.Axis(format="%"))
            layers = [bars.encode(x=share, y=alt.Y("parameter:N", title=None, sort=None))]
            height = 24 * len(self.parameters)
            drawn["importance"] = finished(layers, "Which parameters mattered", scope, height)
        return drawn

    def render(self, format: str = "text") -> str:
        return output.written(self.document(), format)

    def save_report(self, folder: Path | str | None = None) -> Path:
        """Writes the tables and figures, by default into the work folder, and returns where."""
        place, document = Path(folder or self.folder), self.document()
        files = {place / name: output.written(document, kind) for name, kind in REPORTS.items()}
        save(files | {place / "candidates.csv": to_csv(self.candidates)}, force=True)
        for name in (f"{name}.{kind}" for name in FIGURES for kind in output.FIGURE_FORMATS):
            (place / "figures" / name).unlink(missing_ok=True)  # of an earlier race
        save(output.figures(document, place / "figures", output.FIGURE_FORMATS), force=True)
        return place

    def document(self) -> Document:
        tables = {}
        if not self.runs.empty:
            columns = [
                ResultColumn("entrant", "Entrant", "entrant"),
                ResultColumn("solved", "Solved", best="max"),
                ResultColumn("cost", "Cost", "amount", "min"),
                *[ResultColumn("gap", "Gap", "share", "min")] * self._optimises,
                ResultColumn("cpu_s", "CPU s", "amount", "min"),
            ]
            note = f"Means over runs. One with no answer costs {PENALTY} times the limit"
            note += ", and one with a bound the limit times 1 + its gap" * self._optimises
            tables["held-out"] = ResultTable("Held out", self.table, columns, f"{note}.")
        columns = [
            ResultColumn(k, k.capitalize(), "text") for k in ("parameter", "default", "tuned")
        ]
        columns.append(ResultColumn("importance", "Importance", "share"))
        note = "Importance is a share of how much the race's results varied with each parameter."
        tables["parameters"] = ResultTable(
            "Parameters", self.parameters, columns, note, scope=self._training
        )
        return Document(
            title=f"Tuning of {self.made.name}",
            conclusions=list(self._conclusions()),
            scope=self.scope,
            tables=tables,
            notes=[*self.remarks, *self._notes()],
            charts=self.charts,
            summary=self._summary,
        )

    def _summary(self) -> dict[str, Any]:
        reigns = records(self.incumbents)
        found = {"gained": self.gained, "p_value": self.p_values[0], "settings": self.settings}
        return found | {"incumbents": reigns}

    def _settings(self, one: Candidate) -> Values:
        return self.made.default if one.key == DEFAULT else self.made.settings(one.values)

    @property
    def _training(self) -> str:
        return counted(self.race.task.instances, "training instance")

    @property
    def _optimises(self) -> bool:
        return bool(self.runs["gap"].notna().any())

    @property
    def _wrong(self) -> list[str]:
        if self.runs.empty:
            return []
        return sorted(set(self.runs.loc[self.runs["outcome"] == "wrong", "entrant"]))

    def _conclusions(self) -> Iterator[str]:
        record, original = self.race.record, self.made.name
        if self._wrong:
            yield f"WRONG ANSWERS on held-out instances, from {listing(self._wrong)}."
        if wrong := [one for one in record.candidates if one.state == "wrong"]:
            yield (
                f"WRONG ANSWERS put {counted(len(wrong), 'candidate')} out of the race, such as "
                f"{described(self._settings(wrong[0]))}."
            )
        default = record.candidates[0].runs.items()
        if any(self.race.costs.is_wrong(c % self.race.task.instances, s) for c, s in default):
            yield f"WRONG ANSWERS on training instances, from {original} as the file has it."
        if self.runs.empty and self.race.incumbent.key != DEFAULT:
            yield (
                f"Tuning gained nothing that is tested: the budget ran out before `{self.name}` "
                "met an unseen instance. A larger --budget goes on from here."
            )
        elif self.runs.empty:
            others = counted(len(record.candidates) - 1, "other candidate")
            yield (
                f"Tuning gained nothing: {original} was not beaten by the {others} in the race, "
                f"so `{self.name}` is the same as it, and no held-out test was run."
            )
        else:
            yield self._verdict()
        shares = self.parameters.dropna()
        if len(self.parameters) > 1 and shares.empty:
            yield "The race does not tell which parameters matter."
        elif len(self.parameters) > 1:
            top = shares[shares["importance"].cumsum().shift(fill_value=0) < 0.8]
            words = (
                f"{key} ({share:.0%})" for key, share in top[["parameter", "importance"]].values
            )
            yield f"What mattered most: {listing(words)}."

    def _verdict(self) -> str:
        (better, worse), (default, tuned) = self.p_values, self.table["cost"]
        change = abs(tuned / default - 1) if default else np.inf if tuned else 0
        nearness = min(change, abs(1 - change))  # to nothing, or to all
        amount = f"{change:.{0 if nearness >= 0.1 else 1 if nearness >= 0.01 else 3}%}"
        instances = counted(self.runs["instance"].nunique(), "unseen instance")
        way = f"{amount} {'less' if tuned < default else 'more'} than" if change else "the same as"
        found = f"on {instances}, `{self.name}` costs {way} {self.made.name}"
        p_value = f"paired test, p: {number(min(better, worse), 'p_value')}"
        if self.gained:
            return f"Tuning gained: {found} ({p_value}). The test speaks only of their families."
        if worse < ALPHA or self.name in self._wrong:
            return f"Tuning gained nothing, and did harm: {found} ({p_value}). Keep the default."
        return f"Tuning gained nothing that the test can show: {found}, as chance may ({p_value})."

    def _notes(self) -> Iterator[str]:
        record = self.race.record
        test_s = 0 if self.runs.empty else self.runs["cpu_s"].sum()
        yield (
            f"Of a budget of {self.race.budget:,.10g} CPU s, the race took {record.spent_s:,.1f} "
            f"and the test {test_s:,.1f}. The race had "
            f"{counted(len(record.candidates), 'candidate')} and "
            f"{counted(record.runs, 'run')}, of which {record.capped:,} were capped."
        )
        if record.exhausted:
            yield "The race ended early: no candidate that it could find was worth another run."
        if record.refused:
            yield f"Skipped as invalid combinations: {counted(record.refused, 'proposal')}."
        if self.made.assumed:
            usual = described({key: self.made.default[key] for key in self.made.assumed})
            yield f"`options` has no value for some parameters, so the default had {usual}."
