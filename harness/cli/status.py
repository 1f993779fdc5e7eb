"""`arena status`"""

from pathlib import Path
from typing import Annotated

import typer


def command(
    folder: Annotated[Path, typer.Argument(help="A results folder.")],
    everything: Annotated[bool, typer.Option("--all", help="List every failure.")] = False,
) -> None:
    """Show an experiment's progress and its failures, also while it runs."""
    from harness.runner.display import harmless
    from harness.runner.status import status

    print(harmless(status(folder).text(everything=everything)))
