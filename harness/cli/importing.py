from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from harness.cli.options import assignments


def command(
    file: Annotated[Path, typer.Argument(help="A CSV or TSV of runs, or an ASlib scenario.")],
    out: Annotated[Path, typer.Option(help="The results folder to create.")],
    time_limit: Annotated[
        float | None, typer.Option(help="The runs' limit in seconds. ASlib states its own.")
    ] = None,
    columns: Annotated[
        list[str] | None, typer.Option(help="OURS=THEIRS,... such as entrant=solver,cpu_s=time.")
    ] = None,
    sense: Annotated[
        str | None, typer.Option(help="min or max, for objectives without a sense column.")
    ] = None,
    encoding: Annotated[str, typer.Option(help="The file's text encoding.")] = "utf-8-sig",
) -> None:
    """Make a results folder from runs done elsewhere."""
    from harness.store.importing import import_results

    mapping = assignments("--columns", [one for text in columns or [] for one in text.split(",")])
    found = import_results(file, out, time_limit, mapping, sense=sense, encoding=encoding)
    print(f"Imported {found.runs} runs into {out}.")
    if found.words:
        print(f"Status words: {_counts(found.words)}.")
    if found.unknown_words:
        print(f"Unknown status words, scored as unsolved: {_counts(found.unknown_words)}.")
    if found.late:
        print(f"Answers after the limit, scored as unsolved: {found.late}.")
    if found.only_bounds:
        print(f"SAT on instances with an objective, scored as bounds only: {found.only_bounds}.")
    if found.lookalikes:
        print(f"Kept apart, though they differ only in case: {found.lookalikes}.")
    if found.assumed_minimised:
        print(
            f"Instances taken to be minimised: {found.assumed_minimised}. "
            "If they are not, add a sense column or pass --sense max."
        )


def _counts(words: Counter[str]) -> str:
    return ", ".join(f"{word!r} ({count})" for word, count in words.most_common())
