"""The best single orders on each set: the thesis's section 5.6 and appendix B."""

from collections.abc import Mapping

import pandas as pd

from harness.document.parts import ResultColumn, ResultTable
from harness.studies.classic.given import kind_of, listed
from harness.studies.classic.notebook import Costs, Notebook
from harness.studies.classic.statistics import ALPHA, unbeaten
from harness.studies.classic.suites import ALL_ORDERS, VARIABLE_ORDERS

# The thesis's best of the nine with mnc; then its best of the 27, and how many are unbeaten.
_WITH_MNC = {"composed": "fbz, mrv, mfd", "colouring": "no difference", "radiolink": "mfd"}
_OF_ALL = {
    "training": ("mrv+mnc", 9),
    "hard": ("kappa+mnc", 18),
    "composed": ("fbz+mnc", 7),
    "colouring": ("none", 27),
    "radiolink": ("mfd+mnc", 3),
}
_NOTE = f"An order is unbeaten if no other is below it by Welch's test at {ALPHA:.0%}."


def structured(notebook: Notebook, sets: Mapping[str, Costs]) -> None:
    entrants = [f"{x}+mnc" for x in VARIABLE_ORDERS]
    frame = pd.DataFrame({"entrant": entrants})
    for name, costs in sets.items():
        checks = costs.checks[entrants]
        frame[name] = checks.mean().to_numpy()
        ours = ", ".join(unbeaten(checks)).replace("+mnc", "")
        ours = ours if len(checks) > 1 else "one instance allows no test"
        notebook.claim("5.6", f"Best orders, {name}", _WITH_MNC.get(kind_of(name), "-"), ours)
        notebook.boxes(f"5.6-{name}", f"The variable orders on the {name} set", checks, costs.limit)
    columns = [
        ResultColumn("entrant", "Order", "text"),
        *(ResultColumn(x, x, "amount", "min") for x in sets),
    ]
    note = f"Mean checks. The best orders above are the unbeaten ones, cheapest first. {_NOTE}"
    notebook.tables["structured"] = ResultTable(
        "Structured instances (5.6)", frame, columns, note, scope=_where(sets)
    )


def appendix(notebook: Notebook, sets: Mapping[str, Costs]) -> None:
    rows = []
    for name, costs in sets.items():
        checks = costs.checks[list(ALL_ORDERS)]
        means, left = checks.mean(), len(unbeaten(checks)) if len(checks) > 1 else None
        stopped = (checks >= costs.limit).to_numpy().sum()
        theirs = _OF_ALL.get(kind_of(name), (None, None))
        rows.append((name, means.idxmin(), means.min(), left, stopped, *theirs))
        notebook.boxes(f"B-{name}", f"All 27 orders on the {name} set", checks, costs.limit)
    columns = [
        ResultColumn("set", "Set", "text"),
        ResultColumn("entrant", "Best order", "text"),
        ResultColumn("cost", "Mean checks", "amount"),
        ResultColumn("unbeaten", "Unbeaten"),
        ResultColumn("stopped", "Runs at the limit"),
        ResultColumn("thesis_entrant", "Thesis's best", "text"),
        ResultColumn("thesis_unbeaten", "Its unbeaten"),
    ]
    frame = pd.DataFrame(rows, columns=[column.key for column in columns])
    notebook.tables["best-orders"] = ResultTable(
        "The best of the 27 orders (appendix B)", frame, columns, _NOTE, scope=_where(sets)
    )


def _where(sets: Mapping[str, Costs]) -> str:
    return listed({name: costs.checks for name, costs in sets.items()})
