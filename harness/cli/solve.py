"""`arena solve`."""

from typing import Annotated

import typer
from typer import Option

from harness.cli.options import Data, Force, Instance, ModelOptions, Parser, Timeline, Variant
from solvers.errors import InputError, unknown


def command(
    file: Instance,
    config: Annotated[
        str, Option("--config", "-c", help="Such as cacd, chs+max, ucb1(chs,cacd) or ace.")
    ] = "default",
    profile: Annotated[
        str | None, Option(help="tuned (the default, or a trained file's), luby, plain or classic.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="An option; `arena list` shows them."),
    ] = None,
    seed: Annotated[int, Option(help="The same seed gives the same search.")] = 0,
    all_solutions: Annotated[bool, Option("--all", help="Find every solution.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    time_limit: Annotated[
        float | None, Option(help="Seconds on the wall clock, loading included.")
    ] = None,
    check_limit: Annotated[int | None, Option(help="Stop after this many checks.")] = None,
    node_limit: Annotated[int | None, Option(help="Stop after this many nodes.")] = None,
    timeline: Timeline = None,
    force: Force = False,
    data: Data = None,
    variant: Variant = None,
    parser: Parser = None,
    options: ModelOptions = None,
) -> None:
    """Solve one instance. Prints the competition's s, v and o lines."""
    import gc
    import json

    from harness.solve import solve
    from harness.suites.sources import instance_file
    from harness.trained import as_trained, trained_otherwise
    from solvers.configuration import parse_settings
    from solvers.external import PEERS

    model = data or (), variant, parser, options or ()
    if timeline:
        from harness.report.timeline import require_free, save_timeline

        require_free(timeline, force=force)
    if config in PEERS:
        if (
            settings
            or timeline
            or all_solutions
            or profile not in (None, "tuned")
            or {check_limit, node_limit} != {None}
        ):
            raise InputError(f"{config} takes --seed and --time-limit; the rest is for native runs")
        from harness.solve_peer import solve_with_peer

        result = solve_with_peer(
            instance_file(file, *model), config, seed=seed, time_limit=time_limit
        )
        for _, bound in [] if as_json else result.outcome.bounds:
            _say(f"o {bound}")
    else:
        _refuse_near_miss(config, list(PEERS))
        configuration = as_trained(config, profile, parse_settings(settings or []))
        if search := trained_otherwise(configuration):
            warning = f"Warning: {config} was trained under {search}; see --profile and --set."
            typer.echo(warning, err=True)
        gc.disable()
        result = solve(
            instance_file(file, *model),
            configuration,
            seed=seed,
            time_limit=time_limit,
            check_limit=check_limit,
            node_limit=node_limit,
            all_solutions=all_solutions,
            on_line=None if as_json else _say,
            timeline=bool(timeline),
        )
    _say(json.dumps(result.summary()) if as_json else "\n".join(result.lines(not all_solutions)))
    gc.freeze()  # collecting a large network on the way out would take seconds
    if timeline:
        save_timeline(
            result.timeline, timeline, f"{config} on {file.name}, seed {seed}", force=True
        )


def _refuse_near_miss(config: str, peers: list[str]) -> None:
    """A bare word may have been meant as a peer, which `configure` knows nothing of."""
    from solvers.configuration import catalogue

    known = ["default", "local", *peers, *catalogue()["heuristics"], *catalogue()["policies"]]
    if config.replace("-", "").isalnum() and config not in known:
        raise InputError(unknown("configuration", config, known))


def _say(text: str) -> None:
    print(text, flush=True)
