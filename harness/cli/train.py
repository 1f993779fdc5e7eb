"""`arena train`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from harness.cli.options import Format, share_or_file
from solvers.configuration import parse_settings

_PART = "a share of the suite, or an experiment file with the instances."


def command(
    method: Annotated[
        str, typer.Argument(help="random, grid, matrix, evolution, lvq, mlp or auto.")
    ],
    experiment: Annotated[
        Path,
        typer.Argument(
            help="Its entrants are the choices. For auto, a results folder or an ASlib scenario."
        ),
    ],
    out: Annotated[Path, typer.Option(help="The trained file to write, such as hh.json.")],
    settings: Annotated[
        list[str] | None, typer.Option("--set", help="A setting of the method, as KEY=VALUE.")
    ] = None,
    test: Annotated[str | None, typer.Option(help=f"To test on: {_PART} [default: 0.3]")] = None,
    validation: Annotated[
        str | None, typer.Option(help=f"To pick a repeat on: {_PART} [default: 0.2 with repeats]")
    ] = None,
    repeats: Annotated[int, typer.Option(help="Train this many times, and keep the best.")] = 1,
    seed: Annotated[int, typer.Option(help="Of the split and the training.")] = 0,
    clock: Annotated[
        str | None,
        typer.Option(help="The cost: cpu, wall, checks or nodes. [default: checks under classic]"),
    ] = None,
    entrant: Annotated[
        list[str] | None, typer.Option(help="Choose only among the entrants named so.")
    ] = None,
    work: Annotated[
        Path | None, typer.Option(help="For runs, tables and figures. [default: hh.training]")
    ] = None,
    jobs: Annotated[int | None, typer.Option("--jobs", "-j", min=1, help="Runs at a time.")] = None,
    format: Format = "text",
    force: Annotated[bool, typer.Option("--force", help="Replace whatever --out names.")] = False,
) -> None:
    """Train a hyper-heuristic, and test it on unseen instances."""
    from harness.training import train

    try:
        training = train(
            method,
            experiment,
            out,
            settings=parse_settings(settings or []),
            test=share_or_file(test),
            validation=share_or_file(validation),
            repeats=repeats,
            seed=seed,
            clock=clock,
            entrants=entrant or (),
            work=work,
            jobs=jobs,
            force=force,
        )
    except KeyboardInterrupt:
        print("Interrupted. Finished runs are stored; the same command goes on.", file=sys.stderr)
        raise typer.Exit(130) from None
    print(training.render(format), flush=True)
    print(f"Wrote {out}. Tables and figures are in {training.save_report()}", file=sys.stderr)
