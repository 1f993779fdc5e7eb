"""A results folder in memory."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from harness.store.database import reading
from harness.store.details import transcript
from harness.store.records import EntrantFacts, Limits


@dataclass(frozen=True)
class Results:
    """`runs` has one row a run, and these columns:

    run                                  its id in the folder, for `arena replay`
    instance, entrant, seed              unique together; entrants are in the experiment's order
    instance_hash, family, kind          kind is csp, min or max
    solver                               native, a peer's name, or else the entrant's own name
    status, outcome, solved              see `Status` and `Ending`; refuted claims are wrong
    objective, verified                  the best bound in time; whether its solution was checked
    cpu_s, wall_s, memory_mb             floats, NaN if unknown
    nodes, fails, checks, restarts       nullable integers, as is the objective
    violated                             local search: the fewest violated constraints in time
    message, hardware
    stale, kept                          not of the current experiment; stale, but kept by the user

    Text columns are categorical.
    """

    folder: Path
    runs: pd.DataFrame
    limits: Limits
    instances: list[str]  # those planned, whether or not they have run
    entrants: dict[str, EntrantFacts]
    seeds: list[int]
    versions: dict[str, str]
    experiment_file: str  # its text; empty for an experiment built in Python
    settings: dict[str, Any]  # `Experiment.model_dump`, with absolute `base`; empty if imported
    imported: bool

    @property
    def hardware(self) -> list[str]:
        """The kinds of machine that the runs used."""
        return sorted(name for name in self.runs["hardware"].unique() if name)

    @property
    def kept(self) -> list[str]:
        """The entrants with stale runs that the user chose to keep."""
        return list(self.runs.loc[self.runs["kept"], "entrant"].unique())

    def bounds(self) -> pd.DataFrame:
        """One row an improvement: run, instance, entrant, seed, cpu_s, objective."""
        rows = [(run, *bound) for run, bounds in self._details("bounds") for bound in bounds]
        return self._named(pd.DataFrame(rows, columns=["run", "cpu_s", "objective"]))

    def descents(self) -> pd.DataFrame:
        """One row a new best of local search: run, instance, entrant, seed, cpu_s, checks,
        violated."""
        rows = [(run, *point) for run, points in self._details("descent") for point in points]
        return self._named(pd.DataFrame(rows, columns=["run", "cpu_s", "checks", "violated"]))

    def plays(self) -> pd.DataFrame:
        """One row a bandit's arm in a run: run, instance, entrant, seed, arm, plays."""
        rows = [(run, *arm) for run, plays in self._details("plays") for arm in plays.items()]
        return self._named(pd.DataFrame(rows, columns=["run", "arm", "plays"]))

    def log(self, run: int) -> str:
        return transcript(self.folder, int(run)).log

    def _details(self, column: str) -> list[tuple[int, Any]]:
        with reading(self.folder) as database:
            rows = database.execute(f"SELECT run, {column} FROM details WHERE length({column}) > 2")
            return [(run, json.loads(text)) for run, text in rows]

    def _named(self, rows: pd.DataFrame) -> pd.DataFrame:
        names = self.runs[["run", "instance", "entrant", "seed"]]
        return names.merge(rows.astype({"run": "int64"}), on="run")
