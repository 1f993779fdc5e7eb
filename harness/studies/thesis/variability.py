"""Every repeat of the trainings: how many come near BEST (the thesis's chapters 7 to 9), and how
much they differ (its section 10.3)."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from harness.document.parts import ResultColumn, ResultTable
from harness.studies.classic.given import kind_of
from harness.studies.classic.notebook import Costs, Notebook
from harness.studies.classic.statistics import ALPHA, below, intervals
from harness.training.result.measures import BEST

_THESIS = {"matrix": 95_600, "evolution": 41_000, "lvq": 70_800}
# How many of the thesis's ten trainings are not significantly above BEST, by method as above.
_NEAR_BEST = {
    (2, "training"): (7, 8, 10),
    (2, "hard"): (5, 5, 4),
    (27, "training"): (4, 2, 0),
    (27, "hard"): (5, 7, 3),
    (27, "composed"): (0, 3, 0),
    (27, "colouring"): (3, 9, 5),
    (27, "radiolink"): (0, 2, 0),
}


def spreads(
    notebook: Notebook,
    costs: Costs,
    repeats: Mapping[str, Sequence[str]],
    orders: Sequence[str],
    name: str,
) -> list[dict[str, Any]]:
    """A row for each method's `repeats` on the set `name`, and a box plot of them all."""
    checks, size = costs.with_best(orders), len(orders)
    single = checks[list(orders)].mean().idxmin()
    shown = checks[[single, *(one for names in repeats.values() for one in names), BEST]]
    title = f"Every training over {size} orders on the {name} set"
    notebook.boxes(f"7-9-{name}-{size}", title, shown, costs.limit)
    theirs = dict(zip(_THESIS, _NEAR_BEST.get((size, kind_of(name)), ()), strict=False))
    rows = []
    for method, names in repeats.items():
        each = intervals(checks[list(names)])
        means, beaten = each["mean"], sum(below(checks[BEST], checks[x]) < ALPHA for x in names)
        rows.append(
            {
                "orders": size,
                "set": name,
                "entrant": method,
                "single": checks[single].mean(),
                "mean": means.mean(),
                "deviation": means.std(),
                "least": means.min(),
                "greatest": means.max(),
                "cheaper": (means < checks[single].mean()).sum(),
                "bounds": each["mean_high"].std(),
                "near": len(names) - beaten if len(checks) > 1 else None,
                "thesis_near": theirs.get(method),
            }
        )
    return rows


def report(notebook: Notebook, rows: pd.DataFrame, repeats: int, hard: int) -> None:
    """From the rows of `spreads` on all sets."""
    columns = [
        ResultColumn("orders", "Orders"),
        ResultColumn("set", "Set", "text"),
        ResultColumn("entrant", "Method", "text"),
        ResultColumn("least", "Least", "amount"),
        ResultColumn("greatest", "Greatest", "amount"),
        ResultColumn("cheaper", "Below single"),
        ResultColumn("near", f"Near BEST, of {repeats}"),
        ResultColumn("thesis_near", "Thesis, of 10"),
    ]
    note = (
        "Over the trainings' mean checks. Near BEST, which the thesis calls optimal: Welch's test "
        f"at {ALPHA:.0%} does not find BEST lower. That test cannot show two methods to be equal."
    )
    notebook.tables["near-best"] = ResultTable(
        "Every training on every set (7 to 9)", rows, columns, note, scope=f"{repeats} trainings"
    )
    _variability(notebook, rows[rows["set"] == "hard"], f"{hard} hard; {repeats} trainings")


def _variability(notebook: Notebook, rows: pd.DataFrame, where: str) -> None:
    frame = rows.assign(thesis=rows["entrant"].map(_THESIS)).reset_index(drop=True)
    amounts = {"single": "Best single", "mean": "Mean", "deviation": "Deviation"}
    amounts |= {"least": "Least", "greatest": "Greatest"}
    columns = [
        ResultColumn("orders", "Orders"),
        ResultColumn("entrant", "Method", "text"),
        *(ResultColumn(key, label, "amount") for key, label in amounts.items()),
        ResultColumn("cheaper", "Below single"),
        ResultColumn("bounds", "Deviation of bounds", "amount"),
        ResultColumn("thesis", "Thesis", "amount"),
    ]
    note = (
        "Over the trainings' mean checks. Below single: how many need fewer than the best single "
        "order. The bounds are the upper ends of their 95% intervals. The thesis gives one such "
        "deviation for each method, and does not say on which set."
    )
    notebook.tables["variability"] = ResultTable(
        "Repeated trainings (10.3)", frame, columns, note, scope=where
    )
    for orders, group in frame.groupby("orders"):
        theirs, ours = (", ".join(group.sort_values(by)["entrant"]) for by in ("thesis", "bounds"))
        notebook.claim("10.3", f"Methods, steadiest first; {orders} orders", theirs, ours)
