"""`arena init`"""

import shlex
from pathlib import Path
from typing import Annotated

import typer


def command(
    path: Annotated[Path, typer.Argument(help="The file to write.")] = Path("experiment.toml"),
) -> None:
    """Write a commented experiment file to start from."""
    from harness.experiment.starter import write_starter

    print(f"Wrote {(path := write_starter(path))}. Next: arena run {shlex.quote(str(path))}")
