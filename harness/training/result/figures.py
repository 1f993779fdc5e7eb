"""What a model decides, over two features, and how its training went."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import altair as alt
import numpy as np
import pandas as pd
from librt.random import Random
from librt.vecs import vec
from msgspec.structs import replace

from harness.document.charts import COLOURS, Chart, finished
from harness.document.parts import ReportScope
from harness.training.selection.simulation import Simulation, picks_of
from harness.training.task.task import Task
from solvers.native.selection import regions
from solvers.trained import (
    NODE_FEATURES,
    CostGrid,
    Hedged,
    Matrix,
    Mlp,
    Points,
    RandomChoice,
    Trained,
)
from solvers.trained.hedged import compressed

_SIDE, _CELLS, _MOST_DOTS = 400, 80, 2000
_SHAPES = ["circle", "square", "triangle-up", "cross", "diamond", "triangle-down"]
_SHAPES += ["triangle-left", "triangle-right"]
_TINTS = ["#a9c4e0", "#f5c19a", "#9fd6c3", "#e0b3da", "#efe3a1", "#cfcfcf", "#b9b4f0", "#f3a9ae"]


def decision_figures(trained: Trained, task: Task, scope: ReportScope) -> dict[str, Chart]:
    """Empty for a model that looks at fewer than two features."""
    model = trained.model
    if isinstance(model, RandomChoice) or len(model.features) < 2:
        return {}
    if isinstance(model, Hedged):
        return {"decisions": _instance_map(model, task, scope)}
    rest = model.features[2:]
    means = task.examples(rest)[0].mean(axis=0) if rest else []
    return {"decisions": decision_map(trained, scope, dict(zip(rest, means, strict=True)))}


def decisions(trained: Trained, others: dict[str, float], cells: int = _CELLS) -> pd.DataFrame:
    """The engine's choice (if it draws, the likeliest) at the centres `x`, `y` of cells over the
    model's two features that `others` does not fix."""
    model = trained.model
    assert isinstance(model, CostGrid | Matrix | Points | Mlp)
    model = replace(model, probabilistic=False) if isinstance(model, CostGrid) else model
    chooser, random = regions(model, len(trained.choices)), Random(0)
    free = [name for name in model.features if name not in others]
    rows = []
    for place in product(((np.arange(cells) + 0.5) / cells).tolist(), repeat=2):
        values = others | dict(zip(free, place, strict=True))
        region = chooser.locate(vec[float]([float(values.get(name, 0)) for name in NODE_FEATURES]))
        rows.append((*place, trained.choices[chooser.choice(region, random)]))
    return pd.DataFrame(rows, columns=["x", "y", "choice"])


def decision_map(trained: Trained, scope: ReportScope, others: dict[str, float]) -> Chart:
    """Each region also bears its choice's number, so that the map needs no colour."""
    model = trained.model
    assert isinstance(model, CostGrid | Matrix | Points | Mlp)
    size = len(model.cells) if isinstance(model, Matrix) else _CELLS
    cells = decisions(trained, others, size)
    used = [name for name in trained.choices if (cells["choice"] == name).any()]
    cells["number"] = cells["choice"].map(used.index) + 1
    cells["label"] = cells["number"].astype(str) + ": " + cells["choice"]
    half, every = 0.5 / size, max(1, size // 16)
    cells = cells.assign(x0=cells.x - half, x1=cells.x + half, y0=cells.y - half, y1=cells.y + half)
    place = np.indices((size, size)).reshape(2, -1)
    numbered = cells[(place % every == every // 2).all(axis=0)]
    first, second = (name for name in model.features if name not in others)
    unit, axis = alt.Scale(domain=[0, 1]), alt.Axis(grid=False, tickCount=10)
    tints = alt.Scale(domain=[f"{at}: {name}" for at, name in enumerate(used, 1)], range=_TINTS)
    legend = alt.Legend(title="Choice", labelLimit=0, symbolType="square")
    boxes = (
        alt.Chart(cells[["x0", "x1", "y0", "y1", "label"]])
        .mark_rect(strokeWidth=0.6)
        .encode(
            x=alt.X("x0:Q", title=first, scale=unit, axis=axis),
            x2="x1:Q",
            y=alt.Y("y0:Q", title=second, scale=unit, axis=axis),
            y2="y1:Q",
            fill=alt.Fill("label:N", scale=tints, legend=legend),
            stroke=alt.Stroke("label:N", scale=tints, legend=legend),
        )
    )
    numbers = alt.Chart(numbered[["x", "y", "number"]]).mark_text(fontSize=9, color="#333")
    title = f"The choice of {trained.method}"
    title += " that is drawn most" * (isinstance(model, CostGrid) and model.probabilistic)
    if others:
        title += ", at " + ", ".join(f"{name} = {value:.2f}" for name, value in others.items())
    layers = [boxes, numbers.encode(x="x:Q", y="y:Q", text="number:N")]
    return finished(layers, title, scope, _SIDE, _SIDE)


def _instance_map(model: Hedged, task: Task, scope: ReportScope) -> Chart:
    """The training instances, over the two features that best tell their choices apart."""
    replay = Simulation(task)
    labels = [*task.choices.names, *(one.words(task.choices.names) for one in model.hedges)]
    rows = np.flatnonzero(replay.searched)
    rows = rows[:: 1 + len(rows) // _MOST_DOTS]
    chosen = [labels[pick] for pick in picks_of(model, replay)[rows]]
    values = replay.values(task.steps_of(model.features))[rows]
    titles = [f"{name}, as a signed logarithm" if model.fills else name for name in model.features]
    if model.fills:
        values = np.array([compressed(row, model.fills) for row in values.tolist()])
    values = np.nan_to_num(values)
    first, second = _telling(values, chosen)
    dots = pd.DataFrame({"x": values[:, first], "y": values[:, second], "choice": chosen})
    names, loose = sorted(set(chosen)), alt.Scale(zero=False, padding=12, nice=False)
    legend = alt.Legend(title="Choice", labelLimit=0)
    layer = (
        alt.Chart(dots)
        .mark_point(size=36, strokeWidth=1.2)
        .encode(
            x=alt.X("x:Q", title=titles[first], scale=loose),
            y=alt.Y("y:Q", title=titles[second], scale=loose),
            color=alt.Color("choice:N", scale={"domain": names, "range": COLOURS}, legend=legend),
            shape=alt.Shape("choice:N", scale={"domain": names, "range": _SHAPES}, legend=legend),
        )
    )
    return finished([layer], "The choice of auto on each training instance", scope, _SIDE, _SIDE)


def _telling(values: Any, labels: Sequence[str]) -> tuple[int, int]:
    from sklearn.tree import DecisionTreeClassifier

    tree = DecisionTreeClassifier(max_depth=5, random_state=0).fit(values, labels)
    first, second = np.lexsort((-values.std(axis=0), -tree.feature_importances_))[:2]
    return int(first), int(second)


def learning_curves(
    repeats: Mapping[str, pd.DataFrame], best: str, axes: tuple[str, str], scope: ReportScope
) -> Chart:
    step, value = axes
    curves = pd.concat(one.assign(repeat=name, won=name == best) for name, one in repeats.items())
    x = alt.X("step:Q", title=step, scale=alt.Scale(nice=False), axis=alt.Axis(tickMinStep=1))
    y = alt.Y("value:Q", title=value, scale=alt.Scale(zero=False, padding=8))
    others, winner = (alt.Chart(curves[curves["won"] == won]) for won in (False, True))
    layers = [
        others.mark_line(color="#aaa", strokeWidth=1).encode(x=x, y=y, detail="repeat:N"),
        winner.mark_line(color=COLOURS[0], strokeWidth=2.2).encode(x=x, y=y),
    ]
    title = f"Learning curve of {best}"
    title += ", and thinly those of the other repeats" * (len(repeats) > 1)
    return finished(layers, title, scope, 320)
