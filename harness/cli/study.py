from pathlib import Path
from typing import Annotated

import typer


def command(
    name: Annotated[
        str,
        typer.Argument(
            help="p-complementarity, thesis, neural-network, density-of-states or hidden-markov."
        ),
    ],
    suite: Annotated[
        list[str] | None,
        typer.Argument(help="Instance files, folders or patterns. Default: the demo's."),
    ] = None,
    time_limit: Annotated[float | None, typer.Option(help="CPU seconds a run.")] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="A small sample at a short limit: under five minutes.")
    ] = False,
    seeds: Annotated[
        int | None,
        typer.Option(min=1, help="How many seeds to average over. Default: the study's."),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Default: results/NAME.")] = None,
    jobs: Annotated[int | None, typer.Option(min=1, help="Runs at a time.")] = None,
) -> None:
    """Repeat a published experiment. Run it again to resume."""
    from harness.studies import run_study

    out = out or Path("results", f"{name}-quick" if quick else name)
    text = run_study(name, out, suite or [], time_limit, quick=quick, seeds=seeds, jobs=jobs)
    print(f"{text}\nTables and figures are in {out}.")
