from pathlib import Path
from typing import Annotated

import typer

from harness.cli.options import Folder, Force


def command(
    folder: Folder,
    out: Annotated[Path, typer.Option(help="The CSV file, or the ASlib folder, to write.")],
    format: Annotated[str, typer.Option(help="csv or aslib.")] = "csv",
    stale: Annotated[bool, typer.Option("--stale", help="Include earlier results.")] = False,
    force: Force = False,
) -> None:
    """Write the runs as a CSV file or an ASlib scenario."""
    from harness.store.exporting import export_results

    runs = export_results(folder, out, format, stale=stale, force=force)
    print(f"Exported {runs} runs to {out}.")
