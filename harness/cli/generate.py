from pathlib import Path
from typing import Annotated

import typer

from harness.cli.options import Force
from solvers.errors import InputError

_PARAMETERS = (
    "Such as n=20 m=10 p1=0.2,0.4 p2=0.1:0.9:0.1 (first:last:step), or kappa=1 in place of p2. "
    "With none, the model's parameters are listed."
)


def command(
    model: Annotated[
        str, typer.Argument(help="A, B, C, D, E, F, RB, RD, J, composed, colouring or radiolink.")
    ],
    parameters: Annotated[
        list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help=_PARAMETERS)
    ] = None,
    out: Annotated[Path | None, typer.Option(help="The folder to write to.")] = None,
    count: Annotated[int, typer.Option(help="Instances at each combination of values.")] = 1,
    seed: Annotated[int, typer.Option(help="Another seed gives other instances.")] = 0,
    format: Annotated[str, typer.Option(help="xcsp3 or xcsp2 (version 2.1).")] = "xcsp3",
    force: Force = False,
) -> None:
    """Write random or structured instances. The same command gives the same files."""
    from harness.suites.generators import specs
    from harness.suites.generators.files import write_suite
    from harness.suites.generators.spec import describe

    if out is None and not parameters:
        print(describe(model))
        return
    given: dict[str, object] = {}
    for word in parameters or []:
        key, equals, value = word.partition("=")
        if not equals or key in given:
            raise InputError(f"{word!r}: give each parameter once, as in n=20")
        given[key] = value
    suite = specs(model, **{"count": count, "seed": seed} | given)
    if out is None:
        raise InputError("name the folder to write to, with --out DIR")
    paths = write_suite(suite, out, format, force=force)
    print(f"Wrote {len(paths)} instance{'s' * (len(paths) > 1)} to {out}.")
