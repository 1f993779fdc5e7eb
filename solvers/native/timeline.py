"""Records each round of a search, for those who ask why it went as it did."""

from numbers import Real
from time import process_time
from typing import Any

from solvers.engine.state import State
from solvers.native.portfolio import Portfolio
from solvers.native.restarts import LONGEST_ROUND
from solvers.outcome import SAMPLING, SCORE


class Timeline:
    """A row stays open until the next begins, so the rows account for all of the search's work."""

    def __init__(self, state: State, portfolio: Portfolio, bounds: list[tuple[float, int]]) -> None:
        self._state, self._portfolio, self._bounds = state, portfolio, bounds
        self._rows: list[dict[str, Any]] = []
        self._row: dict[str, Any] = {"round": 0, "arm": SAMPLING, "end": "sampled"}
        self._before, self._cut_at = self._totals(), 0

    def begin(self, clauses: bool, cutoff: int, counted: str) -> None:
        """The portfolio has just chosen the round's arm."""
        number, portfolio = self._row["round"] + 1, self._portfolio
        self._close()
        row = self._row = {"round": number, "arm": portfolio.root.text, "clauses": clauses}
        if cutoff < LONGEST_ROUND:
            row |= {"cutoff": cutoff, "cutoff_on": counted}
        for part, policy, arm in portfolio.choices():
            names = _apart([one.text for one in part.arms])
            if part.arms[arm].kind != "policy":
                row["values" if part.arms[arm].kind == "value order" else "arm"] = names[arm]
            for name, score in zip(names, policy.last_scores, strict=False):
                row[_free(f"{SCORE}{name}", row)] = score if isinstance(score, Real) else None
            policy.last_scores = ()  # it may choose without them next time

    def cut(self) -> None:
        """The round has reached its cutoff, and is not yet back at the root."""
        self._row |= {"depth": self._state.depth, "end": "cutoff"}
        self._cut_at = self._state.nodes

    def rewarded(self, reward: float) -> None:
        self._row["reward"] = reward

    def rows(self, end: str) -> list[dict[str, Any]]:
        """Once the search is over, for the reason `end`."""
        self._close()
        for row in self._rows[-1:]:
            row["end"] = end
        return self._rows

    def _totals(self) -> dict[str, Any]:
        state = self._state
        counts = {"nodes": state.nodes, "fails": state.failures, "checks": state.queue.meter.checks}
        return counts | {"cpu_s": process_time(), "improvements": len(self._bounds)}

    def _close(self) -> None:
        row, now = self._row, self._totals()
        if not row["round"] and not now["nodes"]:
            return
        row["lever_nodes"] = now["nodes"] - self._cut_at if "depth" in row else 0
        row.setdefault("depth", self._state.depth)
        row |= {key: now[key] - self._before[key] for key in now}
        row["bound"] = self._bounds[-1][1] if self._bounds else None
        self._rows.append(row)
        self._before = now


def _apart(texts: list[str]) -> list[str]:
    """A policy may have the same arm twice."""
    names: dict[str, None] = {}
    for text in texts:
        names[_free(text, names)] = None
    return list(names)


def _free(name: str, taken: dict[str, Any]) -> str:
    while name in taken:
        name += "'"
    return name
