"""A search's rounds as a figure, a page or a file."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from harness.document import output
from harness.document.document import Document
from harness.document.parts import ResultColumn, ResultTable, SamplingScope, counted, number
from harness.store.files import save
from harness.store.spreadsheet import to_csv
from solvers.errors import InputError
from solvers.outcome import SAMPLING, SCORE

if TYPE_CHECKING:
    from harness.document.charts import Chart

ENDINGS = ("csv", *output.FIGURE_FORMATS, "html")
MOST_POINTS = 600  # along the axis of rounds
_WIDTH, _HEIGHT = 620, 105
_SHAPES = ["circle", "square", "triangle-up", "diamond", "cross", "triangle-down"]


def require_free(path: Path, *, force: bool) -> None:
    """Before the search, which may be long."""
    if path.suffix[1:].lower() not in ENDINGS:
        raise InputError(f"{path}: a timeline's file ends in .{', .'.join(ENDINGS)}")
    if path.is_dir():
        raise InputError(f"{path}: is a folder; name a file")
    if blocker := next(filter(Path.is_file, path.parents), None):
        raise InputError(f"{blocker}: is a file, not a folder")
    if path.exists() and not force:
        raise InputError(f"{path}: already exists; name another place, or pass --force")


def save_timeline(
    rounds: pd.DataFrame, path: Path | str, title: str = "Timeline", *, force: bool = False
) -> None:
    """As CSV, a figure or a page, by the file's ending."""
    path = Path(path)
    require_free(path, force=force)
    content: str | bytes
    match ending := path.suffix[1:].lower():
        case "csv":
            content = to_csv(rounds)
        case "html":
            content = output.written(_document(rounds, title), ending)
        case _:
            (content,) = output.figures(_document(rounds, title), path.parent, [ending]).values()
    save({path: content}, force=True)


def chart(rounds: pd.DataFrame, title: str = "Timeline") -> "Chart":
    """Panels over one axis of rounds: work, depth, reward, the arms' scores, and the bound."""
    import altair as alt

    from harness.document.charts import COLOURS, styled

    played = _labelled(rounds)
    scores = played.melt("round", [c for c in played if str(c).startswith(SCORE)], "arm", "score")
    scores = scores.assign(arm=scores["arm"].str.removeprefix(SCORE)).dropna()
    scores = scores[np.isfinite(scores["score"].astype(float))]
    names = list(dict.fromkeys([*played["arm"], *scores["arm"]]))
    last = int(played["round"].max()) if len(played) else 1
    width = -(-last // MOST_POINTS) or 1
    legend = alt.Legend(title=None, labelLimit=_WIDTH, orient="top", columns=1 + 2 * _short(names))
    colour = alt.Color("arm:N", scale=alt.Scale(domain=names, range=COLOURS), legend=legend)
    shape = alt.Shape("arm:N", scale=alt.Scale(domain=names, range=_SHAPES), legend=legend)
    span = alt.Scale(domain=[0, last + 1], nice=False)
    x = alt.X("round:Q", title=None, scale=span, axis=alt.Axis(tickMinStep=1))

    def panel(
        points: pd.DataFrame, key: str, words: str, *, line: bool = False, **scale: Any
    ) -> Any:
        points = _thinned(points, key, width)
        y = alt.Y("y:Q", title=words, scale=alt.Scale(**scale), axis=alt.Axis(minExtent=44))
        base = alt.Chart(points).encode(x=x, y=y, color=colour, tooltip=["round", "arm", "y"])
        layers = [base.mark_point(filled=True, size=26, opacity=0.9).encode(shape=shape)]
        layers += [base.mark_line(strokeWidth=1)] * line
        return alt.layer(*layers).properties(width=_WIDTH, height=_HEIGHT)

    so_far = played.assign(total=played.groupby("arm")["nodes"].cumsum())
    panels = [
        panel(played, "nodes", "Nodes"),
        panel(so_far, "total", "Arm's nodes so far", line=True),
        panel(played, "depth", "Depth at the end"),
    ]
    if played["reward"].notna().any():
        panels.append(panel(played, "reward", "Reward"))
    if len(scores):
        panels.append(panel(scores, "score", "Policy's score", line=True, zero=False))
    if played["bound"].notna().any():
        improved = played[played["improvements"] > 0]
        panels.append(panel(improved, "bound", "New bound", zero=False))
    panels[-1] = panels[-1].properties(title=alt.Title("Round", orient="bottom", fontWeight=400))
    words = list(_findings(rounds))
    words += [f"Each point is an arm's mean over {width:,} rounds."] * (width > 1)
    return styled(alt.vconcat(*panels, spacing=8), title, _scope(rounds), " ".join(words))


def by_arm(rounds: pd.DataFrame) -> pd.DataFrame:
    """What each arm was given, and what it made of it."""
    groups = _labelled(rounds).groupby("arm", sort=False)
    sums = groups[["nodes", "fails", "cpu_s", "improvements"]].sum(min_count=1)
    means = groups[["depth", "reward"]].mean()
    return pd.concat([groups.size().rename("rounds"), sums, means], axis=1).reset_index()


def _labelled(rounds: pd.DataFrame) -> pd.DataFrame:
    """Where only the value order varies, it is the arm."""
    if rounds.loc[rounds["round"] > 0, "arm"].nunique() > 1:
        return rounds
    return rounds.assign(arm=rounds["values"].fillna(rounds["arm"]))


def _short(names: list[str]) -> bool:
    return all(len(name) < 30 for name in names)


def _thinned(points: pd.DataFrame, key: str, width: int) -> pd.DataFrame:
    points = points[["round", "arm"]].assign(y=points[key].astype(float)).dropna()
    groups = points.groupby([(points["round"] // width).rename("group"), "arm"])
    return groups.mean().reset_index("arm").reset_index(drop=True)


def _findings(rounds: pd.DataFrame) -> Iterator[str]:
    if rounds.empty:
        yield "The run ended before any search."
        return
    arms = by_arm(rounds)
    arms = arms[arms["arm"] != SAMPLING].nlargest(6, "nodes")
    for arm in arms.to_dict("records") if len(arms) > 1 else ():
        reward = "" if pd.isna(arm["reward"]) else f", mean reward {number(arm['reward'], 'share')}"
        work = f"{counted(arm['rounds'], 'round')}, {counted(arm['nodes'], 'node')}"
        yield f"{arm['arm']}: {work}{reward}."
    leaders = _labelled(rounds).query("round > 0")["arm"]
    if len(arms) > 1:
        changes = (leaders != leaders.shift()).sum() - 1
        yield f"The arm changed at {changes:,} of {counted(len(leaders) - 1, 'restart')}."
    final = _labelled(rounds).iloc[-1]
    where = f"in round {final['round']:,}, led by {final['arm']}"
    if final["lever_nodes"]:
        where = f"after round {final['round']:,}, in the turns of the levers and scouts"
    yield f"It ended {where}: {final['end']}."


def _scope(rounds: pd.DataFrame) -> SamplingScope:
    work = f"{counted(rounds['nodes'].sum(), 'node')}, {counted(rounds['fails'].sum(), 'fail')}"
    return SamplingScope.stating("Rounds", (rounds["round"] > 0).sum(), work)


def _document(rounds: pd.DataFrame, title: str) -> Document:
    work = [ResultColumn("nodes", "Nodes"), ResultColumn("fails", "Fails")]
    work += [ResultColumn("cpu_s", "CPU s", "amount"), ResultColumn("depth", "Depth")]
    work += [ResultColumn("reward", "Reward", "share")]
    arm = ResultColumn("arm", "Arm", "text")
    each = [ResultColumn("round", "Round"), arm, ResultColumn("values", "Values", "text")]
    each += [ResultColumn("cutoff", "Cutoff"), *work, ResultColumn("bound", "Bound")]
    each += [ResultColumn(str(c), str(c), "share") for c in rounds if str(c).startswith(SCORE)]
    each += [ResultColumn("end", "End", "text")]
    summed = [arm, ResultColumn("rounds", "Rounds"), *work]
    tables = {
        "arms": ResultTable("Arms", by_arm(rounds), summed, "Depth and reward are means."),
        "rounds": ResultTable("Rounds", rounds, each),
    }
    findings, scope = list(_findings(rounds)), _scope(rounds)
    return Document(
        title, findings, scope, tables, charts=lambda: {"timeline": chart(rounds, title)}
    )
