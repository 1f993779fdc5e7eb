"""Holds every learnt clause against a known solution, on real instances.

python -m benchmarks.learnt_clauses FILE... [--time-limit 1]

The solution comes from a search that learns nothing, and is verified. Exits with 1 if a clause
excludes it.
"""

import argparse
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from harness.verify import verify
from harness.xcsp import read
from solvers.classic.posting.structure import Structure
from solvers.configuration import Configuration, configure
from solvers.configuration.options import ROTATED_VALUES, ROTATION
from solvers.engine.meter import Meter, StoppedError
from solvers.heuristics.base import Heuristic
from solvers.learning import literals
from solvers.learning.learnt import Learnt
from solvers.model.problem import Problem
from solvers.native.limits import Watch
from solvers.native.rounds import Rounds
from solvers.outcome import Budget

FINDER = f"{ROTATION}+{ROTATED_VALUES}"


class ExcludedError(Exception):
    pass


class Witness(Heuristic):
    """`solutions` have an index for each variable, auxiliary ones too, and a cost or None."""

    def __init__(self, rounds: Rounds, solutions: Sequence[tuple[list[int], int | None]]) -> None:
        super().__init__(rounds.state)
        self.rounds, self.solutions, self.clauses = rounds, solutions, 0

    def learnt(self, clause: Learnt) -> None:
        if self.state.history.root:  # it holds in one neighbourhood, and goes with that
            return
        words = list(clause.words.items[: clause.words.size])
        self.clauses += 1
        for indices, cost in self.solutions:
            if self._is_wanted(cost) and not any(
                _holds(head, body, indices)
                for head, body in zip(words[::2], words[1::2], strict=True)
            ):
                raise ExcludedError(f"clause {self.clauses} excludes a solution")

    def _is_wanted(self, cost: int | None) -> bool:
        """Clauses may rest on the bound that the best solution so far sets."""
        improver = self.rounds.main.improver
        if cost is None or improver is None or improver.cost is None:
            return True
        return improver.sign * cost < improver.cost


def _holds(head: int, body: int, indices: list[int]) -> bool:
    index, extra = indices[head >> 32], head >> 3 & int(literals.MAX_EXTRA)
    return {
        int(literals.AMONG): index >> 6 == extra and bool(body >> (index & 63) & 1),
        int(literals.BELOW): index < body,
        int(literals.ABOVE): index > body,
        int(literals.OTHER): index != body,
        int(literals.WITHIN): body <= index <= body + extra,
    }[head & 7]


def _rounds(problem: Problem, setting: Configuration, budget: Budget, every: bool) -> Rounds | None:
    meter = Meter(Watch(budget))
    structure = Structure(problem, meter)
    network = structure.network(setting.options.propagation)
    return Rounds(network, structure, setting, 0, every, None) if network.start() else None


def solutions_of(
    problem: Problem, setting: Configuration, budget: Budget, every: bool = False
) -> list[tuple[list[int], int | None]]:
    """The best, or `every` one."""
    found: list[tuple[list[int], int | None]] = []

    def keep(values: Sequence[int], cost: int | None) -> None:
        assert rounds is not None
        both = zip(rounds.network.variables, list(rounds.search.solution), strict=True)
        indices = [int(x.universe.index(value)) for x, value in both]
        found[len(found) * every :] = [(indices, cost)]

    rounds = None
    with suppress(StoppedError):
        if rounds := _rounds(problem, setting, budget, every):
            rounds.on_solution = keep
            rounds.finish()
    if rounds and (best := rounds.solution()) and (violation := verify(problem, best)):
        raise RuntimeError(f"the solution is wrong: {violation}")
    return found


def checked_clauses(
    problem: Problem,
    setting: Configuration,
    solutions: Sequence[tuple[list[int], int | None]],
    budget: Budget,
    every: bool = False,
) -> int:
    """Raises ExcludedError. The setting must have shared learning."""
    witness = None
    with suppress(StoppedError):
        if rounds := _rounds(problem, setting, budget, every):
            witness = Witness(rounds, solutions)
            rounds.portfolio.orders.append(witness)
            rounds.finish()
            if solutions and not rounds.solutions:
                raise ExcludedError("the search found no solution")
    return witness.clauses if witness else 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--time-limit", type=float, default=1.0)
    options = parser.parse_args()
    budget = Budget(cpu_s=options.time_limit)
    learner = configure("vsids+rotate(rand,phase)", options={"learning": "shared"})
    solved = clauses = faults = 0
    for file in options.files:
        problem = read(file)
        if known := solutions_of(problem, configure(FINDER), Budget(cpu_s=10 * options.time_limit)):
            solved += 1
            try:
                clauses += checked_clauses(problem, learner, known, budget)
            except ExcludedError as error:
                faults += 1
                print(f"{file}: {error}", flush=True)
    print(f"{clauses:,} clauses on {solved} instances with a solution; {faults} exclude it")
    sys.exit(int(faults > 0))


if __name__ == "__main__":
    main()
