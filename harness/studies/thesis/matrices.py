"""The thesis's Table 7.1: decision matrices of several sizes, from each of two orders."""

from collections.abc import Sequence
from itertools import product

import pandas as pd

from harness.document.parts import ResultColumn, ResultTable
from harness.studies.classic import suites
from harness.studies.classic.notebook import Notebook
from harness.studies.classic.statistics import ALPHA, below
from harness.studies.classic.suites import PAIR
from harness.suites.generators import Spec
from harness.training.result.measures import BEST

CYCLES = 50  # the thesis's, in this experiment
_NEAR_BEST = {"training": "7 of 10", "hard": "5 of 10"}


def sizes(notebook: Notebook, sides: Sequence[int], cycles: int, hard: Sequence[Spec]) -> None:
    seen, files = suites.training_set(), {}
    matrices = {f"{side} from {start}": (start, side) for start, side in product(PAIR, sides)}
    usual = {"changes": 2, "cycles": min(cycles, CYCLES), "centres": "end"}
    for entrant, (start, side) in matrices.items():
        name, settings = f"7-matrix-{entrant}", usual | {"size": side, "start": start}
        notebook.train(name, "matrix", seen, PAIR, hard[:1], settings, "orders-2", drawn=False)
        files[entrant] = {"config": notebook.trained_file(name)}
    rows, rivals = [], [*PAIR, BEST]
    for name, suite in ("training", seen), ("hard", hard):
        checks = notebook.run(f"sizes-{name}", suite, [*PAIR, *files], **files).with_best(PAIR)
        means = checks.mean()
        p_values = {entrant: below(checks[BEST], checks[entrant]) for entrant in files}
        rows += [
            {"set": name, "start": start, "size": side, "cost": means[x], "p_best": p_values[x]}
            | {rival: 100 * (1 - means[x] / means[rival]) for rival in rivals}
            for x, (start, side) in matrices.items()
        ]
        notebook.boxes(f"7-sizes-{name}", f"Matrices of each size on the {name} set", checks)
        notebook.claim(
            "7.4", f"Best matrix, {name}", "10 from mbd", str(means[list(files)].idxmin())
        )
        near = f"{sum(p >= ALPHA for p in p_values.values())} of {len(files)}"
        notebook.claim("7.4", f"Matrices near BEST, {name}", _NEAR_BEST[name], near)
    columns = [
        ResultColumn("set", "Set", "text"),
        ResultColumn("start", "Start", "text"),
        ResultColumn("size", "Size"),
        ResultColumn("cost", "Mean checks", "amount", "min"),
        *(ResultColumn(rival, f"Saved on {rival} (%)", "amount") for rival in rivals),
        ResultColumn("p_best", "p of BEST", "p_value"),
    ]
    notebook.tables["matrix-sizes"] = ResultTable(
        "Matrices of each size (the thesis's Table 7.1)",
        pd.DataFrame(rows),
        columns,
        "Savings are in mean checks. p of BEST: that BEST is below the matrix, by Welch's test.",
        best_within="set",
        scope=f"{len(seen)} training, {len(hard)} hard; at most {usual['cycles']} cycles",
    )
