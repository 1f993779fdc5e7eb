"""A training on an ASlib scenario, scored as that library does: by PAR10, over all instances."""

from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from harness.document.document import Document
from harness.document.parts import ReportScope, ResultColumn, ResultTable, SamplingScope, counted
from harness.training.result.measures import measures
from harness.training.result.training import Training
from harness.training.task.scenario import Scenario


@dataclass(frozen=True, eq=False)
class ScenarioTraining(Training):
    scenario: Scenario

    @cached_property
    def table(self) -> pd.DataFrame:
        """If the scenario measures quality, `quality` is that measure's mean."""
        table, best = measures(self.runs, self.task.choices.names), self.scenario.best
        if best is None:
            return table
        sign = -1 if self.scenario.maximised else 1
        return table.assign(quality=best.mean() + sign * table["cost"])

    @cached_property
    def scope(self) -> ReportScope:
        instances = counted(len(self.task.instances), "instance")
        subject = f"{instances} of {self.task.choices.scenario}, {self.how}"
        if self.scenario.best is None:
            return SamplingScope.stating("Cutoff in seconds", self.task.price.ceiling, subject)
        return SamplingScope.stating("Algorithms", len(self.task.choices.names), subject)

    def document(self) -> Document:
        scenario, penalty = self.scenario, self.task.price.penalty
        if scenario.best is None:
            note = f"Means over all instances; an unsolved run costs {penalty} times the cutoff."
            scores = [
                ResultColumn("solved", "Solved", best="max"),
                ResultColumn("cost", f"PAR{penalty}", "amount", "min"),
            ]
        else:
            note = "Means over all instances."
            label = scenario.measure
            scores = [
                ResultColumn("quality", label, "amount", "max" if scenario.maximised else "min")
            ]
        columns = [
            ResultColumn("entrant", "Algorithm", "entrant"),
            *scores,
            ResultColumn("gap_closed", "Gap closed", "share", "max"),
            ResultColumn("p_value", "p", "p_value"),
        ]
        note += " The gap and the one-sided paired test refer to the first row."
        table = ResultTable("Held out", self.table, columns, note, 1)
        notes = [*self.remarks, "The trained file is for Python: arena cannot run its choices."]
        return replace(super().document(), tables={"held-out": table}, notes=notes)
