"""The source of each built-in order, copied into a user's files, against the built-in itself.

python -m benchmarks.users_classes [ORDER ...] [--seconds S] [--repeats N] [--interpreted]

Each pair searches the same tree, as far as the built-in gets in S seconds. The two take turns, and
the least CPU time of each counts. The builds go to an empty cache.
"""

import argparse
import os
import resource
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

import pandas as pd

from benchmarks.refutable import CLASSES
from harness.suites.sources import load
from solvers.configuration import Configuration, configure
from solvers.configuration.registry import REGISTRY
from solvers.model.problem import Problem
from solvers.native import solve
from solvers.outcome import Budget
from solvers.support.build import PACKAGE

TARGET, REBUILD_S = 1.15, 30.0
SECONDS, REPEATS = 0.1, 5
INSTANCES = ("binary-tight", "allDifferent", "sums")


class Order(NamedTuple):
    ours: str
    copy: str
    module: str
    name: str


def orders() -> Iterator[Order]:
    for name, entry in REGISTRY["heuristic"].items():
        module, found = entry.target.split(":")
        clauses = "(clauses=true)" * entry.needs_clauses
        if name != "mrv":
            yield Order(f"{name}+min", f"mine.py:{found}{clauses}+min", module, found)
    for name, entry in REGISTRY["value order"].items():
        module, found = entry.target.split(":")
        yield Order(f"dom+{name}", f"dom+mine.py:{found}", module, found)


def _source(module: str) -> str:
    return (PACKAGE.parent / f"{module.replace('.', '/')}.py").read_text()


def _build_s(folder: Path, text: str) -> float:
    def spent() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = spent()
    configure(text, options={"compile": True}, base=folder)
    return spent() - before


def builds(folder: Path) -> dict[str, float]:
    """CPU seconds for the four orders of `wdeg`, at first and after an edit."""
    source, times = _source("solvers.heuristics.wdeg"), {}
    for step, text in {"first build": source, "rebuild": source.replace("0.995", "0.99")}.items():
        (folder / "edited.py").write_text(text)
        times[step] = _build_s(folder, "edited.py:Chs")
    return times


def _least_s(
    problem: Problem, rivals: Sequence[Configuration], seconds: float, repeats: int
) -> list[float]:
    start = solve(problem, rivals[0], budget=Budget(nodes=1))
    setting_up = (start.load_s or 0.0) + (start.search_s or 0.0)
    trial = solve(problem, rivals[0], budget=Budget(cpu_s=setting_up + seconds))
    budget = Budget(nodes=max(trial.nodes or 0, 100))
    turns = [[solve(problem, one, budget=budget) for one in rivals] for _ in range(repeats)]
    if len({(run.nodes, run.fails, run.checks) for turn in turns for run in turn}) > 1:
        raise AssertionError(f"{rivals[1].text} searched another tree than {rivals[0].text}")
    return [min(run.search_s or 0.0 for run in runs) for runs in zip(*turns, strict=True)]


def ratios(
    folder: Path, chosen: Sequence[Order], seconds: float, repeats: int, compiled: bool
) -> pd.DataFrame:
    """The copy's time over the built-in's, by order and instance. One build serves all."""
    imports = []
    for order in chosen:
        beside = order.module.replace(".", "_")
        (folder / f"{beside}.py").write_text(_source(order.module))
        imports.append(f"from {beside} import {order.name}\n")
    (folder / "mine.py").write_text("".join(imports))
    table: dict[str, dict[str, float]] = {}
    for name in INSTANCES:
        (folder / "instance.xml").write_text(CLASSES[name](1))
        problem = load(folder / "instance.xml")
        for order in chosen:
            copy = configure(order.copy, "luby", {"compile": compiled}, folder)
            times = _least_s(problem, [configure(order.ours, "luby"), copy], seconds, repeats)
            table.setdefault(name, {})[order.ours] = times[1] / times[0]
    return pd.DataFrame(table)


def measure(
    names: Sequence[str] = (),
    seconds: float = SECONDS,
    repeats: int = REPEATS,
    compiled: bool = True,
) -> tuple[pd.DataFrame, dict[str, float]]:
    chosen = [one for one in orders() if not names or one.ours.removesuffix("+min") in names]
    with TemporaryDirectory() as scratch, patch.dict(os.environ, XDG_CACHE_HOME=scratch):
        times = builds(Path(scratch)) if compiled else {}
        table = ratios(Path(scratch), chosen, seconds, repeats, compiled)
    print(table.to_markdown(floatfmt=".2f"))
    print(f"median {table.stack().median():.2f}, worst {table.max().max():.2f}")
    print(*(f"{step}: {spent:.1f} CPU s" for step, spent in times.items()), sep="\n")
    return table, times


def targets() -> list[tuple[str, str, str, bool]]:
    table, times = measure()
    worst, rebuild = float(table.max().max()), times["rebuild"]
    return [
        ("a user's copy of an order", f"at most {TARGET} ×", f"{worst:.2f} ×", worst <= TARGET),
        ("its rebuild", f"under {REBUILD_S:g} s", f"{rebuild:.0f} s", rebuild < REBUILD_S),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("orders", nargs="*", metavar="ORDER", help="such as chs or dom+phase")
    parser.add_argument("--seconds", type=float, default=SECONDS)
    parser.add_argument("--repeats", type=int, default=REPEATS)
    parser.add_argument("--interpreted", action="store_true", help="leave the copies uncompiled")
    options = parser.parse_args()
    measure(options.orders, options.seconds, options.repeats, not options.interpreted)


if __name__ == "__main__":
    main()
