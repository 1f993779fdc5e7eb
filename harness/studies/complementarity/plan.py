"""Which combinations the p-complementarity study runs, given the results so far."""

from collections.abc import Mapping, Sequence
from itertools import combinations, combinations_with_replacement

import numpy as np

from harness.analysis import complementarity
from harness.analysis.grid import Grid
from harness.analysis.scores import scores
from harness.experiment import EntrantTable
from harness.report.follow_up import mix
from harness.studies.steps import HEURISTICS
from harness.suites.names import sample

Pairs = Mapping[str, list[str]]  # by the role that a pair plays

# The paper chooses its pairs on about a fifth of its suite: 150 instances. Fewer would be noise.
SAMPLE_SHARE, SMALLEST_SAMPLE = 0.2, 150
ADAPTIVE = [name for name in HEURISTICS if name != "rand"]
UNIFORM = {pair: mix("uniform", *pair) for pair in combinations_with_replacement(HEURISTICS, 2)}
# These run shuffled: on A's own draws, uniform(A,A) would repeat A's tree and show no luck at all.
CONTROLS = {UNIFORM[name, name]: EntrantTable(options={"shuffle": True}) for name in HEURISTICS}
# Fixed before any run: two that learn clauses and four that do not, with five orders of values.
ARMS = (
    *("pick/dom", "cacd+max", "dom/wdeg+rand", "activity+phase"),
    *("vsids", "chs(clauses=true)+phase"),
)


def uniform(members: Sequence[str]) -> dict[tuple[str, str], str]:
    return {pair: mix("uniform", *pair) for pair in combinations(members, 2)}


def ranked(grid: Grid) -> Grid:
    """The heuristics alone, best first."""
    return grid.of_entrants(list(scores(grid.of_entrants(HEURISTICS))["entrant"]))


def sampled(grid: Grid) -> Grid:
    size = max(SMALLEST_SAMPLE, round(SAMPLE_SHARE * len(grid.instances)))
    chosen = sample(list(grid.instances), size, seed=0)
    return grid.of_instances(np.array([name in chosen for name in grid.instances]))


def extreme_pairs(grid: Grid) -> Pairs:
    """The highest and the lowest p, among the three best heuristics and among the three worst."""
    order = ranked(grid).entrants
    groups = {"strong": order[:3], "weak": order[3:]}
    by_p = {name: complementarity.pairs(sampled(grid).of_entrants(groups[name])) for name in groups}
    return {
        f"{group}, {end} p": sorted(by_p[group].iloc[row][["a", "b"]])
        for end, row in (("high", 0), ("low", -1))
        for group in groups
    }


def more_arms(grid: Grid, pairs: Pairs) -> list[str]:
    """UCB1 over its best pair, then with the best other heuristic, all but rand, and all."""
    members = {mix("ucb1", *pair): pair for pair in pairs.values()}
    best = members[scores(grid.of_entrants(list(members)))["entrant"][0]]
    third = next(name for name in ranked(grid).entrants if name not in best)
    return [mix("ucb1", *arms) for arms in (best, sorted([*best, third]), ADAPTIVE, HEURISTICS)]
