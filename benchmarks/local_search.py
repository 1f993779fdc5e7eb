"""Metropolis steps a second, and each selector's share of a run's CPU time, on 100.10.15%.25%.

python -m benchmarks.local_search [--small]

Given files with their reference values, how far above those each selector ends. For routing the
value is the distance.

python -m benchmarks.local_search FILE=VALUE... [--selector TEXT]... [--time-limit S] [--seed N]
"""

import argparse
from functools import partial
from pathlib import Path
from time import process_time

from librt.vecs import vec
from mypy_extensions import i64
from tabulate import tabulate

from harness import domains
from harness.domains.max_csp import MaxCsp
from harness.domains.searching import begin
from harness.landscape import load
from harness.landscape.sampling import Sampler
from harness.studies.hidden_markov.report import RACED
from solvers.local.metropolis import walk
from solvers.local.selectors import steer
from solvers.model.problem import Problem

SELECTORS = ("uniform", "vector", "vector(conditional=true)", "hmm")


def steps_a_second(problem: Problem, temperature: float, steps: int) -> float:
    sampler = Sampler(problem, 0)
    visits = vec[i64]([0] * (sampler.constraints + 1))
    sampler.state.randomise()
    walk(sampler.state, steps // 10, 1 / temperature, False, visits)
    began = process_time()
    walk(sampler.state, steps, 1 / temperature, False, visits)
    return steps / (process_time() - began)


def selector_share(problem: Problem, selector: str, moves: int) -> tuple[float, float]:
    """Moves a second, and the share. A twin of the selector hears the run's costs again, with no
    moves behind them: it makes the same choices, and its time is the selector's and the loop's."""
    search, twin = (begin(MaxCsp(problem), selector, 0) for _ in range(2))
    first, costs = search.cost, []
    began = process_time()
    for _ in range(moves):
        search.play()
        costs.append(search.cost)
    whole, began = process_time() - began, process_time()
    steer(twin.selector, partial(next, iter(costs)), first, moves)
    return moves / whole, (process_time() - began) / whole


def gap(file: Path, reference: float, selector: str, cpu_s: float, seed: int) -> str:
    domain = domains.read(file)[0]
    found = domains.search(domain, selector, cpu_s=cpu_s, seed=seed)
    measures = domain.measures(found.values)
    value = measures.get("distance", found.cost)
    vehicles = f", {measures['vehicles']} vehicles" if measures else ""
    return f"{value:.7g} ({value / reference - 1:+.2%}{vehicles}) in {found.moves:,} moves"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true")
    parser.add_argument("files", nargs="*", metavar="FILE=VALUE")
    parser.add_argument("--selector", action="append", help="default: those of the study")
    parser.add_argument("--time-limit", type=float, default=10)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    for file, _, value in (text.rpartition("=") for text in given.files):
        for selector in given.selector or RACED:
            result = gap(Path(file), float(value), selector, given.time_limit, given.seed)
            print(Path(file).stem, selector, result, sep="\t", flush=True)
    if given.files:
        return
    scale = 1 if given.small else 20
    problem = load("100.10.15%.25%")
    speeds = [(t, steps_a_second(problem, t, 500_000 * scale)) for t in (35, 2, 0.5, -0.5)]
    print(tabulate(speeds, ["Temperature", "Steps a second"], floatfmt=("g", ",.0f")), end="\n\n")
    shares = [(name, *selector_share(problem, name, 5_000 * scale)) for name in SELECTORS]
    print(tabulate(shares, ["Selector", "Moves a second", "Share"], floatfmt=("", ",.0f", ".1%")))


if __name__ == "__main__":
    main()
