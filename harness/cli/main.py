"""The entry point: finds the command, and turns input errors into one message and exit 2."""

import os
import sys
from importlib import import_module
from io import TextIOWrapper
from typing import Annotated

import typer

from harness.terminal import say
from solvers.errors import InputError

# Each module defines `command`, and imports heavy libraries only inside it.
COMMANDS = {
    "solve": "solve",
    "check": "check",
    "init": "init",
    "list": "listing",
    "run": "run",
    "status": "status",
    "replay": "replay",
    "confirm": "confirm",
    "report": "report",
    "pairs": "pairs",
    "compare": "compare",
    "merge": "merge",
    "bundle": "bundle",
    "import": "importing",
    "export": "export",
    "generate": "generate",
    "train": "train",
    "tune": "tune",
    "landscape": "landscape",
    "study": "study",
}


def _print_version(wanted: bool) -> None:
    if wanted:
        from harness.version import arena_version

        print(f"arena {arena_version()}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show arena's version.")
    ] = False,
    debug: Annotated[bool, typer.Option("--debug", help="Show a traceback on errors.")] = False,
) -> None:
    """Benchmark constraint solvers and search heuristics on XCSP instances."""


def main() -> None:
    if isinstance(sys.stdout, TextIOWrapper):  # a redirected report is the same in every locale
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would count as CPU time
    arguments = [argument for argument in sys.argv[1:] if argument != "--debug"]
    app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_options)
    for name in arguments[:1] if arguments and arguments[0] in COMMANDS else COMMANDS:
        app.command(name)(import_module(f"harness.cli.{COMMANDS[name]}").command)
    try:
        app(arguments, prog_name="arena")
    except Exception as error:
        if "--debug" in sys.argv:
            raise
        if isinstance(error, OSError) and error.filename:
            say(f"arena: {error.filename}: {error.strerror}")
        elif isinstance(error, InputError | OSError):
            say(f"arena: {error}")
        else:
            say(f"arena: internal error: {error!r}; --debug shows where")
            sys.exit(70)
        sys.exit(2)
