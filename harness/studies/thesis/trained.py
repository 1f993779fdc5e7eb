"""The thesis's chapters 7 to 10: each way to train, and the comparison between them."""

from collections.abc import Mapping, Sequence
from math import nan
from typing import Any, NamedTuple

import pandas as pd

from harness.document.parts import ResultColumn, ResultTable
from harness.studies.classic import suites
from harness.studies.classic.given import kind_of, listed
from harness.studies.classic.notebook import Costs, Notebook
from harness.studies.classic.statistics import ALPHA, below
from harness.studies.classic.suites import ALL_ORDERS, PAIR, Suite
from harness.studies.thesis import best_orders, variability
from harness.suites.generators import Spec
from harness.training.result.measures import BEST
from harness.training.result.training import RANDOM

FRAMEWORKS = ("matrix", "evolution", "lvq")

# The share of instances on which the thesis's best of ten costs no more than BEST.
_W_BEST: dict[tuple[int, str], dict[str, float]] = {
    (2, "training"): {"matrix": 0.672, "evolution": 0.609, "lvq": 0.656},
    (2, "hard"): {"matrix": 0.269, "evolution": 0.596, "lvq": 0.288},
    (27, "training"): {"matrix": 0.375, "evolution": 0.359, "lvq": 0.25},
    (27, "hard"): {"matrix": 0.077, "evolution": 0.077, "lvq": 0.077},
    (27, "composed"): {"evolution": 0, "lvq": 0},
    (27, "colouring"): {"matrix": 0.222, "evolution": 0.444, "lvq": 0.667},
    (27, "radiolink"): {"matrix": 0, "evolution": 0.889},
}


class TrainingSizes(NamedTuple):
    matrix_cycles: int
    population: int
    evolution_cycles: int
    repeats: int


def frameworks(
    notebook: Notebook,
    effort: TrainingSizes,
    hard: Sequence[Spec],
    structured: Mapping[str, Suite],
) -> pd.DataFrame:
    """With two orders and then with 27. Returns the measures on all sets."""
    seen, check = suites.training_set(), suites.validation_set()
    usual: dict[str, Suite] = {"training": seen, "hard": hard}
    frames, spreads, singles = [], [], {}
    for choices, sets in (PAIR, usual), (ALL_ORDERS, {**usual, **structured}):
        size, files = len(choices), {RANDOM: notebook.control(choices)}
        repeats, chosen = {}, {name: name for name in (*choices, RANDOM)}
        for method, settings in _settings(effort, few=choices is PAIR).items():
            name, work = f"10-{method}-{size}", f"orders-{size}"
            # A training wants a test of its own. The real ones follow.
            done = notebook.train(
                name, method, seen, choices, hard[:1], settings, work, effort.repeats, check
            )
            for one in done.attempts:
                files[one.name] = notebook.entrant(f"repeats-{size}/{one.name}", one.trained)
            repeats[method] = [one.name for one in done.attempts]
            chosen[done.winner.name] = method
        rows = []
        for name, suite in sets.items():
            costs = notebook.run(f"{name}-{size}", suite, [*choices, *files], **files)
            rows.append(_compared(notebook, costs.renamed(chosen), choices, name))
            spreads += variability.spreads(notebook, costs, repeats, choices, name)
            if choices is ALL_ORDERS:
                singles[name] = costs
        frames.append(frame := pd.concat(rows, ignore_index=True))
        notebook.tables[f"frameworks-{size}"] = _table(frame, size, sets)
    variability.report(notebook, pd.DataFrame(spreads), effort.repeats, len(hard))
    best_orders.structured(notebook, {name: singles[name] for name in structured})
    best_orders.appendix(notebook, singles)
    return pd.concat(frames, ignore_index=True)


def _settings(effort: TrainingSizes, *, few: bool) -> dict[str, dict[str, Any]]:
    features = {"features": ("p1", "p2")} if few else {}
    return {
        "matrix": {"cycles": effort.matrix_cycles, "changes": 2 if few else 5, "centres": "end"},
        "evolution": {"population": effort.population, "cycles": effort.evolution_cycles}
        | features,
        "lvq": {"tries": 4 if few else 10} | features,
    }


def _compared(notebook: Notebook, costs: Costs, choices: Sequence[str], name: str) -> pd.DataFrame:
    size, table = len(choices), costs.measures(choices)
    single, theirs = table["entrant"][0], _W_BEST.get((size, kind_of(name)), {})
    checks = costs.with_best(choices)
    shown = [single, RANDOM, *FRAMEWORKS, BEST]
    table = table.set_index("entrant").loc[shown].reset_index()
    table = table.assign(
        set=name,
        orders=size,
        saved=table["cost"][0] - table["cost"],
        below_best=[(checks[x] < checks[BEST]).mean() for x in shown],
        p_best=[below(checks[BEST], checks[x]) for x in shown[:-1]] + [nan],
        thesis=table["entrant"].map(theirs).astype(float),
    )
    title = f"{size} orders and their hyper-heuristics on the {name} set"
    notebook.boxes(f"10-{name}-{size}", title, checks[shown], costs.limit)
    if (size, name) == (2, "training"):
        ours = ", ".join(f"{x} {checks[x].mean():,.0f}" for x in PAIR)
        notebook.claim("7.4", "Mean checks, training set", "mbd 91,301, fbz 112,142", ours)
        ours = ", ".join(f"{(checks[x] < checks[BEST]).mean():.0%}" for x in FRAMEWORKS)
        what = "Below BEST: matrix, evolution, lvq; 2 orders, training"
        notebook.claim("10.3", what, "8%, 7%, 17%", ours)
    if len(theirs) == len(FRAMEWORKS):
        w_best = table.set_index("entrant")["w_best"]
        both = (", ".join(f"{shares[x]:.0%}" for x in FRAMEWORKS) for shares in (theirs, w_best))
        notebook.claim("7-9", f"W(best) of matrix, evolution, lvq; {size} orders, {name}", *both)
    return table


def _table(frame: pd.DataFrame, size: int, sets: Mapping[str, Suite]) -> ResultTable:
    columns = [
        ResultColumn("set", "Set", "text"),
        ResultColumn("entrant", "Method", "text"),
        ResultColumn("cost", "Mean checks", "amount"),
        ResultColumn("cost", "95% interval", "interval"),
        ResultColumn("cpu_ms", "CPU ms", "amount"),
        ResultColumn("below_best", "Below BEST", "share"),
        ResultColumn("w_best", "W(best)", "share"),
        ResultColumn("thesis", "Thesis", "share"),
        ResultColumn("p_welch", "Welch p", "p_value"),
        ResultColumn("p_value", "Paired p", "p_value"),
        ResultColumn("p_best", "p of BEST", "p_value"),
    ]
    note = (
        "Each set starts with its best single order, and the one-sided tests ask whether a method "
        f"is below that; the thesis tests by Welch at {ALPHA:.0%}. p of BEST: that BEST is below "
        "the method, by Welch. Thesis: its W(best), for the best of ten trainings on that set; "
        "ours won on validation instances. All but the training set are unseen."
    )
    return ResultTable(
        f"Hyper-heuristics over {size} orders (10.1)", frame, columns, note, scope=listed(sets)
    )
