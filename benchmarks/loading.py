"""CPU time and peak memory up to the first decision, beside ACE.

python -m benchmarks.loading [--size N] [FILE ...]

Each kind of instance is generated at the full size and at a tenth of it. `default` stops at its
first node, and ACE after its first propagation. Given files take the place of the generated ones.
"""

import argparse
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from tabulate import tabulate

from harness.experiment import Experiment
from harness.runner import run_experiment
from harness.store import load
from harness.xcsp import is_xcsp3

SIZE = 1_000_000
VALUES = 100
MAX_GROWTH = 12
REPEATS = 3  # of our runs: those at a tenth of the size are short, and so noisy
LIMITS = {"cpu_s": 120, "wall_s": 1200, "memory_mb": 8192}
ARENA = {"entrants": "default", "seeds": list(range(REPEATS)), "limits": LIMITS | {"nodes": 1}}
ACE = {"entrant": {"ace": {"args": ["-search=false"]}}, "limits": LIMITS}
LOADED = ("solved", "out of nodes", "gave up")


def pairs(size: int) -> Iterator[tuple[int, int]]:
    """Each variable is paired with ten of the hundred that follow it."""
    rng, variables = random.Random(0), size // 10
    for a in range(variables):
        for step in rng.sample(range(1, VALUES), 10):
            yield a, (a + step) % variables


def xcsp3(variables: int, constraints: Iterable[str]) -> Iterator[str]:
    yield '<instance format="XCSP3" type="CSP">'
    yield f'<variables><array id="x" size="[{variables}]"> 0..{VALUES - 1} </array></variables>'
    yield "<constraints>"
    yield from constraints
    yield "</constraints></instance>"


def extension(first: int, arity: int, count: int) -> str:
    """Distinct tuples in order, as modelling tools write them."""
    ranks = np.sort(np.random.default_rng(first).choice(VALUES**arity, count, replace=False))
    cells = np.stack(np.unravel_index(ranks, [VALUES] * arity), axis=1).ravel().tolist()
    rows = (f"({','.join(['%d'] * arity)})" * count) % tuple(cells)
    scope = f"<list> x[{first}..{first + arity - 1}] </list>"
    return f"<extension>{scope}<supports> {rows} </supports></extension>"


def group(size: int, shuffle: bool = False) -> Iterator[str]:
    rows = [f"<args> x[{a}] x[{b}] </args>" for a, b in pairs(size)]
    if shuffle:
        random.Random(0).shuffle(rows)
    return xcsp3(size // 10, ["<group><intension> ne(%0,%1) </intension>", *rows, "</group>"])


def shuffled(size: int) -> Iterator[str]:
    """The worst order for the processor's caches."""
    return group(size, shuffle=True)


def separate(size: int) -> Iterator[str]:
    shapes = ("ne(x[{}],x[{}])", "ne(dist(x[{}],x[{}]),3)", "ne(add(x[{}],1),x[{}])")
    rows = (shapes[b % len(shapes)].format(a, b) for a, b in pairs(size))
    return xcsp3(size // 10, (f"<intension> {row} </intension>" for row in rows))


def table(size: int) -> Iterator[str]:
    return xcsp3(5, [extension(0, 5, size)])


def tables(size: int) -> Iterator[str]:
    """A hundred bytes for each unit of size."""
    count = max(1, size // 1040)
    return xcsp3(count + 2, (extension(first, 3, 10_700) for first in range(count)))


def xcsp2(size: int) -> Iterator[str]:
    yield f'<instance><domains><domain name="D">0..{VALUES - 1}</domain></domains><variables>'
    yield from (f'<variable name="V{i}" domain="D"/>' for i in range(size // 10))
    yield '</variables><relations><relation name="R" arity="2" semantics="conflicts">'
    yield "|".join(f"{value} {value}" for value in range(VALUES))
    yield "</relation></relations><constraints>"
    for number, (a, b) in enumerate(pairs(size)):
        yield f'<constraint name="C{number}" arity="2" scope="V{a} V{b}" reference="R"/>'
    yield "</constraints></instance>"


KINDS: dict[Callable[[int], Iterator[str]], str] = {
    group: "a group of 10⁶ constraints",
    separate: "10⁶ separate constraints",
    table: "a table of 10⁶ tuples",
    tables: "a file of 100 MB",
    xcsp2: "10⁶ constraints in XCSP 2",
    shuffled: "a group of 10⁶ in random order",
}


def generate(folder: Path, size: int) -> Iterator[Path]:
    for kind in KINDS:
        for name, amount in ((f"{kind.__name__}-tenth", size // 10), (kind.__name__, size)):
            with (folder / f"{name}.xml").open("w") as file:
                file.writelines(f"{line}\n" for line in kind(amount))
            yield folder / f"{name}.xml"


def run(files: Sequence[Path], keys: dict[str, Any], out: Path) -> pd.DataFrame:
    """By instance. A run that did not get through loading has no figures."""
    experiment = {"instances": list(map(str, files)), "batches": False, **keys}
    run_experiment(Experiment.model_validate(experiment), out, jobs=1, try_first=False, quiet=True)
    runs = load(out).runs.astype({"instance": str})
    figures = runs[["cpu_s", "memory_mb"]].astype(float).where(runs["outcome"].isin(LOADED))
    return figures.groupby(runs["instance"]).median(skipna=False).set_axis(["s", "MB"], axis=1)


def measure(files: Sequence[Path] = (), size: int = SIZE) -> pd.DataFrame:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        files = files or list(generate(folder, size))
        found = run(files, ARENA, folder / "arena").add_prefix("arena ")
        if readable := list(filter(is_xcsp3, files)):
            found = found.join(run(readable, ACE, folder / "ace").add_prefix("ACE "))
    return found


def judged(figures: pd.DataFrame) -> list[tuple[str, str, str, bool]]:
    rows = []
    for kind, title in KINDS.items():
        what, full = f"loading {title}", figures.loc[kind.__name__].to_dict()
        if kind is not xcsp2:  # which ACE does not read
            for unit, share, target in (
                ("s", 1, "no slower than ACE"),
                ("MB", 0.5, "at most half of ACE's peak memory"),
            ):
                ours, theirs = full[f"arena {unit}"], full[f"ACE {unit}"]
                measured = f"{ours:,.4g} {unit} against {theirs:,.4g} {unit}"
                rows.append((what, target, measured, bool(ours <= share * theirs)))
        growth = full["arena s"] / figures["arena s"][f"{kind.__name__}-tenth"]
        target = f"at most {MAX_GROWTH} × the time of a tenth"
        rows.append((what, target, f"{growth:.1f} ×", bool(growth <= MAX_GROWTH)))
    return rows


def shown(figures: pd.DataFrame) -> pd.DataFrame:
    print(figures.to_markdown(floatfmt=",.2f"), end="\n\n")
    return figures


def targets() -> list[tuple[str, str, str, bool]]:
    """What, the target, the figure, and whether the target holds."""
    return judged(shown(measure()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--size", type=int, default=SIZE, help="constraints or tuples, from 10,000")
    options = parser.parse_args()
    figures = shown(measure([file.resolve() for file in options.files], options.size))
    if not options.files and options.size == SIZE:
        print(tabulate(judged(figures), ["what", "target", "measured", "holds"], "github"))


if __name__ == "__main__":
    main()
