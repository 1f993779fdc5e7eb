"""The tables, figures and verdict of the p-complementarity study, numbered as in the paper."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import pandas as pd

from harness.analysis import complementarity, prediction
from harness.analysis.grid import Grid
from harness.analysis.power import power_in_words
from harness.analysis.prediction import Mixes
from harness.analysis.resampling import RESAMPLES
from harness.analysis.significance import ALPHA
from harness.document.charts import Chart
from harness.document.document import Document
from harness.document.parts import ResultColumn, ResultTable, counted, number
from harness.report import Report
from harness.report.advice import FEWEST_SOLVED
from harness.report.contents import behind, charts, findings, tables
from harness.report.contents.figures import pair_cactus, samples
from harness.report.follow_up import POLICIES, mix
from harness.studies.complementarity.plan import ADAPTIVE, UNIFORM, Pairs, ranked, sampled
from harness.studies.steps import HEURISTICS

PRIMARY = (
    "The primary test, fixed beforehand: p from half of the instances against the instances gained "
    f"on the other half, one-sided at {ALPHA}. Halving the families is the second test."
)
_MEASURES = {
    "gain": "Solved, over the better member",
    "saving": "PAR2 saved, over the better member",
    "net_gain": "Solved, over the better control",
    "adaptive": "Solved, in the 10 pairs without rand",
}


class Findings(NamedTuple):
    conclusions: list[str]
    tables: dict[str, ResultTable]


def document(report: Report, pairs: Pairs, bandits: Sequence[str], screened: str) -> Document:
    grid, scope, alone = report.grid, report.scope, ranked(report.grid)
    sample = sampled(alone)
    sample_scope = f"a sample of {len(sample.instances):,} of {len(grid.instances):,} instances"
    if len(sample.instances) == len(grid.instances):
        sample_scope = scope.instance_set
    p = complementarity.pairs(sample)
    p_table = tables.pairs(report, p, sample)
    study = complementarity.sample_study(alone)
    gains = prediction.gains(grid, HEURISTICS, UNIFORM)
    correlations = prediction.correlations(grid, HEURISTICS, UNIFORM)
    # The pairs with rand have both a low p and a loss, which alone can make a correlation.
    adaptive = prediction.correlations(grid, ADAPTIVE, UNIFORM).head(1).assign(measure="adaptive")
    correlations = pd.concat([correlations, adaptive], ignore_index=True)

    @cache
    def figures() -> dict[str, Chart]:
        drawn = {
            "samples": samples(report, study),
            "heatmap": charts.heatmap(p, alone.entrants, replace(scope, instance_set=sample_scope)),
        }
        for role, pair in pairs.items():
            name = role.replace(",", "").replace(" ", "-")
            mixes = [mix(policy, *pair) for policy in POLICIES]
            drawn[f"cactus-{name}"] = pair_cactus(report, pair, mixes)
        shares = report.plays[~report.plays["entrant"].isin(UNIFORM.values())]
        if len(shares):
            drawn["plays"] = charts.plays(shares, scope)
        return drawn | {"gain": charts.gain(gains, scope)}

    whole = report.document(
        {
            "wrong": tables.wrong(report),
            "table-1": tables.scores(report, alone, "Each heuristic alone (the paper's Table 1)"),
            "samples": tables.samples(report, study),
            "pairs": p_table and replace(p_table, scope=sample_scope),
            "table-2": _combined(
                report, pairs, "uniform", "Four pairs under uniform (the paper's Table 2)"
            ),
            "table-3": _combined(
                report, pairs, "ucb1", "Four pairs under UCB1 (the paper's Table 3)"
            ),
            "table-4": _short(report, bandits, "UCB1 with more arms (the paper's Table 4)"),
            "gains": _gains(gains, "Every pair under uniform"),
            "prediction": _correlations(correlations, "Does p predict the gain?"),
        }
    )
    return replace(
        whole,
        title="Study: p-complementarity",
        conclusions=[
            *findings.alarms(report),
            *_verdict("Here", alone, gains, correlations),
            *_against_chance(report, gains, correlations),
            screened,
        ],
        notes=[PRIMARY, *whole.notes],
        charts=figures,
        summary=dict,
    )


def _short(report: Report, entrants: Sequence[str], title: str) -> ResultTable:
    """The paper's three columns, for these entrants in this order."""
    frame = report.scores.set_index("entrant").loc[list(entrants)].reset_index()
    runs = partial(behind.scores, report, report.grid, frame)
    columns = [tables.ENTRANT, tables.SOLVED, *tables.costs(report)]
    return ResultTable(title, frame, columns, behind=runs)


def _combined(report: Report, pairs: Pairs, policy: str, title: str) -> ResultTable:
    table = _short(report, [mix(policy, *pair) for pair in pairs.values()], title)
    solved = report.scores.set_index("entrant")["solved"]
    better = [solved[pair].max() for pair in pairs.values()]
    frame = table.frame.assign(role=list(pairs), gain=table.frame["solved"] - better)
    columns = [
        *table.columns,
        ResultColumn("gain", "Gain"),
        ResultColumn("role", "Members", "text"),
    ]
    note = "Gain: instances solved, less those of the better member."
    return replace(table, frame=frame, columns=columns, note=note)


def tested(name: str, title: str, grid: Grid, members: Sequence[str], mixes: Mixes) -> Findings:
    """The study's tests, on other entrants."""
    gains = prediction.gains(grid, members, mixes)
    correlations = prediction.correlations(grid, members, mixes)
    shown = {
        f"{name}-gains": _gains(gains, f"{title}: every pair under uniform"),
        f"{name}-prediction": _correlations(correlations, f"{title}: does p predict the gain?"),
    }
    return Findings(list(_verdict(title, grid.of_entrants(members), gains, correlations)), shown)


def _gains(gains: pd.DataFrame, title: str) -> ResultTable:
    controlled = "net_gain" in gains
    columns = [
        *(column if controlled else replace(column, kind="text") for column in tables.PAIR),
        replace(tables.P, best=None),
        ResultColumn("gain", "Gain"),
        ResultColumn("saving", "PAR2 saved", "share"),
        *[ResultColumn("net_gain", "Gain over control")] * controlled,
    ]
    note = "What uniform(A,B) gains over its better member: instances solved, and a share of PAR2."
    note += controlled * (
        " The controls, uniform(A,A), are A with other random draws. Their gain, and their p with "
        "A, are what chance alone gives."
    )
    return ResultTable(title, gains, columns, note)


def _correlations(correlations: pd.DataFrame, title: str) -> ResultTable:
    columns = [
        ResultColumn("measure", "Gain", "text"),
        ResultColumn("rho", "ρ, other instances", "share"),
        ResultColumn("p_value", "p-value", "p_value"),
        ResultColumn("rho_families", "ρ, other families", "share"),
        ResultColumn("p_value_families", "p-value", "p_value"),
        ResultColumn("rho_same", "ρ, same instances", "share"),
    ]
    note = (
        f"Spearman's ρ between p and gain over the 15 pairs. The first two average {RESAMPLES:,} "
        "random halvings, p from one half and gain from the other. The one-sided p-values permute "
        "the heuristics. The verdict rests on the first row's first p-value."
    )
    frame = correlations.assign(measure=correlations["measure"].map(_MEASURES))
    return ResultTable(title, frame, columns, note)


def _stated(row: pd.Series, suffix: str = "") -> str:
    rho, p_value = row[f"rho{suffix}"], row[f"p_value{suffix}"]
    return f"{number(rho, 'share')} (p-value {number(p_value, 'p_value')})"


def _verdict(
    where: str, alone: Grid, gains: pd.DataFrame, correlations: pd.DataFrame
) -> Iterator[str]:
    pairs, test = gains[~gains["control"]], correlations.iloc[0]
    if pairs["p"].nunique() == 1 or pairs["gain"].nunique() == 1:
        yield f"{where}, the runs cannot tell whether p predicts the gain: the pairs do not differ."
        return
    shown = "predicts" if test["rho"] > 0 and test["p_value"] < ALPHA else "is not shown to predict"
    second = "There are too few families for the second test."
    if pd.notna(test["rho_families"]):
        second = f"On other families, the second test, it is {_stated(test, '_families')}."
    yield (
        f"{where}, p {shown} a pair's gain over its better member: on other instances, their rank "
        f"correlation over the {len(pairs)} pairs is {_stated(test)}. {second} p reaches "
        f"{pairs['p'].max():.3f}. {' '.join(power_in_words(alone, alone.own.shape[1]))}"
    )


def _against_chance(
    report: Report, gains: pd.DataFrame, correlations: pd.DataFrame
) -> Iterator[str]:
    pairs, controls = gains[~gains["control"]], gains[gains["control"]]
    yield f"Without rand, the first correlation is {_stated(correlations.iloc[-1])}."
    yield (
        f"Under uniform, {(pairs['gain'] > 0).sum()} pairs solve more than their better member and "
        f"{(pairs['gain'] < 0).sum()} solve fewer. Gains run from {number(pairs['gain'].min())} to "
        f"{number(pairs['gain'].max())} instances; those of the controls, uniform(A,A), from "
        f"{number(controls['gain'].min())} to {number(controls['gain'].max())}. Between a "
        f"heuristic and its control, by chance alone, p reaches {controls['p'].max():.3f}."
    )
    solved = report.grid.counted.sum()
    doubt = ": too few to rely on" if solved < FEWEST_SOLVED else ""
    yield f"This rests on {counted(solved, 'solved instance')}{doubt}."
    if report.units.kind == "instances":
        yield f"It speaks only of {report.within}."
