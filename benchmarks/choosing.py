"""The share of a search on 100,000 variables that goes into choosing.

python -m benchmarks.choosing [--variables N] [--kinds KIND ...] [CONFIG ...]

Each search runs twice on a fresh network: as configured, and then from a tape of its decisions,
with no heuristic and no policy. Both have the same nodes, fails and restarts. What the second saves
in CPU time is the cost of choosing: scoring, ranking, learning, sampling, the value order, the
policy, and what the engine notes for them. Loading and constructing the orders are in neither time.
Each time is the least of several rounds, under the `tuned` profile. The replay is compiled too,
into a scratch copy of the engine, which takes some minutes.

The colouring is easy and its nodes propagate little, which is the worst case for choosing. The
tables and the 3-SAT are near their thresholds, so they fail and restart.
"""

import argparse
import gc
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import product, repeat
from random import Random
from time import process_time
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tabulate import tabulate

from benchmarks.replay import Recorder, Tape, TapedValues, TapedVariables
from benchmarks.scratch_engine import engine_with, python_in
from solvers.classic.posting.structure import Structure
from solvers.configuration import Configuration, configure
from solvers.engine.meter import NO_LIMIT, Meter, StoppedError
from solvers.engine.state import State
from solvers.model.constraint import Constraint, Extension, Group, Intension, Table
from solvers.model.domain import Domain
from solvers.model.expressions import Call, Param
from solvers.model.problem import Problem
from solvers.native.portfolio import Portfolio
from solvers.native.rounds import Rounds
from solvers.search.tree import Arm

VARIABLES = 100_000
NODES_EACH = 4  # a search ends at this many nodes for each variable,
CHECKS_EACH = 100  # or soon after this many checks
REPEATS = 2
TARGET = 0.2
IDLE = "dom"  # it sets the options, and is never asked
CONFIGURATIONS = (
    "dom/wdeg",
    "cacd",
    "chs",
    "activity",
    "pick/dom",
    "frba",
    "ucb1(activity,cacd)",
    "default",
)


def _random_problem(
    size: int, values: int, arity: int, density: float, templates: Sequence[Constraint]
) -> Problem:
    """`density` constraints for each variable, on random scopes, each from one of the templates."""
    drawn = np.random.default_rng(0).integers(size, size=(int(density * size), arity))
    scopes: NDArray[np.int64] = drawn[(np.diff(np.sort(drawn)) != 0).all(axis=1)]
    parts = zip(templates, np.array_split(scopes, len(templates)), strict=True)
    groups = [Group(template, part, (True,) * arity) for template, part in parts]
    return Problem([f"x{i}" for i in range(size)], [Domain.between(0, values - 1)] * size, groups)


def colouring(size: int) -> Problem:
    return _random_problem(size, 5, 2, 4.0, [Intension(Call("ne", (Param(0), Param(1))))])


def binary_tables(size: int) -> Problem:
    random, pairs = Random(0), list(product(range(10), repeat=2))
    tables = [Table(np.array(random.sample(pairs, 50)), True) for _ in range(100)]
    return _random_problem(size, 10, 2, 3.0, [Extension((Param(0), Param(1)), t) for t in tables])


def three_sat(size: int) -> Problem:
    clauses = [
        Intension(Call("or", tuple(Call("eq", (Param(at), v)) for at, v in enumerate(signs))))
        for signs in product((0, 1), repeat=3)
    ]
    return _random_problem(size, 2, 3, 4.2, clauses)


KINDS: dict[str, Callable[[int], Problem]] = {
    "colouring": colouring,
    "tables": binary_tables,
    "3-SAT": three_sat,
}


_UNUSED = Problem([], [], [])  # a portfolio reads its problem only for a trained file


class Recording(Portfolio):
    def __init__(self, configuration: Configuration, state: State, tape: Tape) -> None:
        super().__init__(configuration, _UNUSED, state, Random(0))
        self.recorder = Recorder(state, tape)
        self.dives: list[int] = []  # before each round

    def probes(self, work: Callable[[], int]) -> Iterator[Arm]:
        self.dives.append(0)
        for arm in super().probes(work):
            self.dives[-1] += 1
            yield self._recorded(arm)

    def choose(self) -> Arm:
        return self._recorded(super().choose())

    def _recorded(self, arm: Arm) -> Arm:
        return Arm(arm.variables, arm.values, [*arm.owners, self.recorder], list(arm.learners))


class Replaying(Portfolio):
    def __init__(self, state: State, tape: Tape, dives: list[int]) -> None:
        super().__init__(configure(IDLE), _UNUSED, state, Random(0))
        self.arm = Arm(TapedVariables(state, tape), TapedValues(state, tape), [], [])
        self.dives = iter(dives)

    def probes(self, work: Callable[[], int]) -> Iterator[Arm]:
        return repeat(self.arm, next(self.dives, 0))

    def choose(self) -> Arm:
        return self.arm


class Row(NamedTuple):
    kind: str
    configuration: str
    nodes: int
    fails: int
    restarts: int
    search_s: float
    replay_s: float

    @property
    def share(self) -> float:
        return 1 - self.replay_s / self.search_s


class Trial:
    """One search, loaded and waiting for its portfolio."""

    def __init__(self, problem: Problem, nodes: int, checks: int) -> None:
        gc.collect()
        self.checks = NO_LIMIT
        self.meter = Meter(self._watch)
        structure = Structure(problem, self.meter)
        network = structure.network("gac")
        if not network.start():
            raise RuntimeError("the instance fails at the root")
        self.rounds = Rounds(network, structure, configure(IDLE), 0, False, None)
        self.rounds.search.node_limit = nodes
        self.checks = self.meter.checks + checks

    def timed(self, portfolio: Portfolio) -> tuple[float, tuple[int, int, int]]:
        rounds = self.rounds
        rounds.portfolio = portfolio
        began = process_time()
        with suppress(StoppedError):
            rounds.finish()
        return process_time() - began, (
            rounds.state.nodes,
            rounds.state.failures,
            sum(rounds.restarts),
        )

    def _watch(self) -> None:
        """Ends the search between two nodes, where its replay can end too."""
        if self.meter.checks > self.checks:
            self.rounds.search.node_limit = self.rounds.state.nodes


def _both_times(problem: Problem, name: str) -> tuple[float, float, tuple[int, int, int]]:
    size = len(problem.domains)
    tape, trial = Tape(NODES_EACH * size), Trial(problem, NODES_EACH * size, CHECKS_EACH * size)
    recording = Recording(configure(name), trial.rounds.state, tape)
    search_s, counts = trial.timed(recording)
    trial = Trial(problem, counts[0], NO_LIMIT)
    replay_s, replayed = trial.timed(Replaying(trial.rounds.state, tape, recording.dives))
    if replayed != counts:
        raise RuntimeError(f"{name} had the counts {counts}, and its replay {replayed}")
    return search_s, replay_s, counts


def measure(kinds: Sequence[str], names: Sequence[str], size: int, repeats: int) -> Iterator[Row]:
    gc.disable()  # as in any search
    try:
        for kind in kinds:
            problem = KINDS[kind](size)
            for name in names:
                pairs = [_both_times(problem, name) for _ in range(repeats)]
                searches, replays, counts = zip(*pairs, strict=True)
                nodes, fails, restarts = counts[0]
                yield Row(kind, name, nodes, fails, restarts, min(searches), min(replays))
    finally:
        gc.enable()


def measure_compiled(
    kinds: Sequence[str], names: Sequence[str], size: int, repeats: int
) -> list[Row]:
    """`measure`, with a compiled replay. An interpreted one would hide the cost of choosing."""
    program = (
        "import json; from benchmarks.choosing import measure; "
        f"print(json.dumps([*measure{(list(kinds), list(names), size, repeats)!r}]))"
    )
    with engine_with("replay") as copy:
        return [Row(*row) for row in json.loads(python_in(copy, "-c", program))]


def targets() -> list[tuple[str, str, str, bool]]:
    """For each configuration: what is measured, its target, its figures, and whether all hold."""
    rows = measure_compiled(list(KINDS), CONFIGURATIONS, VARIABLES, REPEATS)
    found = []
    for name in CONFIGURATIONS:
        own = [row for row in rows if row.configuration == name]
        measured = ", ".join(f"{row.kind} {row.share:.0%}" for row in own)
        what = f"choosing by {name}, {VARIABLES:,} variables"
        holds = all(row.share < TARGET for row in own)
        found.append((what, f"under {TARGET:.0%} of the search", measured, holds))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("configurations", nargs="*", metavar="CONFIG", default=CONFIGURATIONS)
    parser.add_argument("--kinds", nargs="+", choices=list(KINDS), default=list(KINDS))
    parser.add_argument("--variables", type=int, default=VARIABLES)
    parser.add_argument("--repeats", type=int, default=REPEATS)
    options = parser.parse_args()
    rows = measure_compiled(
        options.kinds, options.configurations, options.variables, options.repeats
    )
    table = [[*row, f"{row.share:.0%}"] for row in rows]
    print(tabulate(table, [*Row._fields, "choosing"], "github", floatfmt=".2f", intfmt=","))


if __name__ == "__main__":
    main()
