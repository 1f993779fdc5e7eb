"""`arena replay`"""

from typing import Annotated

import typer

from harness.cli.options import Folder, Force, Timeline
from harness.terminal import harmless
from solvers.errors import InputError


def command(
    folder: Folder,
    run: Annotated[
        int | None, typer.Argument(help="A run's id, from `status`, `export` or the page.")
    ] = None,
    sample: Annotated[
        int | None, typer.Option(help="Repeat this many runs, and compare nodes and answers.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Draws the sample.")] = 0,
    show: Annotated[
        bool, typer.Option("--show", help="Print the stored command and log, and run nothing.")
    ] = False,
    trust: Annotated[
        bool, typer.Option("--trust", help="Run someone else's commands and classes unasked.")
    ] = False,
    timeline: Timeline = None,
    force: Force = False,
) -> None:
    """Repeat one run and show its command and log, or check a sample of runs."""
    from harness.runner.replay import replay, replay_sample

    if timeline:
        from harness.report.timeline import require_free, save_timeline

        if sample is not None:
            raise InputError("a timeline is of one run: give its id in place of --sample")
        require_free(timeline, force=force)
    if run is not None and sample is None:
        one = replay(folder, run, repeat=not show, trust=trust, timeline=bool(timeline))
        print(harmless(str(one)), flush=True)
        if timeline:
            save_timeline(one.timeline, timeline, one.title, force=True)
    elif run is None and sample is not None and not show:
        found = replay_sample(folder, sample, seed=seed, trust=trust)
        print(harmless(str(found)))
        raise typer.Exit(0 if found.passed else 1)
    else:
        raise InputError("give either a run's id, perhaps with --show, or --sample N")
