"""The rounds of one search, as a DataFrame."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from solvers.errors import InputError
from solvers.support.build import is_compiled

if TYPE_CHECKING:
    import pandas as pd

    from solvers.configuration import Configuration

_COLUMNS: dict[str, Any] = {
    **{"round": "int64", "arm": "str", "values": "str", "clauses": "boolean"},
    **{"cutoff": "Int64", "cutoff_on": "str", "nodes": "int64", "fails": "int64"},
    **{"checks": "int64", "cpu_s": "float64", "depth": "int64", "reward": "float64"},
    **{"lever_nodes": "int64", "improvements": "int64", "bound": "Int64", "end": "str"},
}


def require_rounds(configuration: "Configuration | None", all_solutions: bool = False) -> None:
    """An external solver has no configuration."""
    if configuration is None:
        raise InputError("a timeline is of a native search: other solvers do not tell their rounds")
    if configuration.is_local or all_solutions:
        search = "local search" if configuration.is_local else "a search for all solutions"
        raise InputError(f"a timeline has a row for each restart, and {search} has none")


def frame(rows: Sequence[dict[str, Any]]) -> "pd.DataFrame":
    """The columns above, and then the arms' scores."""
    import pandas as pd

    kinds = _COLUMNS | {key: "float64" for row in rows for key in row if key not in _COLUMNS}
    # Column by column, since a bound beyond 2**53 would not survive as a float.
    columns = {key: pd.Series([row.get(key) for row in rows], dtype=kinds[key]) for key in kinds}
    rounds = pd.DataFrame(columns)
    return rounds.assign(cpu_s=rounds["cpu_s"].round(6) if is_compiled() else float("nan"))
