"""The thesis's chapter 5: random models, patterns and value orders."""

from collections.abc import Mapping
from functools import partial

import pandas as pd
from scipy.optimize import brentq

from harness.document.parts import ResultColumn, ResultTable, number
from harness.studies.classic import pictures, suites
from harness.studies.classic.notebook import Costs, Notebook
from harness.studies.classic.regions import regions
from harness.studies.classic.statistics import (
    ALPHA,
    HARDEST,
    below,
    crossover,
    hardest,
    intervals,
    lower_medians,
)
from harness.studies.classic.suites import MODELS, VALUE_ORDERS, VARIABLE_ORDERS, GridSteps
from harness.suites.generators.base import tightness_at

TWO_WAY = "rand, 2-way"
_TABLES = {TWO_WAY: {"config": "rand", "options": {"branching": "2-way"}}}
HARDEST_SHARE = HARDEST / 4000
MEANS = [
    ResultColumn("median", "Median", "amount"),
    ResultColumn("mean", "Mean checks", "amount", "min"),
    ResultColumn("mean", "95% interval", "interval"),
]

# What the thesis prints.
_HARDNESS = {
    "B": (9_354_121, 9_769_924),
    "F": (5_905_787, 6_903_213),
    "RB": (4_246_572, 5_211_228),
    "J": (5_751_090, 6_715_510),
}
_HELPFUL = "mrv+mnc, mfd+mnc, bbz+mnc; mbd+mpc"
_BEST_FOUR = ["mrv+mnc", "ens+mnc", "kappa+mnc", "mbd+mpc"]


def random_models(notebook: Notebook, grid: GridSteps, on_diagonal: int) -> dict[str, Costs]:
    """Sections 5.1 to 5.4.1."""
    entrants = ["rand", "mbd", "fbz"]
    line = notebook.run(
        "diagonal", suites.diagonal(on_diagonal), [*entrants, "mfd", TWO_WAY], **_TABLES
    )
    grids = {"B": notebook.run("model-B", grid.of("B"), [*entrants, "mfd", TWO_WAY], **_TABLES)}
    grids |= {
        model: notebook.run(f"model-{model}", grid.of(model), entrants) for model in MODELS[1:]
    }
    of_b = line.where(line.facts["model"] == "B")
    scope = notebook.scope(f"model B, n = 20, m = 10, {on_diagonal} a point")
    for name, curves, title in [
        ("5.1-branching", ["rand", TWO_WAY], "d-way and 2-way branching"),
        ("5.4-diagonal", ["mbd", "fbz", "mfd"], "Three variable orders"),
    ]:
        notebook.charts[name] = partial(
            pictures.transition, of_b.long(curves), "entrant", title, scope
        )
    _branching(notebook, grids["B"])
    _transitions(notebook, grids, line, grid)
    _hardness(notebook, grids, grid)
    return grids


def _branching(notebook: Notebook, costs: Costs) -> None:
    d_way, two_way = costs.checks["rand"], costs.checks[TWO_WAY]
    shares = f"d-way on {(d_way < two_way).mean():.0%}, 2-way on {(two_way < d_way).mean():.0%}"
    notebook.claim("5.1", "Cheaper branching, by instance", "d-way on most", shares)
    means = f"d-way {d_way.mean():,.0f}, 2-way {two_way.mean():,.0f}"
    notebook.claim("5.1", "Mean checks", "d-way lower", means)


def _transitions(
    notebook: Notebook, grids: Mapping[str, Costs], line: Costs, grid: GridSteps
) -> None:
    runs = pd.concat([costs.long(["rand"]) for costs in grids.values()])
    scope, along = notebook.scope(f"n = 20, m = 10, {grid}"), line.long(["rand"])
    notebook.charts |= {
        "5.2-satisfiable": partial(
            pictures.share_map, runs, "satisfiable", "model", "Instances with a solution", scope
        ),
        "5.2-cost": partial(pictures.cost_map, runs, "model", "The cost of a random order", scope),
        "5.2-transition": partial(
            pictures.transition,
            along,
            "model",
            "Easy, hard, easy",
            notebook.scope("n = 20, m = 10"),
        ),
    }
    theory = brentq(lambda p: tightness_at(1, 20, 10, 190 * p) - p, 0.05, 1)
    means = along.groupby(["model", "p2"])[["satisfiable", "checks"]].mean()
    frame = pd.DataFrame({"model": MODELS, "theory": theory})
    frame["half"] = [crossover(means.loc[model]["satisfiable"]) for model in MODELS]
    frame["peak"] = means["checks"].unstack().idxmax(axis=1)[list(MODELS)].to_numpy()
    labels = {"half": "Half are satisfiable", "peak": "Greatest cost", "theory": "κ = 1"}
    columns = [
        ResultColumn("model", "Model", "text"),
        *(ResultColumn(*x, "share") for x in labels.items()),
    ]
    title, where = "The phase transition along p1 = p2 (5.2)", f"{len(along):,} instances"
    notebook.tables["transition"] = ResultTable(
        title, frame, columns, "p goes by 0.05.", scope=where
    )
    half = number(frame["half"][MODELS.index("RB")], "share")
    notebook.claim("5.2", "Transition of RB at p1 = p2", "0.40 to 0.45; predicted 0.435", half)


def _hardness(notebook: Notebook, grids: Mapping[str, Costs], grid: GridSteps) -> None:
    checks = pd.DataFrame(
        {model: costs.checks["rand"].to_numpy() for model, costs in grids.items()}
    )
    top = hardest(checks, max(3, round(HARDEST_SHARE * len(checks))))
    frame = intervals(top)
    frame[["thesis_low", "thesis_high"]] = [_HARDNESS[model] for model in frame["entrant"]]
    columns = [
        ResultColumn("entrant", "Model", "text"),
        *MEANS,
        ResultColumn("thesis", "Thesis", "interval"),
    ]
    where = f"the hardest {len(top)} of each model's {len(checks):,} instances; {grid}"
    title = "Hardness under a random order (5.3)"
    notebook.tables["hardness"] = ResultTable(title, frame, columns, scope=where)
    notebook.charts["5.3-hardness"] = partial(
        pictures.notched_boxes, top, title, notebook.scope(where)
    )
    order = ", ".join(top.mean().sort_values(ascending=False).index)
    notebook.claim("5.3", "Models, hardest first", "B, F, J, RB", order)
    notebook.claim("5.3", "Lower medians", "RB below the others", _medians(top))


def _medians(checks: pd.DataFrame) -> str:
    return ", ".join(f"{a} < {b}" for a, b in lower_medians(checks)) or "none"


def patterns(
    notebook: Notebook, grids: Mapping[str, Costs], grid: GridSteps, larger: GridSteps
) -> None:
    """Section 5.4."""
    pair = ["mbd", "fbz"]
    panels = {f"{model}, n = 20": (costs, pair) for model, costs in grids.items()}
    for n in (25, 30):
        panels[f"B, n = {n}"] = notebook.run(f"model-B-{n}", larger.of("B", n), pair), pair
    panels["B, n = 20, with mfd"] = grids["B"], [*pair, "mfd"]
    where = f"n = 20: {grid}; larger: {larger}"
    wins = regions(notebook, "5.4-patterns", "Where one order wins (5.4)", panels, where)
    for what, theirs, panel in [
        ("mbd against fbz, points won", "fbz at high p1 and p2", "B, n = 20"),
        ("The same at n = 30", "the same pattern", "B, n = 30"),
        ("The same with mfd", "fbz loses most of its region", "B, n = 20, with mfd"),
    ]:
        notebook.claim("5.4", what, theirs, wins[panel])


def value_orders(notebook: Notebook, grid: GridSteps) -> None:
    """Section 5.5."""
    values = ["rand", *VALUE_ORDERS]
    entrants = [f"{x}+{value}" for x in VARIABLE_ORDERS for value in values]
    costs = notebook.run("value-orders", grid.of("F"), entrants)
    sat, unsat = (
        hardest(costs.checks[costs.facts["satisfiable"] == answer], HARDEST) for answer in (1, 0)
    )
    frame = pd.DataFrame({"order": VARIABLE_ORDERS})
    for value in values:
        frame[value] = [sat[f"{x}+{value}"].mean() for x in VARIABLE_ORDERS]
    frame["unsat"] = [unsat[f"{x}+rand"].mean() for x in VARIABLE_ORDERS]

    def helpful(top: pd.DataFrame, x: str) -> list[str]:
        return [v for v in VALUE_ORDERS if below(top[f"{x}+{v}"], top[f"{x}+rand"]) < ALPHA]

    frame["helpful"] = [", ".join(helpful(sat, x)) or "-" for x in VARIABLE_ORDERS]
    lower = lower_medians(sat)
    frame["median"] = [
        ", ".join(v for v in VALUE_ORDERS if (f"{x}+{v}", f"{x}+rand") in lower) or "-"
        for x in VARIABLE_ORDERS
    ]
    columns = [
        ResultColumn("order", "Order", "text"),
        *(ResultColumn(v, v, "amount") for v in values),
    ]
    columns += [
        ResultColumn("helpful", "Better than rand", "text"),
        ResultColumn("median", "By the median", "text"),
        ResultColumn("unsat", "UNSAT", "amount"),
    ]
    note = (
        f"Mean checks on each combination's {len(sat)} hardest satisfiable instances. "
        f"UNSAT: on its {len(unsat)} hardest unsatisfiable ones, with rand."
    )
    where = f"model F, n = 20, m = 10, {grid}"
    notebook.tables["value-orders"] = ResultTable(
        "Value orders (5.5)", frame, columns, note, scope=where
    )
    for what, theirs, top in ("satisfiable", _HELPFUL, sat), ("unsatisfiable", "none", unsat):
        found = [v for x in VARIABLE_ORDERS for v in helpful(top, x)]
        ours = ", ".join(f"{v} with {found.count(v)} of 9" for v in VALUE_ORDERS if v in found)
        notebook.claim("5.5", f"Beat random values, {what}", theirs, ours or "none")
        title = f"The {len(top)} hardest {what} instances"
        shown = top if what == "satisfiable" else top[_BEST_FOUR]
        notebook.charts[f"5.5-{what}"] = partial(
            pictures.notched_boxes, shown, title, notebook.scope(where)
        )
    ours = ", ".join(sat.mean().nsmallest(4).index)
    notebook.claim("5.5", "Best four, satisfiable", "mrv, ens, kappa +mnc; mbd+mpc", ours)
    for what, theirs, top in (
        ("satisfiable", "none", sat),
        ("unsatisfiable", "all < mbd+mpc", unsat),
    ):
        question = f"Lower medians among the thesis's four, {what}"
        notebook.claim("5.5", question, theirs, _medians(top[_BEST_FOUR]))
    panels = {x: (costs.renamed({f"{x}+{v}": v for v in values}), values) for x in VARIABLE_ORDERS}
    runs = pd.concat(own.long(values).assign(order=x) for x, (own, _) in panels.items())
    notebook.charts["5.5-diagonals"] = partial(
        pictures.transitions, runs, "order", "The value orders along p1 = p2", notebook.scope(where)
    )
    regions(notebook, "5.5-value-patterns", "Where one value order wins (5.5)", panels, where)
