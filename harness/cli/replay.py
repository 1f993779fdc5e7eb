"""`arena replay`"""

from pathlib import Path
from typing import Annotated

import typer


def command(
    folder: Annotated[Path, typer.Argument(help="A results folder.")],
    run: Annotated[int, typer.Argument(help="A run's id, from `status`, `export` or the page.")],
    show: Annotated[
        bool, typer.Option("--show", help="Print the stored command and log, and run nothing.")
    ] = False,
) -> None:
    """Repeat one run, and show its command and log."""
    from harness.runner.display import harmless
    from harness.runner.replay import replay

    print(harmless(str(replay(folder, run, repeat=not show))))
