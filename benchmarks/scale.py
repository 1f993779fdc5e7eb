"""How the time and memory that `default` needs grow with the size of one global constraint.

python -m benchmarks.scale [KIND ...] [--size N]
python -m benchmarks.scale --folder DIR

Each kind is an easy instance with one constraint, generated at the full size and at a tenth of it.
With a folder, each of its instances must be decided in 3 s and 500 MB, or its solution proved to be
within 0.1% of the optimum.
"""

import argparse
import random
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from harness.experiment import Experiment
from harness.runner import run_experiment
from harness.store import load

SIZE = 20_000
MAX_GROWTH = 15
MAX_S, MAX_MB, MAX_GAP = 3, 500, 0.001


def tag(name: str, *parts: str, **children: object) -> str:
    inner = [*parts, *(tag(child, str(text)) for child, text in children.items())]
    return f"<{name}>{''.join(inner)}</{name}>"


def spaced(items: Iterable[object]) -> str:
    return " ".join(map(str, items))


def drawn(count: int, low: int, high: int) -> list[int]:
    return random.Random(high).choices(range(low, high + 1), k=count)


def instance(*constraints: str, **arrays: tuple[object, int]) -> str:
    """An array is given by its size and its number of values."""
    declared = (
        f'<array id="{name}" size="[{size}]">0..{values - 1}</array>'
        for name, (size, values) in arrays.items()
    )
    body = tag("variables", *declared) + tag("constraints", *constraints)
    return f'<instance format="XCSP3" type="CSP">{body}</instance>'


def aggregate(name: str, n: int, values: int, results: int, **more: object) -> str:
    constraint = tag(name, list="x[]", **more, condition="(eq,y[0])")
    return instance(constraint, x=(n, values), y=(2, results))


def conditioned(name: str, n: int, values: int, condition: str, /, **more: object) -> str:
    return instance(tag(name, list="x[]", **more, condition=condition), x=(n, values))


def occurring(n: int, values: int, occurs: str) -> str:
    constraint = tag("cardinality", list="x[]", values=spaced(range(values)), occurs=occurs)
    return instance(constraint, x=(n, values), y=(values, 2 * n // values))


def element(n: int, terms: str, values: int) -> str:
    constraint = tag("element", list=terms, index="i[0]", value="y[0]")
    return instance(constraint, x=(n, 10), i=(1, n), y=(1, values))


def matrix(n: int) -> str:
    side = round(n**0.5)
    constraint = tag("element", matrix="x[][]", index="i[]", value="y[0]")
    return instance(constraint, x=(f"{side}][{side}", 10), i=(2, side), y=(1, 10))


def regular(n: int) -> str:
    moves = "(a,0,b)(a,1,a)(b,0,c)(b,1,a)(c,1,a)"
    constraint = tag("regular", list="x[]", transitions=moves, start="a", final="a b c")
    return instance(constraint, x=(n, 2))


def mdd(n: int) -> str:
    moves = "".join(f"(n{i},{value},n{i + 1})" for i in range(n) for value in (1, 2))
    return instance(tag("mdd", list="x[]", transitions=moves), x=(n, 3))


def table(n: int) -> str:
    rows = sorted(set(zip(*(drawn(n, 0, 49 + k) for k in range(4)), strict=True)))
    supports = "".join(str(row).replace(" ", "") for row in rows)
    return instance(tag("extension", list="x[]", supports=supports), x=(4, 53))


def knapsack(n: int) -> str:
    weights = tag("weights", spaced(drawn(n, 1, 9))) + tag("condition", f"(le,{4 * n})")
    profits = tag("profits", spaced(drawn(n, 1, 8))) + tag("condition", f"(ge,{n})")
    return instance(tag("knapsack", tag("list", "x[]"), weights, profits), x=(n, 2))


def cumulative(n: int) -> str:
    tasks = {"lengths": spaced(drawn(n, 1, 9)), "heights": spaced(drawn(n, 1, 3))}
    return instance(tag("cumulative", origins="x[]", **tasks, condition="(le,9)"), x=(n, 3 * n))


def boxes(n: int) -> str:
    origins = "".join(f"(x[{i}],y[{i}])" for i in range(n))
    side = 4 * round(n**0.5)
    constraint = tag("noOverlap", origins=origins, lengths="(2,2)" * n)
    return instance(constraint, x=(n, side), y=(n, side))


def rows(n: int) -> str:
    lists = (tag("list", f"x[{i}] y[{i}]") for i in range(n))
    return instance(tag("allDifferent", *lists), x=(n, 2), y=(n, n))


KINDS: dict[str, Callable[[int], str]] = {
    "allDifferent": lambda n: instance(tag("allDifferent", "x[]"), x=(n, n)),
    "allDifferent-except": lambda n: instance(
        tag("allDifferent", tag("list", "x[]"), tag("except", "9")), x=(n, 10)
    ),
    "allDifferent-lists": rows,
    "allEqual": lambda n: instance(
        tag("allEqual", tag("list", "x[]"), tag("except", "0")), x=(n, 10)
    ),
    "ordered": lambda n: instance(tag("ordered", list="x[]", operator="le"), x=(n, 100)),
    "lex": lambda n: instance(
        tag("lex", tag("list", "x[]"), list="y[]", operator="lt"), x=(n, 10), y=(n, 10)
    ),
    "precedence": lambda n: instance(tag("precedence", list="x[]", values="0 1 2 3 4"), x=(n, 5)),
    "sum": lambda n: conditioned("sum", n, 10, f"(eq,{5 * n})"),
    "knapsack": knapsack,
    "count": lambda n: conditioned("count", n, 10, f"(eq,{n // 2})", values=3),
    "count-variable": lambda n: instance(
        tag("count", list="x[]", values="y[0]", condition=f"(eq,{n // 2})"), x=(n, 10), y=(1, 11)
    ),
    "nValues": lambda n: conditioned("nValues", n, n, f"(eq,{n // 2})"),
    "nValues-several": lambda n: conditioned("nValues", n, 10, "(gt,1)"),
    "cardinality": lambda n: occurring(n, n // 10, spaced([10] * (n // 10))),
    "cardinality-few": lambda n: occurring(n, 10, spaced([f"{n // 20}..{n}"] * 10)),
    "cardinality-variable": lambda n: occurring(n, n // 10, "y[]"),
    "maximum": lambda n: aggregate("maximum", n, 100, 101),
    "minimum": lambda n: aggregate("minimum", n, 100, 101),
    "maximumArg": lambda n: aggregate("maximumArg", n, 10, n),
    "minimumArg": lambda n: aggregate("minimumArg", n, 10, n),
    "element": lambda n: element(n, "x[]", 10),
    "element-constants": lambda n: element(n, spaced(drawn(n, 0, n)), n),
    "element-matrix": matrix,
    "channel": lambda n: instance(
        tag("channel", tag("list", "x[]"), list="y[]"), x=(n, n), y=(n, n)
    ),
    "channel-one": lambda n: instance(tag("channel", list="x[]"), x=(n, n)),
    "channel-value": lambda n: instance(
        tag("channel", list="x[]", value="y[0]"), x=(n, 2), y=(1, n)
    ),
    "circuit": lambda n: instance(tag("circuit", list="x[]", size=n // 2), x=(n, n)),
    "binPacking": lambda n: conditioned(
        "binPacking", n, n // 3, "(le,100)", sizes=spaced(drawn(n, 10, 40))
    ),
    "noOverlap": lambda n: instance(
        tag("noOverlap", origins="x[]", lengths=spaced(drawn(n, 1, 9))), x=(n, 6 * n)
    ),
    "noOverlap-boxes": boxes,
    "cumulative": cumulative,
    "regular": regular,
    "mdd": mdd,
    "extension": table,
    "clause": lambda n: instance(tag("clause", "x[]"), x=(n, 2)),
    "instantiation": lambda n: instance(
        tag("instantiation", list="x[]", values=spaced(drawn(n, 0, 9))), x=(n, 10)
    ),
}


def run(files: Sequence[Path], cpu_s: int) -> pd.DataFrame:
    """By instance. Answers are checked. A run has figures if it decides, and then `s` is its
    time; or if its bounds come within MAX_GAP of each other, and then `s` is when they did."""
    limits = {"cpu_s": cpu_s, "wall_s": 100 * cpu_s, "memory_mb": 4 * MAX_MB}
    keys = {"instances": list(map(str, files)), "entrants": "default", "batches": False}
    with TemporaryDirectory() as scratch:
        experiment = Experiment.model_validate({**keys, "limits": limits})
        run_experiment(experiment, Path(scratch), jobs=1, try_first=False, quiet=True)
        results = load(Path(scratch))
        runs = results.runs.astype({"instance": str}).set_index("instance")
        both = results.bounds().merge(results.dual_bounds(), on="run", suffixes=("", "_dual"))
    near = (both["objective"] - both["objective_dual"]).abs() <= MAX_GAP * both["objective"].abs()
    closed = both.loc[near, ["cpu_s", "cpu_s_dual"]].max(axis=1).groupby(both["run"]).min()
    nearly = runs["run"].map(closed).where(runs["outcome"] == "timeout")
    seconds = runs["cpu_s"].where(runs["outcome"] == "solved", nearly)
    return pd.DataFrame({"s": seconds, "MB": runs["memory_mb"].where(seconds.notna())}, dtype=float)


def growth(kinds: Sequence[str], size: int) -> pd.DataFrame:
    with TemporaryDirectory() as scratch:
        files = []
        for kind in kinds:
            for name, n in (f"{kind}-tenth", size // 10), (kind, size):
                files.append(Path(scratch, f"{name}.xml"))
                files[-1].write_text(KINDS[kind](n))
        figures = run(files, 2 * MAX_S)
    full = figures.loc[list(kinds)]
    times = full / figures.loc[[f"{kind}-tenth" for kind in kinds]].to_numpy()
    return full.join(times.add_prefix("× ")).assign(holds=(times <= MAX_GROWTH).all(axis=1))


def within_limits(folder: Path) -> pd.DataFrame:
    figures = run([file.resolve() for file in sorted(folder.glob("*.xml*"))], MAX_S)
    return figures.assign(holds=(figures["s"] <= MAX_S) & (figures["MB"] <= MAX_MB))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=", ".join(KINDS))
    parser.add_argument("--size", type=int, default=SIZE, help="terms, a multiple of 200")
    parser.add_argument("--folder", type=Path, help="run its instances in place of the kinds")
    options = parser.parse_args()
    if unknown := set(options.kinds) - set(KINDS):
        parser.error(f"unknown kinds: {', '.join(sorted(unknown))}")
    if options.folder:
        table = within_limits(options.folder)
    else:
        table = growth(options.kinds or list(KINDS), options.size)
    print(table.to_markdown(floatfmt=",.2f"))


if __name__ == "__main__":
    main()
