from pathlib import Path
from typing import Annotated

import typer

from harness.cli import selecting


def command(
    folders: selecting.Folders,
    format: Annotated[str, typer.Option(help="text, md, latex, csv, json or html.")] = "text",
    out: Annotated[
        Path | None, typer.Option(help="The experiment file to write. Default: one in DIR.")
    ] = None,
    clock: selecting.Clock = None,
    time_limit: selecting.TimeLimit = None,
    entrant: selecting.Entrants = None,
    family: selecting.Families = None,
    answer: selecting.Answer = None,
    force: selecting.Force = False,
) -> None:
    """Say which heuristics to combine, and write the experiment that tries them."""
    from harness.report import Selection
    from harness.report.advice import Advice

    selection = Selection(
        clock=clock,
        time_limit=time_limit,
        entrants=entrant or (),
        families=family or (),
        answer=answer,
    )
    advice = Advice(*folders, selection=selection)
    print(advice.render(format, advice.write_experiment(out, force)), end="")
