"""The thesis's section 6.4.5: the way that a search takes through the space of features."""

from functools import partial
from pathlib import Path

import pandas as pd

from harness.document.parts import ResultColumn, ResultTable
from harness.studies.classic import pictures
from harness.studies.classic.notebook import Notebook
from harness.studies.classic.suites import VALUE_ORDERS
from harness.suites.generators import Spec, specs
from solvers.configuration import configure
from solvers.model.problem import Problem
from solvers.native import solve
from solvers.outcome import Status
from solvers.trained import NODE_FEATURES

_PLANES = [("p2", "p1"), ("domain_mean", "domain_spread"), ("kappa", "density_spread")]


def tree(problem: Problem, value: str) -> pd.DataFrame:
    """A row for each choice that mrv makes, in order: its `depth`, its features, its parent's as
    `parent_p1` and so on, and whether it `leads` to the solution. The root is its own parent."""
    text = f"recorder.py:Recorder+{value}"
    configuration = configure(text, "classic", base=Path(__file__).parent)
    met = configuration.load(configuration.root).nodes
    met.clear()
    solved = solve(problem, configuration).status == Status.SAT
    nodes = pd.DataFrame(met, columns=["depth", *NODE_FEATURES])
    branch: list[int] = []
    parents = []
    for node, depth in enumerate(nodes["depth"]):
        del branch[depth:]
        parents.append(branch[-1] if branch else node)
        branch.append(node)
    above = nodes.loc[parents, list(NODE_FEATURES)].add_prefix("parent_").reset_index(drop=True)
    return nodes.join(above).assign(leads=nodes.index.isin(branch) & solved)


def _first(status: Status, p1: float, p2: float) -> Spec:
    plain = configure("mrv", "classic")
    series = specs("B", n=20, m=10, p1=p1, p2=p2, count=100)
    return next(spec for spec in series if solve(spec.problem(), plain).status == status)


def search_paths(notebook: Notebook) -> None:
    sat, unsat = _first(Status.SAT, 0.35, 0.4), _first(Status.UNSAT, 0.425, 0.425)
    trees = {f"mrv+{value}": tree(sat.problem(), value) for value in ("min", *VALUE_ORDERS)}
    nodes = pd.concat(one.assign(panel=name) for name, one in trees.items())
    for x, y in _PLANES:
        title = f"Search trees over {y} and {x}: solid from the ringed root to the solution"
        notebook.charts[f"6.4-path-{y}"] = partial(
            pictures.search_trees, nodes, x, y, title, notebook.scope(sat.name)
        )
    refuted = tree(unsat.problem(), "min").assign(panel="mrv+min")
    title, scope = "The search tree of an unsatisfiable instance", notebook.scope(unsat.name)
    notebook.charts["6.4-path-unsatisfiable"] = partial(
        pictures.search_trees, refuted, *_PLANES[0], title, scope
    )
    different = len({one.to_csv() for one in trees.values()})
    notebook.claim("6.4.5", "Different trees, of four", "3", str(different))
    sizes = ", ".join(str(len(one)) for one in trees.values()) + f"; {len(refuted)}"
    what = "Choices under min, mnc, freq, mpc; when unsatisfiable"
    notebook.claim("6.4.5", what, "far more when unsatisfiable", sizes)
    notebook.tables["paths"] = _table(nodes[nodes["leads"]], sat.name)


def _table(paths: pd.DataFrame, where: str) -> ResultTable:
    steps, ends = paths[paths["depth"] > 0], paths.groupby("panel").last()
    rows = [
        (x, paths[x].iloc[0], ends[x].mean(), (change < 0).mean(), (change > 0).mean())
        for x in NODE_FEATURES
        for change in [steps[x] - steps[f"parent_{x}"]]
    ]
    labels = {"root": "At the root", "last": "At the end", "falls": "Falls", "rises": "Rises"}
    columns = [
        ResultColumn("feature", "Feature", "text"),
        *(ResultColumn(key, label, "share") for key, label in labels.items()),
    ]
    frame = pd.DataFrame(rows, columns=[column.key for column in columns])
    note = "Over the four paths: the mean at the last choice, and shares of the steps."
    return ResultTable(
        "Features on the way to a solution (6.4.5)", frame, columns, note, scope=where
    )
