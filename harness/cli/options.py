"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from solvers.errors import InputError


def _printable(format: str) -> str:
    from harness.report.scoring.selection import require

    require("format", [format], ("text", "md", "latex", "json"))
    return format


Folders = Annotated[list[Path], typer.Argument(metavar="DIR...", help="Results folders.")]
Clock = Annotated[
    str | None, typer.Option(help="cpu, wall, checks or nodes. Default: the one with a limit.")
]
TimeLimit = Annotated[float | None, typer.Option(help="Score at this lower limit on the clock.")]
Entrants = Annotated[list[str] | None, typer.Option(help="Only this entrant. Repeatable.")]
Families = Annotated[list[str] | None, typer.Option(help="Only this family. Repeatable.")]
Instances = Annotated[
    list[str] | None, typer.Option(help="Only instances that match, such as 'frb*'. Repeatable.")
]
Answer = Annotated[str | None, typer.Option(help="Only instances known to be sat, or unsat.")]
WithTraining = Annotated[
    bool, typer.Option("--with-training", help="Also score instances that entrants trained on.")
]
Format = Annotated[str, typer.Option(help="text, md, latex or json.", callback=_printable)]
Force = Annotated[bool, typer.Option("--force", help="Replace existing output files.")]
Timeline = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Write each restart to a .csv, .svg, .pdf, .png or .html."),
]
Instance = Annotated[Path, typer.Argument(help="An XCSP instance, or a PyCSP3 model.")]
Data = Annotated[list[str] | None, typer.Option(help="A model's data: numbers or files.")]
Variant = Annotated[str | None, typer.Option(help="A model's variant.")]
Parser = Annotated[Path | None, typer.Option(help="The script that reads a model's data.")]
ModelOptions = Annotated[
    list[str] | None,
    typer.Option("--model-option", help="An option of PyCSP3, such as -keep_hybrid. Repeatable."),
]
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A results folder.")]


def share_or_file(text: str | None) -> float | str | None:
    try:
        return float(text or "")
    except ValueError:
        return text


def assignments(option: str, texts: list[str]) -> dict[str, str]:
    found = {}
    for text in texts:
        key, _, value = text.rpartition("=")
        if not key.strip() or not value.strip():
            raise InputError(f"{option} takes NAME=OTHER, not {text!r}")
        found[key.strip()] = value.strip()
    return found
