"""What the paper leaves open: weights that are never forgotten, and arms that differ more."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from harness.analysis import prediction, teams
from harness.analysis.grid import Grid, Ints
from harness.analysis.resampling import Units, generator
from harness.analysis.significance import ALPHA, holm, paired_p
from harness.document.parts import ResultColumn, ResultTable, counted, number
from harness.experiment import EntrantTable
from harness.report.advice import predictors_table
from harness.report.contents import findings
from harness.report.follow_up import mix
from harness.studies.complementarity.plan import ARMS, uniform
from harness.studies.complementarity.report import Findings, tested
from harness.studies.steps import HEURISTICS, Stages
from solvers.configuration.registry import REGISTRY

FOLDS, SIZES = 5, (2, 3)
_FORGETFUL = {name for name in HEURISTICS if "flush" in REGISTRY["heuristic"][name].honours}


def kept_weights(stages: Stages) -> Findings:
    """Only the entrants with a heuristic that forgets are run again."""
    tables = {}

    def unflushed(config: str, *members: str) -> str:
        if not _FORGETFUL.intersection(members):
            return config
        tables[name := f"{config} unflushed"] = EntrantTable(config=config, options={"flush": 0})
        return name

    names = {name: unflushed(name, name) for name in HEURISTICS}
    mixes = {(names[a], names[b]): unflushed(x, a, b) for (a, b), x in uniform(HEURISTICS).items()}
    grid = stages.run(tables=tables).grid
    return tested("kept-weights", "With weights kept", grid, list(names.values()), mixes)


def other_arms(stages: Stages, screened: str) -> Findings:
    mixes = uniform(ARMS)
    grid = stages.run(*mixes.values()).grid
    fold = _folds(grid)
    others = [grid.of_instances(fold != at) if fold.any() else grid for at in np.unique(fold)]
    picks = {size: [_recommended(seen, mixes, size) for seen in others] for size in SIZES}
    report = stages.run(*(name for names in picks.values() for name in names))
    grid, title = report.grid, "With arms that differ in value order and learning"
    found = tested("arms", title, grid, ARMS, mixes)
    comparison = teams.compared(grid, dict(mixes.items()))
    held_out = _held_out(grid, fold, picks)
    tables = found.tables | {
        "arms-predictors": predictors_table(comparison, Units.of(grid).kind, measured=True),
        "arms-recommended": _table(held_out, "families" if _has_families(grid) else "instances"),
    }
    scope = f"{counted(grid.counted.sum(), 'instance')} screened for these arms"
    best, p = comparison.iloc[0], comparison.set_index("predictor").loc["p"]
    conclusions = [
        *findings.alarms(report),
        *found.conclusions,
        f"For these arms: {screened}",
        f"A pair's PAR2 is best predicted by {teams.PREDICTORS[best['predictor']]}: ρ is "
        f"{best['rho']:z.3f}, and that of p {p['rho']:z.3f}.",
        *(_verdict(row, held_out.iloc[0]) for _, row in held_out.iloc[1:].iterrows()),
    ]
    if Units.of(grid).kind == "instances":
        conclusions.append(
            "With so few families, these tests count instances, and speak only of those families."
        )
    return Findings(conclusions, {name: replace(x, scope=scope) for name, x in tables.items()})


def _has_families(grid: Grid) -> bool:
    return len(set(grid.families)) > 1


def _folds(grid: Grid) -> Ints:
    """Whole families, unless there is only one."""
    keys = grid.families if _has_families(grid) else grid.instances
    distinct, places = np.unique(keys, return_inverse=True)
    return np.asarray(generator().permutation(len(distinct))[places] % FOLDS)


def _recommended(seen: Grid, mixes: prediction.Mixes, size: int) -> str:
    """As `arena pairs` does, from these instances alone."""
    predictor = teams.compared(seen, dict(mixes.items()))["predictor"][0]
    return mix("uniform", *teams.best_team(seen, list(combinations(ARMS, size)), predictor))


def _held_out(grid: Grid, fold: Ints, picks: Mapping[int, Sequence[str]]) -> pd.DataFrame:
    """The best single arm in hindsight, and then each fold under the mix of the other folds."""
    par2, solved = grid.seed_mean(grid.penalised(2)), grid.seed_mean(grid.solved)
    single = min(ARMS, key=lambda name: par2[grid.entrants.index(name)].sum())
    rows, totals, places = [], [], np.arange(len(fold))
    for size, names in {1: [single] * FOLDS, **picks}.items():
        at = np.array([grid.entrants.index(name) for name in names])[fold]
        totals.append(Units.of(grid).totals(par2[at, places]))
        chosen = "; ".join(dict.fromkeys(names))
        rows.append((size, chosen, solved[at, places].sum(), totals[-1].sum()))
    p_values = holm(np.array([paired_p(one, totals[0]) for one in totals[1:]]))
    table = pd.DataFrame(rows, columns=["arms", "chosen", "solved", "par2"])
    return table.assign(p_value=[np.nan, *p_values])


def _table(held_out: pd.DataFrame, dealt: str) -> ResultTable:
    columns = [
        ResultColumn("arms", "Arms"),
        ResultColumn("solved", "Solved", best="max"),
        ResultColumn("par2", "PAR2", "amount", "min"),
        ResultColumn("p_value", "p-value", "p_value"),
        ResultColumn("chosen", "Chosen", "text"),
    ]
    note = (
        f"The {dealt} are dealt into up to {FOLDS} folds, and each runs the mix that the others "
        "recommend. The single arm is the best in hindsight. The tests of PAR2 are one-sided, with "
        "Holm's correction."
    )
    return ResultTable("The recommended mix, held out", held_out, columns, note)


def _verdict(row: pd.Series, single: pd.Series) -> str:
    side = "significantly below" if row["p_value"] < ALPHA else "not significantly below"
    return (
        f"Held out, the recommended mix of {row['arms']} arms has a PAR2 of "
        f"{number(row['par2'], 'amount')}, {side} the {number(single['par2'], 'amount')} of "
        f"{single['chosen']} (p-value {number(row['p_value'], 'p_value')})."
    )
