"""`arena check`."""

import codecs
import sys
from pathlib import Path
from typing import Annotated

import typer

from solvers.errors import InputError, UnsupportedError


def command(
    file: Annotated[Path, typer.Argument(help="An XCSP instance.")],
    answer: Annotated[
        Path, typer.Argument(help="A solver's output or an <instantiation>; - for standard input.")
    ],
) -> None:
    """Check a solution. Exits 0 if it is valid, and 1 with the reason if not."""
    from harness.verify import check
    from harness.xcsp import read

    output = sys.stdin.buffer.read() if str(answer) == "-" else answer.read_bytes()
    if output.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError(f"{answer}: the answer is UTF-16; save it as UTF-8")
    try:
        verdict = check(read(file), output.decode(errors="replace"))
    except UnsupportedError as error:
        raise InputError(f"{file}: cannot be checked, as it is unsupported: {error}") from error
    print(verdict)
    raise typer.Exit(0 if verdict.valid else 1)
