from pathlib import Path
from typing import Annotated

import typer

from harness.cli import options


def command(
    folders: options.Folders,
    format: Annotated[str, typer.Option(help="text, md, latex, csv, json or html.")] = "text",
    out: Annotated[
        Path | None, typer.Option(help="The experiment file to write. Default: one in DIR.")
    ] = None,
    partner: Annotated[
        str | None, typer.Option("--with", metavar="ENTRANT", help="Rank this entrant's partners.")
    ] = None,
    arms: Annotated[int, typer.Option(help="How many entrants to recommend.")] = 2,
    clock: options.Clock = None,
    time_limit: options.TimeLimit = None,
    entrant: options.Entrants = None,
    family: options.Families = None,
    instance: options.Instances = None,
    answer: options.Answer = None,
    with_training: options.WithTraining = False,
    force: options.Force = False,
) -> None:
    """Say which heuristics to combine. Writes the experiment that tries them."""
    from harness.document import output
    from harness.report import Selection
    from harness.report.advice import Advice
    from harness.report.scoring.selection import require

    selection = Selection(
        clock=clock,
        time_limit=time_limit,
        entrants=[*entrant, *filter(None, [partner])] if entrant else (),
        families=family or (),
        instances=instance or (),
        answer=answer,
        with_training=with_training,
    )
    require("format", [format], output.FORMATS)
    advice = Advice(*folders, selection=selection, partner=partner, arms=arms)
    print(advice.render(format, advice.write_experiment(out, force)), end="")
