"""The experiment of Ortiz-Bayliss and others with neural networks that pick a variable order."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from harness.document.parts import ResultColumn, ResultTable, number
from harness.studies.classic import given, pictures, suites
from harness.studies.classic.notebook import Costs, Notebook, refuse_options
from harness.studies.classic.regions import regions
from harness.studies.classic.suites import GridSteps
from harness.studies.neural_network import structured
from harness.studies.publishing import publish
from harness.studies.request import Request
from harness.training import Training
from harness.training.result.measures import BEST
from harness.training.result.training import RANDOM

_VARIABLE_ORDERS = ("rho", "mxc", "mrv", "ens")
ORDERS = tuple(f"{x}+mnc" for x in _VARIABLE_ORDERS)
WITH_VALUES = tuple(f"{x}+{value}" for value in suites.VALUE_ORDERS for x in _VARIABLE_ORDERS)

_PAPER = {
    "w_mean": "77.2% to 87.3%",
    "r_mean": "13.2% to 25.3%",
    "r_total": "13.2% to 25.3%",
    "w_best": "63.0% and 65.8%, for two of the best",
}
_LABELS = {
    "w_mean": "W(mean)",
    "r_mean": "R(mean), by instance",
    "r_total": "R(mean), in total",
    "w_best": "W(best)",
}


@dataclass(frozen=True)
class Sizes:
    training: GridSteps
    test: GridSteps
    networks: int
    structured: int = 3  # a third of each generated set; with 0 there is none


QUICK = Sizes(GridSteps(0.2, 0.1, 4), GridSteps(0.2, 0.2, 2), 3, 1)
USUAL = Sizes(GridSteps(0.05, 0.05, 20), GridSteps(0.1, 0.1, 10), 20)
PUBLISHED = Sizes(GridSteps(0.025, 0.025, 30), GridSteps(0.1, 0.1, 10), 20)


def run(request: Request) -> str:
    refuse_options(request)
    return study(request.out, QUICK if request.quick else USUAL, request.jobs, request.suite)


def study(
    out: Path | str, sizes: Sizes = USUAL, jobs: int | None = None, files: Sequence[str] = ()
) -> str:
    """`files` are real instances, as `given.sets` takes them."""
    real = given.sets(files)
    notebook = Notebook(Path(out), jobs, "Paper")
    seen, unseen = sizes.training.of("B"), sizes.test.of("B", seed=1)
    check = GridSteps(sizes.test.p1_step, sizes.test.p2_step, 1).of("B", seed=2)
    settings = {"step": min(sizes.training.p1_step, sizes.training.p2_step)}
    plain, wider = (
        notebook.train(
            name, "mlp", seen, orders, unseen, settings, "networks", sizes.networks, check
        )
        for name, orders in (("network", ORDERS), ("network-values", WITH_VALUES))
    )
    panels = {"B, n = 20": (Costs.of(seen, plain.task.runs), ORDERS)}
    where = f"{len(seen):,} training instances; {sizes.training}"
    title = "Where one order wins (the paper's Figure 1)"
    (won,) = regions(notebook, "figure-1", title, panels, where).values()
    notebook.claim("3.3", "Training points won", "each order has a region", won.replace("+mnc", ""))

    costs, where = Costs.of(unseen, plain.runs), f"{len(unseen):,} unseen instances; {sizes.test}"
    networks = {"network": plain.trained, "network-values": wider.trained}
    generated = suites.structured_sets(sizes.structured) if sizes.structured else {}
    conclusions = [
        _as_published(notebook, plain, costs, where),
        _with_values(
            notebook, wider, Costs.of(unseen, wider.runs), costs, plain.winner.name, where
        ),
        *structured.compare(notebook, networks, generated | real),
    ]
    notes = [
        *plain.trained.notes["remarks"],
        *(f"With value orders: {remark}" for remark in wider.trained.notes["remarks"]),
        "The paper trains on a grid that goes by 0.025, with 30 instances a point.",
        *given.notes(real),
    ]
    return publish(notebook.document("Study: neural networks", conclusions, notes), notebook.out)


def _as_published(notebook: Notebook, training: Training, costs: Costs, where: str) -> str:
    table, winner = costs.measures(ORDERS).set_index("entrant", drop=False), training.winner.name
    networks, single = table.loc[[attempt.name for attempt in training.attempts]], table.index[0]
    for key, label in _LABELS.items():
        ours = f"{networks[key].min():.1%} to {networks[key].max():.1%}"
        notebook.claim("4", f"{label} of the networks", _PAPER[key], ours)
    for name in (single, BEST):
        ours = ", ".join(f"{table[key][name]:.1%}" for key in _LABELS)
        notebook.claim("4", f"The four for {name}", "not given", ours)
    shown = [*table.index[: len(ORDERS)], RANDOM, winner, BEST]
    notebook.tables["orders"] = _table(
        "The orders, and the chosen network", table.loc[shown], where
    )
    notebook.tables["table-1"] = _table("Every network (the paper's Table 1)", networks, where)
    runs, scope = costs.long([single, winner]), notebook.scope(where)
    notebook.charts["cost"] = partial(
        pictures.cost_map, runs, "entrant", "Cost on the test grid", scope
    )
    notebook.boxes("hardest", "The hardest test instances", costs.with_best(ORDERS)[shown])
    return (
        f"{(networks['cost'] < table['cost'][single]).sum()} of {len(networks)} networks need "
        f"fewer checks than the best single order, {single}. The one chosen on validation "
        f"instances, {winner}, closes {table['gap_closed'][winner]:z.0%} of the gap to BEST "
        f"(p-value {number(table['p_value'][winner], 'p_value')})."
    )


def _with_values(
    notebook: Notebook, training: Training, costs: Costs, before: Costs, rival: str, where: str
) -> str:
    """The paper's first proposal. `rival` is the network of `before` that keeps to mnc."""
    table, winner = (
        costs.measures(WITH_VALUES).set_index("entrant", drop=False),
        training.winner.name,
    )
    title = "With the value order chosen too: the orders, and every network"
    notebook.tables["value-orders"] = _table(title, table, where)
    means = table["cost"][[attempt.name for attempt in training.attempts]]
    low, high, chosen = (f"{x:,.0f}" for x in (means.min(), means.max(), means[winner]))
    notebook.claim("5", "Mean checks, with value orders", "proposed", f"{low} to {high}")
    return (
        f"If the networks choose the value order too, {(means < table['cost'].iloc[0]).sum()} of "
        f"{len(means)} need fewer checks than the best single order, {table.index[0]}. The chosen "
        f"one, {winner}, needs {chosen} on average, against {before.checks[rival].mean():,.0f} "
        "for the one that keeps to mnc."
    )


def _table(title: str, frame: pd.DataFrame, where: str) -> ResultTable:
    columns = [
        ResultColumn("entrant", "Method", "text"),
        ResultColumn("cost", "Mean checks", "amount"),
        ResultColumn("cpu_ms", "CPU ms", "amount"),
        *(ResultColumn(key, label, "share") for key, label in _LABELS.items()),
        ResultColumn("gap_closed", "Gap closed", "share"),
        ResultColumn("p_value", "p", "p_value"),
    ]
    note = (
        "R(mean) is the saving against the mean of the orders: the mean of each instance's, or "
        "that in the total. Gap and p, from a one-sided paired test, refer to the best single "
        "order."
    )
    return ResultTable(title, frame.reset_index(drop=True), columns, note, scope=where)
