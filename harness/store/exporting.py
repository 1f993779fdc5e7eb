"""The Python counterpart of `arena export`."""

from pathlib import Path

from harness import store
from harness.store import aslib
from harness.store.files import save
from harness.store.importing import COLUMNS
from harness.store.records import UNCOMPILED
from harness.store.spreadsheet import to_csv
from solvers.errors import InputError, unknown


def export_results(
    folder: Path | str,
    out: Path | str,
    format: str = "csv",
    *,
    stale: bool = False,
    force: bool = False,
) -> int:
    """Writes a CSV file or an ASlib folder, and returns the number of runs."""
    if format not in ("csv", "aslib"):
        raise InputError(unknown("format", format, ("csv", "aslib")))
    results, out = store.load(folder, stale=stale), Path(out)
    runs = results.runs
    for name, facts in results.entrants.items():
        if facts.version.endswith(UNCOMPILED):  # neither format could carry a report's mark
            raise InputError(f"{folder}: {name} ran on an uncompiled engine; run it again compiled")
    if format == "aslib":
        save({out / name: text for name, text in aslib.scenario(results).items()}, force=force)
    else:
        sense = runs["kind"].where(runs["kind"] != "csp")
        # A bound without a verified solution earns nothing here, so it must not elsewhere.
        objective = runs["objective"].where(runs["verified"] | results.imported)
        table = runs.assign(solved=runs["solved"].astype(int), sense=sense, objective=objective)
        local = ["violated"] if runs["violated"].notna().any() else []
        save({out: to_csv(table[[*COLUMNS, "run", *local]])}, force=force)
    return len(runs)
