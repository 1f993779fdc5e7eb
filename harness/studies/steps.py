"""The steps that the demo and the p-complementarity study share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import instances
from harness.experiment import EntrantTable, Experiment, LimitsTable
from harness.report import Report
from harness.runner import run_experiment

HEURISTICS = ("activity", "cacd", "chs", "dom/wdeg", "pick/dom", "rand")
DEMO_SUITE = Path(instances.__file__).parent / "demo"
DEMO_CPU_S = 1.0


def standalone(suite: Sequence[str], cpu_s: float, seeds: int = 1) -> Experiment:
    """The paper's six heuristics, which under `luby` differ in nothing but the variable order.

    All break ties by a uniform draw, so a seed changes their search.
    """
    return Experiment(
        instances=list(suite),
        entrants=list(HEURISTICS),
        profile="luby",
        seeds=list(range(seeds)),
        limits=LimitsTable(cpu_s=cpu_s),
        source="the suite",
        text="",
    )


@dataclass
class Stages:
    """One folder, whose experiment gains entrants as the results so far suggest them."""

    experiment: Experiment
    out: Path
    jobs: int | None

    def run(self, *entrants: str, tables: Mapping[str, EntrantTable] | None = None) -> Report:
        """Adds these entrants, and runs whatever is not stored yet."""
        tables = dict(tables or {})
        names = list(dict.fromkeys([*self.experiment.entrants, *entrants, *tables]))
        self.experiment = self.experiment.model_copy(
            update={"entrants": names, "entrant": self.experiment.entrant | tables}
        )
        run_experiment(self.experiment, self.out, self.jobs)
        return Report(self.out)
