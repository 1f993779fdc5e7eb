"""The runs of a report, selected and lined up, with the results that its parts share."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from harness import store
from harness.analysis import complementarity, scores, significance
from harness.analysis.grid import Grid
from harness.analysis.resampling import Units
from harness.report.document import INTERPRETED, KEPT, Scope, counted
from harness.report.rescoring import bounds_in_time, violated_in_time
from harness.report.selection import Selection, chosen_runs, clock_of, limit_of
from harness.report.sources import instance_names, pooled
from harness.store.records import EntrantFacts
from solvers.errors import InputError

_HASH = re.compile(r"\b([0-9a-f]{12})[0-9a-f]+")
_RUN_COLUMNS = [
    *("run", "instance", "family", "entrant", "seed", "status", "outcome", "objective"),
    *("cpu_s", "wall_s", "memory_mb", "nodes", "checks", "message"),
]


def _unseeded(facts: EntrantFacts) -> bool:
    external = facts.definition.keys() & {"command", "peer"}
    return bool(external) and "{seed}" not in str(facts.definition)


class Scored:
    def __init__(self, folders: Sequence[Path | str], selection: Selection) -> None:
        if len({Path(folder).resolve() for folder in folders}) < len(folders):
            raise InputError("the same results folder is named twice")
        self.selection = selection
        self.folders = [store.load(folder, stale=selection.stale) for folder in folders]
        pool = pooled(self.folders)
        self.facts = {selection.shown(name): facts for name, facts in pool.entrants.items()}
        self.baseline = selection.baseline and selection.shown(selection.baseline)
        self.clock = clock_of(self.folders, selection)
        runs = chosen_runs(pool, selection)
        if runs.empty:
            cause = "no run has finished yet" if pool.runs.empty else "no run fits the selection"
            raise InputError(f"{', '.join(map(str, folders))}: {cause}")
        limit = limit_of(self.folders, runs, self.clock, selection.time_limit)
        self.runs = runs.assign(
            objective=bounds_in_time(self.folders, runs, self.clock, limit),
            violated=violated_in_time(self.folders, runs, self.clock, limit),
        )
        grid = Grid.of(self.runs, limit, self.clock.column)
        grid = replace(grid, unseeded=[n for n, facts in self.facts.items() if _unseeded(facts)])
        self.pinned = self._pinned(selection.instances_from) if selection.instances_from else None
        if self.pinned is not None or selection.over == "all":
            grid = grid.over(grid.instances if self.pinned is None else self.pinned)
        # Best first, so that in every table of pairs `a` is the stronger one.
        self.grid = grid.of_entrants(list(scores.scores(grid, [selection.par])["entrant"]))
        if self.baseline and self.baseline not in grid.entrants:
            raise InputError(f"the baseline {self.baseline!r} has no runs")
        classic = {self.facts[name].profile == "classic" for name in grid.entrants}
        if self.clock.column == "checks" and len(classic) > 1:
            raise InputError(
                "checks under the classic profile and under others are different units: "
                "choose one kind with --entrant"
            )

    def _pinned(self, folder: Path | str) -> list[str]:
        other = Scored([folder], Selection(over=self.selection.over))
        *mine, theirs = instance_names([*self.folders, *other.folders])
        wanted = [theirs[name] for name in other.grid.instances[other.grid.counted]]
        # The other folder may have changed the joint names: go back to this report's own.
        own = instance_names(self.folders)
        back = {new[name]: old[name] for new, old in zip(mine, own, strict=True) for name in new}
        if not any(name in back for name in wanted):
            raise InputError(f"{folder}: its instance set has no instance of these results")
        return [back.get(name, f"{name} [{folder}]") for name in wanted]

    @property
    def par(self) -> str:
        return f"par{self.selection.par}"

    @cached_property
    def units(self) -> Units:
        return Units.of(self.grid)

    def scores_of(self, grid: Grid) -> pd.DataFrame:
        """Scores with their intervals. The last row is the virtual best."""
        k = self.selection.par

        def rows(grid: Grid) -> pd.DataFrame:
            table = scores.scores(grid, [2] if k == 2 else [2, k])
            doubtful = grid.seed_mean((grid.solved * grid.numbers("unconfirmed")).sum(axis=2))
            extra = scores.score_intervals(grid, k).assign(unconfirmed=doubtful)
            return table.merge(extra, on="entrant")

        best = rows(grid.virtual_best()).assign(alone=np.nan)
        if not grid.replicated.any():
            best[[name for name in best.columns if name.endswith("_sd")]] = np.nan
        table = pd.concat([rows(grid), best], ignore_index=True)
        wrong = self.wrong["entrant"].astype(str).value_counts()
        table["wrong"] = wrong.reindex(table["entrant"][:-1], fill_value=0).reset_index(drop=True)
        if self.baseline in grid.entrants:
            base = table[table["entrant"] == self.baseline].iloc[0]
            table["solved_gain"] = table["solved"] - base["solved"]
            table["par_ratio"] = table[self.par] / (base[self.par] or np.nan)
        return table

    @cached_property
    def scores(self) -> pd.DataFrame:
        return self.scores_of(self.grid)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        return complementarity.pairs(self.grid)

    @cached_property
    def tests(self) -> pd.DataFrame:
        return significance.paired_tests(self.grid, self.selection.par, self.baseline)

    @cached_property
    def samples(self) -> pd.DataFrame:
        return complementarity.sample_quantiles(complementarity.sample_study(self.grid))

    @cached_property
    def wrong(self) -> pd.DataFrame:
        wrong = self.runs[self.runs["outcome"] == "wrong"]
        return self.listed(wrong.sort_values(["entrant", "instance", "seed"]))

    @cached_property
    def plays(self) -> pd.DataFrame:
        """Each arm's plays, summed over an entrant's runs, and its share of them."""
        stored = [one.plays().assign(source=at) for at, one in enumerate(self.folders)]
        used = self.runs.iloc[np.unique(self.grid.rows[:, :, self.grid.counted])]
        arms = pd.concat(stored)[["source", "run", "arm", "plays"]].astype({"plays": float})
        arms = used[["source", "run", "entrant"]].merge(arms).astype({"entrant": str})
        table = arms.groupby(["entrant", "arm"], as_index=False)[["plays"]].sum()
        table["share"] = table["plays"] / table.groupby("entrant")["plays"].transform("sum")
        return table.dropna().reset_index(drop=True)

    def track(self, *kinds: str) -> Grid:
        """The instances of these kinds, solved or not, as a competition counts them."""
        grid = self.grid.of_instances(np.asarray(self.grid.holds("kind", *kinds).any(axis=(0, 1))))
        return replace(grid, counted=np.ones_like(grid.counted))

    def listed(self, runs: pd.DataFrame) -> pd.DataFrame:
        table = runs[_RUN_COLUMNS].reset_index(drop=True)
        if len(self.folders) > 1:
            table.insert(0, "folder", [str(self.folders[at].folder) for at in runs["source"]])
        return table

    def all_runs(self) -> pd.DataFrame:
        """The selected runs; `scored` says how each one counts in this report."""
        grid, verdict = self.grid, np.full(len(self.runs), "left out", object)
        verdict[grid.rows[:, :, grid.counted]] = "unsolved"
        verdict[grid.rows[grid.solved]] = "solved"
        table = self.listed(self.runs)
        table.insert(list(table).index("status"), "scored", verdict)
        return table

    @cached_property
    def scope(self) -> Scope:
        grid, selection = self.grid, self.selection
        size, total = int(grid.counted.sum()), len(grid.instances)
        if selection.instances_from:
            instances = f"{counted(size, 'instance')}, the set of {selection.instances_from}"
        elif selection.over == "all":
            instances = f"all {counted(total, 'instance')}"
        else:
            field = f"at least one of {len(grid.entrants)} entrants"
            solver = field if len(grid.entrants) > 1 else "the entrant"
            instances = f"{size:,} of {counted(total, 'instance')}, solved by {solver}"
        if selection.answer:
            instances += f", {selection.answer.upper()} only"
        if selection.families:
            instances += f", of {', '.join(selection.families)}"
        if grid.missing:
            instances += f"; {grid.missing:,} more left out for missing runs"
        if grid.own.shape[1] > 1:
            instances += f"; mean of {grid.own.shape[1]} seeds"
        facts = [self.facts[name] for name in grid.entrants]
        profiles = (
            ", ".join(sorted({one.profile for one in facts if one.profile})) or "not recorded"
        )
        versions = set()
        for results in self.folders:
            versions |= {_HASH.sub(r"\1", " ".join(item)) for item in results.versions.items()}
            versions |= {"imported results"} if results.imported else set()
        stated = ", ".join(sorted(versions)) or "versions not recorded"
        clock = self.clock
        return Scope(
            clock.words, grid.limit, clock.unit, instances, profiles, stated, self._marks()
        )

    def _marks(self) -> dict[str, str]:
        kept = set(self.runs.loc[self.runs["kept"], "entrant"].unique())
        timed = bool(self.clock.unit)
        marks = {
            name: INTERPRETED * (timed and self.facts[name].interpreted) + KEPT * (name in kept)
            for name in self.grid.entrants
        }
        return {name: mark for name, mark in marks.items() if mark}
