"""The experiments of Ortiz-Bayliss's thesis on hyper-heuristics for variable and value ordering."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from harness.studies.classic import given, suites
from harness.studies.classic.notebook import Notebook, refuse_options
from harness.studies.classic.statistics import ALPHA
from harness.studies.classic.suites import GridSteps
from harness.studies.publishing import publish
from harness.studies.request import Request
from harness.studies.thesis import matrices, paths, preliminary, simple, trained
from harness.studies.thesis.trained import FRAMEWORKS, TrainingSizes


@dataclass(frozen=True)
class Sizes:
    grid: GridSteps
    larger: GridSteps  # for 25 and 30 variables
    diagonal: int  # instances at each point of p1 = p2
    hard: int
    structured: int  # a third of each set
    effort: TrainingSizes
    matrices: Sequence[int] = (10, 15, 20, 25, 30)  # cells along an axis, for Table 7.1


QUICK = Sizes(
    GridSteps(0.5, 0.1, 2), GridSteps(0.5, 0.25, 2), 1, 6, 1, TrainingSizes(3, 4, 1, 2), (10, 15)
)
USUAL = Sizes(
    GridSteps(0.1, 0.05, 5), GridSteps(0.1, 0.1, 5), 10, 52, 3, TrainingSizes(50, 30, 25, 5)
)
PUBLISHED = Sizes(
    GridSteps(0.05, 0.05, 10), GridSteps(0.05, 0.05, 10), 10, 52, 3, TrainingSizes(100, 30, 100, 10)
)


def run(request: Request) -> str:
    refuse_options(request)
    return study(request.out, QUICK if request.quick else USUAL, request.jobs, request.suite)


def study(
    out: Path | str, sizes: Sizes = USUAL, jobs: int | None = None, files: Sequence[str] = ()
) -> str:
    """`files` are real instances, as `given.sets` takes them."""
    real = given.sets(files)
    notebook = Notebook(Path(out), jobs, "Thesis")
    hard, structured = suites.hard_set(sizes.hard), suites.structured_sets(sizes.structured)
    grids = preliminary.random_models(notebook, sizes.grid, sizes.diagonal)
    preliminary.patterns(notebook, grids, sizes.grid, sizes.larger)
    preliminary.value_orders(notebook, sizes.grid)
    simple.random_choices(notebook, sizes.grid)
    paths.search_paths(notebook)
    simple.grid_methods(notebook, sizes.grid, hard)
    matrices.sizes(notebook, sizes.matrices, sizes.effort.matrix_cycles, hard)
    measures = trained.frameworks(notebook, sizes.effort, hard, structured | real)
    effort = sizes.effort
    notes = [
        "The thesis's grids go by 0.05, with 10 instances a point. Its structured instances are "
        "public series; the sets composed, colouring and radiolink are generated in their image.",
        *given.notes(real),
        f"Each method was trained {effort.repeats} times: the matrix for {effort.matrix_cycles} "
        f"cycles, evolution for {effort.evolution_cycles} with a population of "
        f"{effort.population}. Validation instances pick the one that is compared. The thesis "
        "trains ten times, for up to 100 cycles, and reports the best on each test set.",
        "A run that reaches the limit counts as the limit. No test is corrected for the number "
        "of tests, as none is in the thesis.",
    ]
    return publish(
        notebook.document("Study: the thesis", list(_verdict(measures)), notes), notebook.out
    )


def _verdict(measures: pd.DataFrame) -> Iterator[str]:
    unseen = measures[measures["entrant"].isin(FRAMEWORKS) & (measures["set"] != "training")]
    yield (
        f"In {len(unseen)} trials of a trained method on an unseen set, it needed fewer checks "
        f"than the best single order in {(unseen['saved'] > 0).sum()}. It was significantly "
        f"better in {(unseen['p_welch'] < ALPHA).sum()} by the thesis's test (Welch, {ALPHA:.0%}). "
        f"By a paired test at that level, it was better in {(unseen['p_value'] < ALPHA).sum()} and "
        f"worse in {(unseen['p_worse'] < ALPHA).sum()}."
    )
