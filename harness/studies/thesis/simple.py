"""The thesis's chapter 6: hyper-heuristics that draw at random, or read a grid of mean costs."""

from collections.abc import Sequence
from functools import partial
from itertools import permutations, product

import numpy as np
import pandas as pd

from harness.document.parts import ResultColumn, ResultTable, number
from harness.studies.classic import pictures
from harness.studies.classic.notebook import Costs, Notebook
from harness.studies.classic.regions import regions
from harness.studies.classic.statistics import (
    ALPHA,
    HARDEST,
    below,
    hardest,
    intervals,
    lower_medians,
)
from harness.studies.classic.suites import ALL_ORDERS, PAIR, GridSteps
from harness.studies.thesis.preliminary import MEANS
from harness.suites.generators import Spec
from harness.training.result.training import RANDOM
from solvers.trained import AnyModel, CostGrid

DRAWS = 10  # random hyper-heuristics
_WIDEST = 10  # how many points of the greatest deviation are located


def random_choices(notebook: Notebook, grid: GridSteps) -> None:
    """Section 6.3. A seed fixes a sequence of draws among the 27 orders, so each is a method."""
    control = {RANDOM: notebook.control(ALL_ORDERS)}
    costs = notebook.run("random-choices", grid.of("B"), [RANDOM], DRAWS, **control)
    where, facts = f"model B, n = 20, m = 10, {grid}", costs.facts
    deviations = costs.checks.groupby([facts["p1"], facts["p2"]]).mean().std(axis=1)
    points = deviations.rename("checks").reset_index().assign(panel="B, n = 20")
    title = f"How much the mean checks of {DRAWS} random hyper-heuristics differ"
    notebook.charts["6.3-deviation"] = partial(
        pictures.cost_map, points, "panel", title, notebook.scope(where), "Deviation"
    )
    widest = points.nlargest(_WIDEST, "checks")
    with np.errstate(divide="ignore"):
        kappa = -19 / 2 * widest["p1"] * np.log10(1 - widest["p2"])
    what, ours = (
        f"κ at the {len(widest)} greatest deviations",
        f"{kappa.min():.2f} to {kappa.max():.2f}",
    )
    notebook.claim("6.3", what, "about 1", ours)
    tops = _hardest(
        notebook, costs, "6.3", "random-choices", "Random hyper-heuristics (6.3)", where
    )
    for what, top in tops.items():
        means = sum(below(top[a], top[b]) < ALPHA for a, b in permutations(top.columns, 2))
        question = f"Of {DRAWS * (DRAWS - 1) // 2} pairs, different medians; means, {what}"
        notebook.claim("6.3", question, "0; some", f"{len(lower_medians(top))}; {means}")


def grid_methods(notebook: Notebook, grid: GridSteps, hard: Sequence[Spec]) -> None:
    """Section 6.5."""
    seen, files = grid.of("B"), {}
    for name in ("deterministic", "probabilistic"):
        settings = {"probabilistic": name == "probabilistic", "ties": "draw"}
        done = notebook.train(f"6-{name}", "grid", seen, PAIR, hard[:1], settings, work="grid")
        files[name] = {"config": notebook.trained_file(f"6-{name}")}
    title, scope = "The chance that the probabilistic method takes mbd", notebook.scope(f"{grid}")
    notebook.charts["6-chance"] = partial(
        pictures.share_map, _chances(done.trained.model), "chance", "panel", title, scope
    )
    files[RANDOM] = notebook.control(PAIR)
    costs = notebook.run("simple-methods", grid.of("B", seed=3), [*files, *PAIR], **files)
    where = f"unseen, of model B; {grid}"
    panels = {"B, n = 20": (costs, list(files))}
    (won,) = regions(
        notebook, "6-simple-patterns", "Where one method wins (6)", panels, where
    ).values()
    notebook.claim("6.5", "Points won", "deterministic dominates", won)
    title, scope = "Random and grid methods (6.5)", notebook.scope(where)
    notebook.charts["6-diagonal"] = partial(
        pictures.transition, costs.long(files), "entrant", title, scope
    )
    tops = _hardest(notebook, costs, "6", "simple-methods", title, where)
    for (what, top), theirs in zip(tops.items(), ("0.028; 0.093", "both significant"), strict=True):
        rivals = top[RANDOM], top["probabilistic"]
        ours = [number(below(top["deterministic"], rival), "p_value") for rival in rivals]
        question = f"p of deterministic < random; < probabilistic, {what}"
        notebook.claim("6.5", question, theirs, "; ".join(ours))


def _chances(model: AnyModel) -> pd.DataFrame:
    assert isinstance(model, CostGrid)
    first, second = np.reshape(model.costs, (-1, 2)).T
    points = pd.DataFrame(list(product(*model.axes)), columns=list(model.features))
    return points.assign(chance=second / (first + second), panel="B, n = 20")


def _hardest(
    notebook: Notebook, costs: Costs, section: str, table: str, title: str, where: str
) -> dict[str, pd.DataFrame]:
    """Adds a table and two box plots of the hardest instances with a solution, and with none."""
    tops, frames = {}, []
    for what, answer in ("satisfiable", 1), ("unsatisfiable", 0):
        checks = costs.checks[costs.facts["satisfiable"] == answer]
        notebook.boxes(f"{section}-{what}", f"{title}: {what} instances", checks)
        tops[what] = top = hardest(checks, HARDEST)
        frames.append(intervals(top).assign(set=f"{len(top)} hardest {what}"))
    columns = [
        ResultColumn("set", "Instances", "text"),
        ResultColumn("entrant", "Method", "text"),
        *MEANS,
    ]
    frame = pd.concat(frames, ignore_index=True)
    notebook.tables[table] = ResultTable(title, frame, columns, best_within="set", scope=where)
    return tops
