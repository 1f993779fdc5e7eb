"""Whether the mix that `arena pairs` recommends beats the best single arm on other families."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from harness.analysis import teams
from harness.analysis.grid import Grid, Ints
from harness.analysis.resampling import Units
from harness.analysis.significance import ALPHA, holm, paired_p
from harness.document.parts import ResultColumn, ResultTable, number
from harness.report import Report
from harness.report.follow_up import RECOMMENDED, mix
from harness.studies.complementarity.plan import ARMS
from harness.studies.complementarity.report import Findings
from harness.studies.steps import Stages

FOLDS, SIZES = 5, (2, 3)

Mixes = Mapping[teams.Team, str | None]


def recommended(
    stages: Stages, mixes: Mixes, random: np.random.Generator
) -> tuple[Report, Findings]:
    """Predictors are judged on `mixes`: each pair's entrant, or None for an estimate.
    `random` deals the folds."""
    grid = stages.run(*filter(None, mixes.values())).grid
    fold = _folds(grid, random)
    others = [grid.of_instances(fold != at) if fold.any() else grid for at in np.unique(fold)]
    picks = {size: [_recommended(seen, mixes, size) for seen in others] for size in SIZES}
    report = stages.run(*(name for names in picks.values() for name in names))
    held_out = _held_out(report.grid, fold, picks)
    verdicts = [_verdict(row, held_out.iloc[0]) for _, row in held_out.iloc[1:].iterrows()]
    table = _table(held_out, "families" if _has_families(grid) else "instances")
    return report, Findings(verdicts, {"arms-recommended": table})


def _has_families(grid: Grid) -> bool:
    return len(set(grid.families)) > 1


def _folds(grid: Grid, random: np.random.Generator) -> Ints:
    """Whole families, unless there is only one."""
    keys = grid.families if _has_families(grid) else grid.instances
    distinct, places = np.unique(keys, return_inverse=True)
    return np.asarray(random.permutation(len(distinct))[places] % FOLDS)


def _recommended(seen: Grid, mixes: Mixes, size: int) -> str:
    """As `arena pairs` does, from these instances alone."""
    predictor = teams.compared(seen, mixes)["predictor"][0]
    return mix(RECOMMENDED, *teams.best_team(seen, list(combinations(ARMS, size)), predictor))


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
