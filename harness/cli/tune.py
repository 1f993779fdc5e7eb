"""`arena tune`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from harness.cli.options import Clock, Format, share_or_file


def command(
    experiment: Annotated[Path, typer.Argument(help="With a table [entrant.NAME.tune].")],
    budget: Annotated[float, typer.Option(help="CPU seconds for all runs, the test's included.")],
    out: Annotated[Path, typer.Option(help="The experiment to write, such as tuned.toml.")],
    entrant: Annotated[
        str | None, typer.Option(help="The one to tune, if several have such a table.")
    ] = None,
    test: Annotated[
        str | None,
        typer.Option(help="To test on: a share of the suite, or an experiment. [default: 0.3]"),
    ] = None,
    seed: Annotated[int, typer.Option(help="Of the split and the proposals.")] = 0,
    clock: Clock = None,
    work: Annotated[
        Path | None, typer.Option(help="For runs, tables and figures. [default: tuned.tuning]")
    ] = None,
    jobs: Annotated[int | None, typer.Option("--jobs", "-j", min=1, help="Runs at a time.")] = None,
    scheduler: Annotated[str | None, typer.Option(help="A Dask scheduler's address.")] = None,
    format: Format = "text",
    force: Annotated[bool, typer.Option("--force", help="Replace whatever --out names.")] = False,
) -> None:
    """Tune an entrant's parameters, and test them on unseen instances."""
    from harness.tuning import tune

    try:
        tuning = tune(
            experiment,
            out,
            budget,
            entrant=entrant,
            test=share_or_file(test),
            seed=seed,
            clock=clock,
            work=work,
            jobs=jobs,
            scheduler=scheduler,
            force=force,
        )
    except KeyboardInterrupt:
        print("Interrupted. Finished runs are stored; the same command goes on.", file=sys.stderr)
        raise typer.Exit(130) from None
    print(tuning.render(format), flush=True)
    print(f"Wrote {out}. Tables and figures are in {tuning.save_report()}", file=sys.stderr)
