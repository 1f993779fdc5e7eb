"""Maps over (p1, p2), phase-transition curves, search trees and notched box plots."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from harness.document.charts import COLOURS, DASHES, Chart, finished, styled
from harness.document.parts import ReportScope
from harness.studies.classic.statistics import NO_WINNER, boxes

_SIDE = 220
_SHADES = ["#f3f7fb", COLOURS[0]]
_SHAPES = ["circle", "cross", "triangle-up", "square", "diamond"]
_SHORT = "format(datum.value, '~s')"


def cost_map(
    runs: pd.DataFrame, panel: str, title: str, scope: ReportScope, label: str = "Mean checks"
) -> Chart:
    """From rows with `p1`, `p2` and `checks`; there is a map for each value of `panel`."""
    cells = runs.groupby([panel, "p1", "p2"], sort=False)["checks"].mean().clip(lower=1)
    scale = alt.Scale(type="log", range=_SHADES, interpolate="rgb")
    ticks = [10**k for k in range(9) if cells.min() <= 10**k <= cells.max()]
    legend = alt.Legend(title=label, labelExpr=_SHORT, values=ticks)
    return _map(cells, alt.Color("checks:Q", scale=scale, legend=legend), panel, title, scope)


def share_map(facts: pd.DataFrame, share: str, panel: str, title: str, scope: ReportScope) -> Chart:
    cells = facts.groupby([panel, "p1", "p2"], sort=False)[share].mean()
    scale = alt.Scale(domain=[0, 1], range=_SHADES, interpolate="rgb")
    colour = alt.Color(f"{share}:Q", scale=scale, title=share.capitalize())
    return _map(cells, colour, panel, title, scope)


def _map(
    values: "pd.Series[float]", colour: Any, panel: str, title: str, scope: ReportScope
) -> Chart:
    cells = values.reset_index()
    for axis in ("p1", "p2"):
        half = np.diff(np.unique([0, *cells[axis]])).min() / 2
        cells[f"{axis}_from"], cells[f"{axis}_to"] = cells[axis] - half, cells[axis] + half
    chart = alt.Chart(cells).mark_rect(clip=True)
    drawn = chart.encode(**_axes("p2_from", "p1_from"), x2="p2_to:Q", y2="p1_to:Q", color=colour)
    return _panels(drawn, cells[panel], title, scope)


def winner_map(
    points: pd.DataFrame, entrants: Sequence[str], panel: str, title: str, scope: ReportScope
) -> Chart:
    """From rows with `p1`, `p2` and `winner`. A point with no winner is a faint dot."""
    names = [*entrants, NO_WINNER]
    colours, shapes = [*COLOURS[: len(entrants)], "#d0d0d0"], [*_SHAPES[: len(entrants)], "circle"]
    size = alt.when(alt.datum.winner == NO_WINNER).then(alt.value(5)).otherwise(alt.value(45))
    chart = alt.Chart(points).mark_point(filled=True, opacity=1)
    drawn = chart.encode(
        **_axes("p2", "p1"),
        color=alt.Color("winner:N", scale=alt.Scale(domain=names, range=colours), title="Winner"),
        shape=alt.Shape("winner:N", scale=alt.Scale(domain=names, range=shapes), title="Winner"),
        size=size,
    )
    return _panels(drawn, points[panel], title, scope)


def _axes(x: str, y: str) -> dict[str, Any]:
    scale, axis = alt.Scale(domain=[0, 1.05], nice=False), alt.Axis(grid=False, tickCount=5)
    return {
        "x": alt.X(f"{x}:Q", title="Tightness p2", scale=scale, axis=axis),
        "y": alt.Y(f"{y}:Q", title="Density p1", scale=scale, axis=axis),
    }


def _panels(chart: Any, panel: "pd.Series[str]", title: str, scope: ReportScope) -> Chart:
    order = list(panel.unique())
    facet = alt.Facet(f"{panel.name}:N", sort=order, title=None, header={"labelFontSize": 12})
    sized = chart.properties(width=_SIDE, height=_SIDE)
    return styled(sized.facet(facet, columns=2 if len(order) <= 4 else 3), title, scope)


def _diagonal(runs: pd.DataFrame, curve: str, *panel: str) -> tuple[Any, alt.Y]:
    """A line along p1 = p2 for each value of `curve`, and the axis of mean checks."""
    groups = runs[runs["p1"] == runs["p2"]].groupby([*panel, curve, "p2"], sort=False)
    means = groups[["checks", "satisfiable"]].mean().reset_index()
    means["checks"] = means["checks"].clip(lower=1)
    names = list(means[curve].unique())
    lines = alt.Chart(means).mark_line(strokeWidth=1.6)
    base = lines.encode(
        x=alt.X("p2:Q", title="p1 = p2"),
        color=alt.Color(f"{curve}:N", scale={"domain": names, "range": COLOURS}, title=None),
        strokeDash=alt.StrokeDash(
            f"{curve}:N", scale={"domain": names, "range": DASHES}, title=None
        ),
    )
    return base, alt.Y("checks:Q", title="Mean checks", scale={"type": "log"}, axis=_decades(means))


def transitions(runs: pd.DataFrame, panel: str, title: str, scope: ReportScope) -> Chart:
    """Each entrant's mean checks along p1 = p2, for each value of `panel`."""
    base, cost = _diagonal(runs, "entrant", panel)
    return _panels(base.encode(y=cost), runs[panel], title, scope)


def transition(runs: pd.DataFrame, curve: str, title: str, scope: ReportScope) -> Chart:
    """Mean checks and the satisfiable share along p1 = p2, for each value of `curve`."""
    base, cost = _diagonal(runs, curve)
    share = alt.Y("satisfiable:Q", title="Satisfiable", axis={"tickCount": 2})
    both = alt.vconcat(
        base.encode(y=cost).properties(width=460, height=260),
        base.encode(y=share).properties(width=460, height=80),
    )
    return styled(both.configure_legend(symbolSize=700, symbolType="stroke"), title, scope)


def search_trees(nodes: pd.DataFrame, x: str, y: str, title: str, scope: ReportScope) -> Chart:
    """A tree over two features for each `panel`. A row has a node's features, its parent's, and
    whether it `leads` to the solution."""
    base = alt.Chart(nodes).encode(
        x=alt.X(f"{x}:Q", title=x, scale={"zero": False}, axis={"tickCount": 5}),
        y=alt.Y(f"{y}:Q", title=y, scale={"zero": False}, axis={"tickCount": 5}),
    )
    edges = base.encode(x2=f"parent_{x}:Q", y2=f"parent_{y}:Q")
    layers = alt.layer(
        edges.mark_rule(strokeDash=[2, 2], color="#888").transform_filter("!datum.leads"),
        edges.mark_rule(strokeWidth=1.8, color=COLOURS[0]).transform_filter("datum.leads"),
        base.mark_point(shape="cross", filled=True, size=24, color=COLOURS[0]),
        base.mark_point(size=120, color=COLOURS[1]).transform_filter("datum.depth == 0"),
    )
    return _panels(layers, nodes["panel"], title, scope)


def notched_boxes(checks: pd.DataFrame, title: str, scope: ReportScope) -> Chart:
    """A box for each column, on a logarithmic axis. The whiskers reach the extremes."""
    table = boxes(checks.clip(lower=1)).assign(row=range(checks.shape[1]))
    table["notch_low"] = table["notch_low"].clip(lower=table["least"])
    table["notch_high"] = table["notch_high"].clip(upper=table["greatest"])
    side = [("q25", 0.3), ("notch_low", 0.3), ("median", 0.12), ("notch_high", 0.3), ("q75", 0.3)]
    corners = side + [(key, -offset) for key, offset in reversed(side)]
    outline = pd.concat(
        pd.DataFrame({"box": table["row"], "x": table[key], "y": table["row"] + offset, "at": at})
        for at, (key, offset) in enumerate(corners)
    )
    ends = pd.DataFrame({"checks": [table["least"].min() / 1.2, table["greatest"].max() * 1.2]})
    scale = alt.Scale(type="log", domain=list(ends["checks"]), nice=False)
    x = alt.X("x:Q", title="Checks", scale=scale, axis=_decades(ends))
    rows = alt.Scale(domain=[len(table) - 0.4, -0.6], nice=False)
    y = alt.Y("y:Q", scale=rows, axis=None)
    marks = table.assign(y=table["row"], top=table["row"] - 0.12, bottom=table["row"] + 0.12)
    whiskers = alt.Chart(marks.assign(x=marks["least"])).mark_rule(color=COLOURS[0])
    shapes = alt.Chart(outline).mark_line(
        interpolate="linear-closed", fill="#c9d9ea", stroke=COLOURS[0], strokeWidth=1
    )
    medians = alt.Chart(marks.assign(x=marks["median"], y=marks["top"])).mark_rule(strokeWidth=2)
    names = alt.Chart(marks).mark_text(align="right", dx=-6)
    layers = [
        whiskers.encode(x=x, x2="greatest:Q", y=y),
        shapes.encode(x=x, y=y, detail="box:N", order="at:Q"),
        medians.encode(x=x, y=y, y2="bottom:Q"),
        names.encode(x=alt.value(0), y=y, text="entrant:N"),
    ]
    return finished(layers, title, scope, 28 * len(table))


def _decades(frame: pd.DataFrame) -> alt.Axis:
    low, high = frame["checks"].min(), frame["checks"].max()
    steps = [1] if high > 1000 * low else [1, 2, 5] if high > 8 * low else range(1, 10)
    ticks = np.outer(10.0 ** np.arange(9), steps).ravel()
    return alt.Axis(values=ticks[(low <= ticks) & (ticks <= high)].tolist(), labelExpr=_SHORT)
