"""The experiments of the paper that models a hyper-heuristic as a hidden Markov model.

It holds that a probability vector starves the mutations, and that a model with hidden states
predicts the moves' outcomes. This measures both, then lets the selectors compete, on MAX-CSP and
the paper's four domains.
"""

from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from random import Random

import pandas as pd

from harness.domains import read
from harness.domains.max_csp import MaxCsp
from harness.experiment import Experiment, LimitsTable
from harness.landscape import load
from harness.landscape.classes import locate
from harness.report import Report, Selection
from harness.runner import run_experiment
from harness.store.files import save
from harness.store.writer import LOCK, require_ours
from harness.studies.hidden_markov import generated
from harness.studies.hidden_markov.measures import STATES, accuracies, escapes
from harness.studies.hidden_markov.races import race
from harness.studies.hidden_markov.report import RACED, TRACED, Sizes, document
from harness.studies.hidden_markov.suite import Instance, sort_out
from harness.studies.publishing import publish
from harness.studies.request import Request
from harness.suites.generators import specs
from solvers.model.constraint import Intension
from solvers.model.domain import Domain
from solvers.model.expressions import Call, Var
from solvers.model.problem import Problem
from solvers.support.build import require_compiled

FULL = Sizes(formulas=200, seeds=10, traces=5, generations=2_000, checks=30_000_000, cpu_s=0.2)
QUICK = Sizes(formulas=5, seeds=3, traces=1, generations=400, checks=500_000, cpu_s=0.01)
CLASSES = ("100.10.15%.25%", "100.15.10%.45%")
STARVED = "100.10.20%.25%"  # over-constrained, so that a search never ends


def run(request: Request) -> str:
    out, sizes = request.out, QUICK if request.quick else FULL
    if request.seeds:
        sizes = sizes._replace(seeds=request.seeds)
    sizes = sizes._replace(cpu_s=request.time_limit or sizes.cpu_s)
    require_compiled()
    csps, others = sort_out(request.suite)
    files = _generate(out)
    formulas, usual = sort_out(list(map(str, files)))
    if not request.suite:
        own = [*map(locate, CLASSES), *specs("colouring", n=200, m=4, p1=0.06)]
        csps, others = [*map(str, own), *formulas], usual
    report = _race_csps(csps, sizes, request) if csps else None

    # Figure 2 has one instance of each domain: the first that the user gives, or else ours.
    given = [Path(name) for name in csps if name.lower().endswith(".cnf") and Path(name).is_file()]
    formula = (given or files)[0]
    traced = {
        one.domain.title: one
        for one in [
            Instance(STARVED, MaxCsp(load(STARVED))),
            Instance(formula.stem, read(formula)[0]),
            *usual,
            *reversed(others),
        ]
    }
    pool = ProcessPoolExecutor(request.jobs, get_context("fork"))
    try:
        runs = race(others, RACED, sizes.seeds, sizes.cpu_s, out / "domain-runs", pool)
        traces = [
            pool.submit(escapes, one, selector, seed, sizes.generations)
            for one in traced.values()
            for selector in TRACED
            for seed in range(sizes.traces)
        ]
        seeds = range(sizes.formulas)
        predicted = pool.map(accuracies, [_formula(Random(seed)) for seed in seeds], seeds)
        accuracy = pd.DataFrame(predicted, columns=list(STATES))
        moves = pd.concat([trace.result() for trace in traces], ignore_index=True)
    finally:
        pool.shutdown(cancel_futures=True)
    return publish(document(sizes, accuracy, moves, report, runs), out)


def _generate(out: Path) -> list[Path]:
    """The lock makes it a results folder, which may gain the runner's database later."""
    require_ours(out)
    files = {out / "generated" / name: text for name, text in generated.files().items()}
    out.mkdir(parents=True, exist_ok=True)
    (out / LOCK).touch()
    save(files, force=True)
    return list(files)


def _race_csps(instances: Sequence[str], sizes: Sizes, request: Request) -> Report:
    limit = request.time_limit
    experiment = Experiment(
        instances=list(instances),
        entrants=[f"local({name})" for name in (*RACED, "tabu")],
        seeds=list(range(sizes.seeds)),
        limits=LimitsTable(cpu_s=limit) if limit else LimitsTable(checks=sizes.checks),
        source="the suite",
        text="",
    )
    run_experiment(experiment, request.out, request.jobs)
    return Report(request.out, selection=Selection(over="all"))


def _formula(random: Random) -> Problem:
    """One of the paper's formulas: 4 clauses of 3 literals on 8 variables."""
    clauses = [
        tuple(Call("eq", (Var(x), random.randrange(2))) for x in random.sample(range(8), 3))
        for _ in range(4)
    ]
    constraints = [Intension(Call("or", clause)) for clause in clauses]
    return Problem([f"x{x}" for x in range(8)], [Domain.between(0, 1)] * 8, constraints)
