"""The figures of the hidden-Markov study."""

import altair as alt
import pandas as pd

from harness.document.charts import COLOURS, DASHES, Chart, styled
from harness.document.parts import ReportScope


def one_run(traces: pd.DataFrame, scope: ReportScope) -> Chart:
    """The paper's Figure 2. The cost is scaled to share the axis of the probabilities."""
    run = traces.dropna(subset="chance")
    drawn = run[["domain", "cost", "chance"]]
    run = run[(drawn.ne(drawn.shift()) | drawn.ne(drawn.shift(-1))).any(axis=1)]  # the corners
    above = run["cost"] - run.groupby("domain")["cost"].transform("min")
    lines = {
        "cost, from lowest to highest": above / above.groupby(run["domain"]).transform("max"),
        "climbers": 1 - run["chance"],
        "mutations and ruins": run["chance"],
    }
    points = pd.concat(run.assign(name=name, y=y) for name, y in lines.items())
    title = "A probability vector with constant updates"
    return panels(points, "Probability", title, scope, ["#c8c8c8", *COLOURS], [DASHES[0]])


def panels(
    points: pd.DataFrame,
    y_title: str,
    title: str,
    scope: ReportScope,
    colours: list[str] = COLOURS,
    dashes: list[list[int]] = DASHES,
    log_y: bool = False,
) -> Chart:
    """For each `domain`, the curves of `y` over `generation`, by `name`."""
    points = points[["domain", "name", "generation", "y"]].dropna()
    names = list(points["name"].unique())
    legend = alt.Legend(title=None, labelLimit=0, symbolType="stroke", orient="bottom", columns=2)
    lines = alt.Chart(points, width=230, height=150).mark_line(strokeWidth=1.4)
    drawn = lines.encode(
        x=alt.X("generation:Q", title="Move", scale=alt.Scale(nice=False)),
        y=alt.Y("y:Q", title=y_title, scale=alt.Scale(type="log" if log_y else "linear")),
        color=alt.Color("name:N", scale=alt.Scale(domain=names, range=colours), legend=legend),
        strokeDash=alt.StrokeDash(
            "name:N", scale=alt.Scale(domain=names, range=dashes), legend=legend
        ),
    )
    facet = alt.Facet("domain:N", title=None, sort=list(points["domain"].unique()))
    return styled(drawn.facet(facet, columns=2), title, scope)
