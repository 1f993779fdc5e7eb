"""The Python counterpart of `arena pairs`: which entrants to combine, and how sure that is."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from harness.analysis import complementarity, power, teams
from harness.document import output
from harness.document.document import Document
from harness.document.formats.plain import records
from harness.document.parts import ResultColumn, ResultTable, counted, number, span
from harness.report.contents import findings, optimisation, tables
from harness.report.contents.details import details
from harness.report.follow_up import POLICIES, RECOMMENDED, arm_settings, experiment_text, mix
from harness.report.report import Report
from harness.report.scoring.selection import Selection, require
from harness.store.files import save
from solvers.errors import InputError

FEWEST_SOLVED = 30
FEWEST_TELLING = 10  # instances that some entrants solve and others do not
FEWEST_MIXES = 6
_FIGURES = ("heatmap", "limits")
_SIDES = ("a", "b", "_a", "_b")


def predictors_table(comparison: pd.DataFrame, units: str, *, measured: bool) -> ResultTable:
    columns = [
        ResultColumn("words", "Predictor", "text"),
        ResultColumn("rho", "ρ with PAR2", "share", "max"),
        ResultColumn("rho_gain", "ρ with the gain", "share", "max"),
    ]
    outcome = "that the pairs' combinations had" if measured else "estimated in shared time"
    note = (
        f"Spearman's ρ over the pairs, between a prediction from half of the {units} and, on the "
        f"other half, the PAR2 {outcome}, or its gain over the better member. In shared time, each "
        "of k arms runs k times slower."
    )
    frame = comparison.assign(words=comparison["predictor"].map(teams.PREDICTORS))
    return ResultTable("What predicts a good pair", frame, columns, note)


class Advice:
    def __init__(
        self,
        *folders: Path | str,
        selection: Selection | None = None,
        partner: str | None = None,
        arms: int = 2,
    ) -> None:
        """With a `partner`, only the pairs that it is in. `arms` is the size of the `team`."""
        self.report, self.size = Report(*folders, selection=selection), arms
        if (entrants := len(self.report.grid.entrants)) < 2:
            raise InputError("a pair takes two entrants, and these results have one")
        if not 2 <= arms <= (most := min(entrants, teams.SHORTLIST)):
            raise InputError(f"--arms goes from 2 to {most} here, unlike {arms}")
        self.partner = partner and self.report.selection.shown(partner)
        require("entrant", [self.partner] if self.partner else [], self.report.grid.entrants)

    def _with_partner(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """The partner's pairs, with it as `a`."""
        if not self.partner or pairs.empty:
            return pairs
        sides = {
            key: key[:-1] + "ab"[key[-1] == "a"] for key in pairs.columns if key[-2:] in _SIDES
        }
        turned = pairs[pairs["b"] == self.partner].rename(columns=sides)
        mine = pd.concat([pairs[pairs["a"] == self.partner], turned])
        return mine.sort_index().reset_index(drop=True)

    @cached_property
    def bound_pairs(self) -> pd.DataFrame:
        """As `pairs`, by the bounds on optimisation instances."""
        return self._with_partner(self.report.bound_pairs)

    @cached_property
    def _by_bounds(self) -> bool:
        """Few optimisation runs end in a proof, so there the bounds say more."""
        return self.report.optimisation and bool(self.bound_pairs["p"].any())

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """Every pair. `noise` is the higher noise floor of its members, where one is measured."""
        pairs = self._with_partner(self.report.pairs)
        floor = complementarity.noise_floor(self.report.grid)
        return pairs.assign(noise=np.fmax(pairs["a"].map(floor), pairs["b"].map(floor)))

    @cached_property
    def _arms(self) -> dict[str, dict[str, Any]]:
        """The entrants that a bandit can take as arms, with their settings."""
        results = self.report.folders[0]
        settings = {name: arm_settings(results, name) for name in results.entrants}
        return {name: arm for name, arm in settings.items() if arm}

    def _combinable(self, *names: str) -> bool:
        if not set(names) <= set(self._arms):
            return False
        first, *others = (self._arms[name] | {"config": ""} for name in names)
        return all(one == first for one in others)

    def _pools(self, size: int) -> list[list[str]]:
        """Entrants that can be one bandit's arms, or else all; none has given a wrong answer."""
        wrong = set(self.report.wrong["entrant"])
        names = [name for name in self.report.grid.entrants if name not in wrong]
        alike = {tuple(x for x in names if self._combinable(name, x)): None for name in names}
        for pools in (alike, [names]):
            fit = [x for x in pools if len(x) >= size and (not self.partner or self.partner in x)]
            if fit:
                return list(map(list, fit))
        return []

    def _candidates(self, size: int) -> list[teams.Team]:
        first = [self.partner] if self.partner else []
        shortlists = (teams.shortlist(self.report.grid, x, first) for x in self._pools(size))
        every = (team for names in shortlists for team in combinations(names, size))
        return [team for team in every if set(first) <= set(team)]

    @cached_property
    def _mixes(self) -> dict[teams.Team, str | None]:
        """The pairs that predictors are judged on: those that have run combined, if enough have."""
        grid = self.report.grid
        pairs = [x for pool in self._pools(2) for x in combinations(teams.shortlist(grid, pool), 2)]
        for policy in (RECOMMENDED, *POLICIES):
            named = {mix(policy, *turned): pair for pair in pairs for turned in (pair, pair[::-1])}
            ran = {pair: name for name, pair in named.items() if name in grid.entrants}
            if len(ran) >= FEWEST_MIXES:
                return dict(ran.items())
        return dict.fromkeys(pairs)

    @cached_property
    def predictors(self) -> pd.DataFrame:
        """The best on held-out instances first. Empty if there are too few pairs to rank."""
        if len(self._mixes) < 3 or self._by_bounds:
            return pd.DataFrame(columns=["predictor", "rho", "rho_gain"])
        return teams.compared(self.report.grid, self._mixes)

    @property
    def predictor(self) -> str:
        return str(next(iter([*self.predictors["predictor"], *teams.PREDICTORS])))

    @cached_property
    def recommended(self) -> pd.Series | None:
        """The best pair, as its row of `pairs`."""
        if self._by_bounds:
            return self._pair_in_bounds()
        if not (candidates := self._candidates(2)):
            return None
        pair = teams.best_team(self.report.grid, candidates, self.predictor)
        return self.pairs[self.pairs[["a", "b"]].isin(pair).all(axis=1)].iloc[0]

    def _pair_in_bounds(self) -> pd.Series | None:
        """The highest p, among pairs that can be run and that can outdo the best single entrant."""
        pairs, pools = self.bound_pairs, list(map(set, self._pools(2)))
        both = zip(pairs["a"], pairs["b"], strict=True)
        pairs = pairs[[any({a, b} <= pool for pool in pools) for a, b in both]]
        strong = pairs[pairs["gap_together"] < np.fmin(pairs["gap_a"], pairs["gap_b"]).min()]
        pairs = (strong if len(strong) else pairs).head(1)
        pairs = self.pairs.merge(pairs, on=["a", "b"], suffixes=("", "_bounds"))
        return pairs.iloc[0] if len(pairs) else None

    @cached_property
    def team(self) -> list[str]:
        """The recommended entrants; none if too few are free of wrong answers."""
        if self.size == 2:
            return [] if self.recommended is None else list(self.recommended[["a", "b"]])
        if not (candidates := self._candidates(self.size)):
            return []
        if not self._by_bounds:
            return list(teams.best_team(self.report.grid, candidates, self.predictor))
        assert self.report.anytime
        bounds = self.report.anytime.bounds
        gaps = dict(zip(bounds.grid.entrants, bounds.gaps[:, :, bounds.bounded], strict=True))
        return list(min(candidates, key=lambda team: np.min([gaps[x] for x in team], axis=0).sum()))

    def write_experiment(self, path: Path | None = None, force: bool = False) -> Path | None:
        """Writes the experiment that runs the team combined, if it can be run."""
        team, results = self.team, self.report.folders[0]
        if not team or not self._combinable(*team):
            if path:
                count = "two" if self.size == 2 else self.size
                cause = f"no {count} entrants here can be a bandit's arms"
                raise InputError(f"{path}: not written: {cause}")
            return None
        if path is None:
            words = ["pair" if self.size == 2 else f"{self.size}-arms", *team]
            name = re.sub(r"[^\w-]+", "-", "-".join(words))[:100]
            path = results.folder / f"{name}.toml"
            if not os.access(results.folder, os.W_OK):
                path = Path(path.name)
            if path.exists() and not force:
                return path  # the user may have edited it since
        arms = [self._arms[name] for name in team]
        save({path: experiment_text(results, arms, path.parent)}, force=force)
        return path

    def render(self, format: str = "text", experiment: Path | None = None) -> str:
        report, pair = self.report, self.recommended
        shown = {"pairs": tables.pairs(report, self.pairs)}
        if format != "csv":
            bounds = {"bound-pairs": optimisation.pairs(report, self.bound_pairs)}
            shown = bounds | shown if self._by_bounds else shown | bounds
            if len(self.predictors):
                units, measured = report.units.kind, any(self._mixes.values())
                shown["predictors"] = predictors_table(self.predictors, units, measured=measured)
            shown |= {"noise": tables.noise(report), "limits": self._limits()}
        document = Document(
            title=f"Partners for {self.partner}" if self.partner else "Which entrants to combine",
            conclusions=[
                *findings.alarms(report),
                *self._doubts(),
                *self._verdict(experiment),
                *self._power(),
            ],
            scope=report.scope,
            tables={name: table for name, table in shown.items() if table},
            notes=list(findings.notes(report)),
            charts=lambda: {one: report.chart(one) for one in _FIGURES if one in report.drawings},
            runs=report.all_runs,
            details=lambda: details(report),
            clock=report.clock.column,
            alarms=list(findings.alarms(report)),
            summary=lambda: {
                "recommended": None if pair is None else records(pair.to_frame().T)[0],
                "arms": self.team,
                "predictor": None if self._by_bounds else self.predictor,
                "experiment": experiment and str(experiment),
            },
        )
        return output.written(document, format)

    def _limits(self) -> ResultTable | None:
        table = tables.limits(self.report)
        return table and replace(table, frame=self._with_partner(table.frame))

    def _doubts(self) -> Iterator[str]:
        if self._by_bounds:
            if (size := len(self.report.cop.instances)) < FEWEST_SOLVED:
                yield (
                    f"The sample is too small to tell: {counted(size, 'optimisation instance')}, "
                    f"where a ranking needs {FEWEST_SOLVED} or more."
                )
            return
        solved = self.report.grid.solved
        some = int(solved.any(axis=(0, 1)).sum())
        telling = int((solved.any(axis=0) & ~solved.all(axis=0)).any(axis=0).sum())
        if some < FEWEST_SOLVED:
            yield (
                f"The sample is too small to tell: {counted(some, 'instance')} solved, where a "
                f"ranking needs {FEWEST_SOLVED} or more. Add instances, or raise the limit."
            )
        if telling < FEWEST_TELLING and 2 * telling < some:
            yield (
                f"The sample is too easy to tell: every entrant solves {some - telling} of the "
                f"{some} solved instances. Add harder ones, or lower the limit with --time-limit."
            )

    def _verdict(self, experiment: Path | None) -> Iterator[str]:
        pair = self.recommended
        if pair is None or not self.team:
            kind = "pair" if self.size == 2 else "team"
            yield f"No {kind} is recommended: each has a member that gave a wrong answer."
            return
        if self.size > 2:
            yield from self._on_team()
        else:
            yield from self._on_bounds(pair) if self._by_bounds else self._on_proofs(pair)
        if not self._by_bounds:
            yield self._prospect()
        if experiment:
            path = f"./{experiment}" if str(experiment).startswith("-") else str(experiment)
            them = "the pair" if self.size == 2 else "them"
            yield f"To run {them} under share, uniform and UCB1: arena run {shlex.quote(path)}"
        else:
            yield "No experiment file is written: only native heuristics can be a bandit's arms."

    def _power(self) -> Iterator[str]:
        """Of a study like the paper's, on the best of these entrants."""
        grid, pools = self.report.grid, self._pools(2)
        if pools and not self._by_bounds:
            names = [name for name in self.report.scores["entrant"] if name in max(pools, key=len)]
            words = power.power_in_words(grid.of_entrants(names[: power.MOST]), grid.own.shape[1])
            yield " ".join(words)

    def _on_team(self) -> Iterator[str]:
        names = ", ".join(self.team)
        if self._by_bounds:
            yield f"Recommended: {names}, which leave the smallest gap between them."
            return
        grid = self.report.grid.of_entrants(self.team)
        alone, together = (x.seed_mean(x.solved.sum(axis=2)) for x in (grid, grid.virtual_best()))
        yield (
            f"Recommended: {names}. They solve {', '.join(map(number, alone))} instances alone, "
            f"and {number(together[0])} between them."
        )
        yield self._reason()

    def _prospect(self) -> str:
        """Arms may complement each other, and still lose more by sharing the time."""
        grid, pools = self.report.grid, self._pools(self.size)
        alone = {name: teams.shared_par2(grid, [name]) for pool in pools for name in pool}
        best, mixed = min(alone, key=alone.__getitem__), teams.shared_par2(grid, self.team)
        words = (
            f"If they took equal parts of the time, their PAR2 would be {number(mixed, 'amount')}, "
            f"against {number(alone[best], 'amount')} for {best} alone."
        )
        return words if mixed < alone[best] else f"{words} So expect no gain at this limit."

    def _reason(self) -> str:
        words = f"They are chosen by {teams.PREDICTORS[self.predictor]}"
        if self.predictors.empty:
            return f"{words}: there are too few pairs to compare predictors on."
        words += f", which predicted best on held-out {self.report.units.kind}"
        if any(self._mixes.values()):
            return f"{words}."
        return f"{words}. That is against an estimate, since few pairs or none have run combined."

    def _on_bounds(self, pair: pd.Series) -> Iterator[str]:
        yield (
            f"Recommended: {pair['a']} and {pair['b']}, with p = {pair['p_bounds']:.3f} "
            f"{span(pair['p_low_bounds'], pair['p_high_bounds'], 'share')} in bounds. Their mean "
            f"gaps are {pair['gap_a']:.3f} and {pair['gap_b']:.3f} alone, and "
            f"{pair['gap_together']:.3f} between them. Bounds also differ by chance, and no noise "
            "floor is measured for them."
        )
        if pair["p_bounds"] < self.bound_pairs["p"].max():
            yield (
                "The pairs with a higher p cannot be a bandit's arms, have a member that gave a "
                "wrong answer, or leave no smaller a gap than the best entrant alone."
            )

    def _on_proofs(self, pair: pd.Series) -> Iterator[str]:
        names = f"{pair['a']} and {pair['b']}"
        if not self.pairs["p"].any():
            yield f"No pair is complementary here. For want of one, {names} are recommended."
        else:
            yield (
                f"Recommended: {names}, with p = {pair['p']:.3f} "
                f"{span(pair['p_low'], pair['p_high'], 'share')}. They solve "
                f"{number(pair['solved_a'])} and {number(pair['solved_b'])} instances alone, "
                f"and {number(pair['together'])} between them."
            )
        yield self._reason()
        if np.isnan(pair["noise"]):
            yield (
                "The noise floor is unmeasured: chance alone may give such a p. "
                "To measure it, run with seeds = [1, 2] and shuffle = true."
            )
        else:
            side = "lies above" if pair["p_low"] > pair["noise"] else "does not lie above"
            yield (
                f"The noise floor, p between two seeds of one member, is {pair['noise']:.3f}. "
                f"The pair's interval {side} it."
            )
        if pair["p"] and not pair["p_low"]:
            yield "The interval reaches 0: too few instances set these two apart to be sure."
