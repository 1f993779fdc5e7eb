"""The tables, figures and verdicts of the hidden-Markov study."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

from harness.analysis.significance import ALPHA, holm
from harness.document.charts import Chart
from harness.document.curves import curves
from harness.document.document import Document
from harness.document.parts import ResultColumn, ResultTable, SamplingScope, counted
from harness.report import Report
from harness.report.contents import findings, tables
from harness.studies.hidden_markov.figures import one_run, panels

_PUBLISHED = "hmm(explore=0,noisy=transitions)"
MODEL, PUBLISHED, VECTOR = "local(hmm)", f"local({_PUBLISHED})", "local(vector)"
TRACED = (
    "hmm",
    _PUBLISHED,
    "vector",
    *(f"vector(update={update})" for update in ("proportional", "multiplicative", "impatient")),
    "vector(conditional=true)",
    "uniform",
)
RACED = (
    "hmm",
    "hmm(explore=0)",
    _PUBLISHED,
    "vector",
    "vector(conditional=true)",
    "uniform",
    *(f"hmm(accept={rule})" for rule in ("no-worse", "late", "annealing")),
    "hmm(accept=annealing,searches=4)",
    "uniform(accept=annealing)",
    "ils",
    "ils(accept=annealing)",
)
_BINS = 40
_INSTANCE = ResultColumn("instance", "Instance", "text")


class Sizes(NamedTuple):
    formulas: int
    seeds: int
    traces: int  # seeds, for Figure 2
    generations: int
    checks: int  # of a run on a CSP
    cpu_s: float  # of one in another domain


def document(
    sizes: Sizes,
    accuracy: pd.DataFrame,
    traces: pd.DataFrame,
    report: Report | None,
    runs: pd.DataFrame,
) -> Document:
    """`report` has the runs on CSPs, and `runs` those in other domains."""
    formulas = SamplingScope.stating(
        "Formulas", sizes.formulas, "MAX-3SAT, 8 variables and 4 clauses"
    )
    moves, seeds = f"{sizes.generations:,} moves, all accepted", counted(sizes.seeds, "seed")
    starving = SamplingScope.stating("Seeds", sizes.traces, moves)
    traces = traces.assign(bin=traces["generation"] * _BINS // sizes.generations)
    shown = {
        "prediction": _stating(_prediction(accuracy), formulas),
        "starving": _stating(_starving(traces), starving),
    }
    alarms = list(_shortfalls(runs))
    if report:
        raced = f"{report.scope.budget}; {seeds}"
        shown["selectors"] = replace(_on_csps(report), scope=raced)
        if ranking := tables.max_csp(report):
            shown["max-csp"] = replace(ranking, scope=raced)
        alarms += findings.alarms(report)
    if len(runs):
        raced = f"CPU time, limit {sizes.cpu_s:g} s; {seeds}"
        shown["domains"] = replace(_in_domains(runs), scope=raced)
        shown["ranks"] = replace(_ranks(runs), scope=raced)

    def figures() -> dict[str, Chart]:
        ordered = accuracy.rename(columns=_states).sort_values(_states(1), ignore_index=True)
        lines = ordered.reset_index(names="x").melt("x", var_name="name", value_name="y")
        means = traces.groupby(["domain", "name", "bin"], as_index=False, sort=False).mean()
        shares, waits = (means.assign(y=means[y]) for y in ("disturbs", "wait"))
        order = "Formulas, by the accuracy of one state"
        raced = report.charts.items() if report else ()
        return {
            "prediction": curves(lines, order, "Share predicted", "Model quality", formulas),
            "vector": one_run(traces, SamplingScope.stating("Seeds", 1, moves)),
            "starving": panels(shares, "Share", "Mutations and ruins", starving),
            "escapes": panels(
                waits, "Moves", "Time to leave a local optimum", starving, log_y=True
            ),
        } | {name: chart for name, chart in raced if name in ("descent", "plays")}

    return Document(
        title="Study: hidden Markov hyper-heuristic",
        conclusions=[*alarms, *_conclusions(shown, sizes.seeds)],
        scope=starving,
        tables=shown,
        charts=figures,
    )


def _states(count: int) -> str:
    return counted(count, "state")


def _stating(table: ResultTable, method: SamplingScope) -> ResultTable:
    return replace(table, scope=f"{method.budget}; {method.instance_set}")


def _prediction(accuracy: pd.DataFrame) -> ResultTable:
    frame = accuracy.agg(["mean", "min", "max"]).T.reset_index(names="states")
    frame["improved"] = accuracy.gt(accuracy[1], axis=0).mean().to_numpy()
    labels = {"mean": "Mean", "min": "Lowest", "max": "Highest", "improved": "Above one state"}
    columns = [
        ResultColumn("states", "States"),
        *(ResultColumn(*label, "share") for label in labels.items()),
    ]
    note = "The share of outcomes predicted, on episodes that the model did not learn from."
    return ResultTable("Model quality (the paper's Figure 6)", frame, columns, note)


def _starving(traces: pd.DataFrame) -> ResultTable:
    early, late = (
        traces[chosen].groupby(["domain", "name"], sort=False)[["disturbs", "wait"]].mean()
        for chosen in (traces["bin"] < 1, traces["bin"] >= _BINS * 3 // 4)
    )
    frame = early.add_suffix("_early").join(late.add_suffix("_late"))
    frame = frame.reset_index(names=["instance", "entrant"])
    columns = [
        _INSTANCE,
        tables.ENTRANT,
        ResultColumn("disturbs_early", "Mutations, early", "share"),
        ResultColumn("disturbs_late", "Late", "share"),
        ResultColumn("wait_early", "Moves to escape, early", "amount"),
        ResultColumn("wait_late", "Late", "amount"),
    ]
    note = (
        "The share of moves that are mutations or ruins, and the moves from reaching a local "
        f"optimum to leaving it. Early is the first 1/{_BINS} of a run, and late its last quarter."
    )
    return ResultTable("Starving of mutations (the paper's Figure 2)", frame, columns, note)


def _compared(runs: pd.DataFrame, cost: str, columns: list[ResultColumn]) -> ResultTable:
    """Each entrant against the model, on each instance."""
    rows = []
    for instance, part in runs.groupby("instance", observed=True):
        costs = dict(list(part[cost].astype(float).groupby(part["entrant"], observed=True)))
        for name, own in costs.items():
            rival = name != MODEL and MODEL in costs
            p = np.nan_to_num(mannwhitneyu(own, costs[MODEL]).pvalue, nan=1) if rival else np.nan
            gap = own.mean() - costs[MODEL].mean() if rival else np.nan
            rows.append((instance, name, own.mean(), own.std(), own.min(), gap, p))
    keys = ["instance", "entrant", cost, f"{cost}_sd", columns[1].key, "difference", "p_value"]
    frame = pd.DataFrame(rows, columns=keys).astype(dict.fromkeys(keys[2:], float))
    tested = frame["p_value"].notna()
    frame.loc[tested, "p_value"] = holm(frame.loc[tested, "p_value"].to_numpy())
    columns = [
        _INSTANCE,
        tables.ENTRANT,
        *columns,
        ResultColumn("difference", "Less the model's", "amount"),
        ResultColumn("p_value", "p-value", "p_value"),
    ]
    note = (
        "Mean ± standard deviation over seeds. Two-sided Mann-Whitney tests against "
        f"{MODEL}, with Holm's correction for {counted(tested.sum(), 'comparison')}."
    )
    return ResultTable("The selectors compared", frame, columns, note, best_within="instance")


def _on_csps(report: Report) -> ResultTable:
    columns = [
        ResultColumn("violated", "Violated", "amount", "min"),
        ResultColumn("fewest", "Fewest"),
    ]
    return _compared(report.runs.dropna(subset="violated"), "violated", columns)


def _in_domains(runs: pd.DataFrame) -> ResultTable:
    fixed = ("domain", "instance", "entrant", "seed", "cost", "shortfall")
    measures = [key for key in runs.columns if key not in fixed]
    columns = [
        ResultColumn("cost", "Cost", "amount", "min"),
        ResultColumn("lowest", "Lowest", "amount"),
        *(ResultColumn(key, key.capitalize(), "amount") for key in measures),
    ]
    table, keys = _compared(runs, "cost", columns), ["instance", "entrant"]
    vehicles = " In routing, a vehicle costs more than any distance." * ("vehicles" in measures)
    return replace(
        table,
        title="The selectors compared in other domains",
        frame=table.frame.join(runs.groupby(keys)[measures].mean(), on=keys),
        note=table.note + vehicles,
    )


def _ranks(runs: pd.DataFrame) -> ResultTable:
    means = runs.groupby(["domain", "instance", "entrant"], sort=False)["cost"].mean()
    ranks = means.groupby("instance").rank().reset_index()
    frame = ranks.pivot_table("cost", "entrant", "domain", sort=False)
    columns = [ResultColumn(name, name.capitalize(), "amount", "min") for name in frame.columns]
    note = "The rank of an entrant's mean cost, averaged over the domain's instances."
    return ResultTable("Mean ranks", frame.reset_index(), [tables.ENTRANT, *columns], note)


def _shortfalls(runs: pd.DataFrame) -> Iterator[str]:
    short = runs.loc[runs["shortfall"] != "", ["instance", "shortfall"]] if len(runs) else runs
    for (instance, cause), count in Counter(short.itertuples(index=False)).items():
        yield f"On {instance}, {counted(count, 'run')} found no solution, only one with {cause}."


def _conclusions(shown: Mapping[str, ResultTable], seeds: int) -> Iterator[str]:
    rows = shown["prediction"].frame.to_dict("records")
    shares = ", ".join(f"{row['mean']:.1%} with {_states(row['states'])}" for row in rows)
    yield f"Outcomes predicted: {shares}."
    for name in VECTOR, PUBLISHED, MODEL:
        own = shown["starving"].frame.set_index("entrant").loc[[name]]
        early, late = (
            f"{own[key].min():.0%}–{own[key].max():.0%}"
            for key in ("disturbs_early", "disturbs_late")
        )
        yield f"Under {name}, mutations and ruins go from {early} of the moves to {late}."
    races = [
        shown[key].frame.dropna(subset="p_value")
        for key in ("selectors", "domains")
        if key in shown
    ]
    # The least p-value is that of samples that do not overlap, and have one value each.
    least = mannwhitneyu([0] * seeds, [1] * seeds).pvalue
    if not (races := [race for race in races if len(race) * least < ALPHA]):
        yield f"With {counted(seeds, 'seed')}, no difference in cost could be significant."
        return
    for rival, own in pd.concat(races).groupby("entrant", sort=False):
        gaps = own.loc[own["p_value"] < ALPHA, "difference"]
        yield (
            f"Against {rival}, the model is significantly better on {(gaps > 0).sum()} of "
            f"{counted(len(own), 'instance')}, and worse on {(gaps < 0).sum()}."
        )
