"""Shows how far a training is, on standard error."""

import sys
from collections.abc import Generator, Iterable
from time import monotonic
from typing import TypeVar

from rich.console import Console
from rich.progress import track

T = TypeVar("T")
LINE_S = 30  # between lines, where there is no terminal for a bar


def tracked(items: Iterable[T], total: int, title: str, *, quiet: bool) -> Generator[T]:
    if not quiet and sys.stderr.isatty():
        yield from track(items, title, total, console=Console(stderr=True), transient=True)
        return
    shown = monotonic()
    for done, item in enumerate(items):
        if not quiet and monotonic() - shown > LINE_S:
            print(f"{title}: {done} of {total}", file=sys.stderr, flush=True)
            shown = monotonic()
        yield item
