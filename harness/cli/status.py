"""`arena status`"""

from typing import Annotated

import typer

from harness.cli.options import Folder
from harness.terminal import harmless


def command(
    folder: Folder,
    everything: Annotated[bool, typer.Option("--all", help="List every failure.")] = False,
) -> None:
    """Show an experiment's progress and failures. Safe while it runs."""
    from harness.runner.status import status

    print(harmless(status(folder).text(everything=everything)))
