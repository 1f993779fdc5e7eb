"""Which entrants to combine: predictors of how a team does, from its members' runs alone."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.analysis.complementarity import p_in_samples, standard_ranks
from harness.analysis.grid import Floats, Grid
from harness.analysis.resampling import Units

Team = tuple[str, ...]

# Of equally good ones, the first is taken.
PREDICTORS = {
    "shared_par2": "the virtual best's PAR2 in shared time",
    "shared_solved": "what the virtual best solves in shared time",
    "together": "what the virtual best solves",
    "mean_par2": "the members' mean PAR2",
    "p": "p-complementarity",
}
SHORTLIST, HALVINGS = 12, 200


def complementary(costs: Floats, count: int) -> list[int]:
    """The cheapest column, then each time the one that lowers their virtual best most, if any."""
    taken, best = list[int](), np.full(len(costs), np.inf)
    while len(taken) < count:
        totals = np.minimum(costs, best[:, None]).sum(axis=0)
        if not (costs[:, (at := int(totals.argmin()))] < best).any():
            break
        taken.append(at)
        best = np.minimum(best, costs[:, at])
    return taken


def shortlist(grid: Grid, names: Sequence[str], first: Sequence[str] = ()) -> list[str]:
    """Those `first`, those that complement each other best, and then the best alone."""
    costs = _par2(grid.of_entrants(names)).T
    order = [*complementary(costs, SHORTLIST // 2), *np.argsort(costs.sum(axis=0), kind="stable")]
    kept = list(dict.fromkeys([*first, *(names[at] for at in order)]))[:SHORTLIST]
    return [name for name in names if name in kept]


def predictions(
    grid: Grid, teams: Sequence[Team], units: Units, samples: NDArray[np.float32]
) -> dict[str, Floats]:
    """By predictor, sample × team; higher is better. In shared time, each of a team's k members
    runs k times slower: for a pair, that is the virtual best at half the limit."""
    grid = grid.of_entrants(list(dict.fromkeys(name for team in teams for name in team)))
    par2, pairs = _par2(grid), list(combinations(range(len(grid.entrants)), 2))
    sums, among = [], np.zeros((len(pairs), len(teams)))
    for at, team in enumerate(teams):
        members = sorted(map(grid.entrants.index, team))
        shared, time = _shared(grid, members)
        scores = (-shared, time <= grid.limit, np.isfinite(time), -par2[members])
        sums.append(units.totals(np.array([one.mean(axis=0) for one in scores])))
        own = [pairs.index(pair) for pair in combinations(members, 2)]
        among[own, at] = 1 / max(len(own), 1)
    totals = [
        *(samples @ np.transpose(sums, (1, 2, 0))),
        p_in_samples(grid, units, samples) @ among,
    ]
    return dict(zip(PREDICTORS, totals, strict=True))


def compared(grid: Grid, mixes: Mapping[Team, str | None]) -> pd.DataFrame:
    """The predictors, the best first: their mean Spearman's ρ over random halvings, with the
    prediction from one half and the outcome from the other.

    `mixes` gives the entrant that combines each team; for None, shared time stands in for it.
    `rho` is with the mix's PAR2. `rho_gain` is between the gains over the best member.
    """
    units, teams = Units.of(grid), list(mixes)
    halves = units.subsets(len(units) // 2, HALVINGS)
    singles = list(dict.fromkeys((name,) for team in teams for name in team))
    seen, held = (predictions(grid, [*teams, *singles], units, x) for x in (halves, 1 - halves))
    outcome, par2 = held["shared_par2"], units.totals(_par2(grid))
    for at, name in enumerate(mixes.values()):
        if name:
            outcome[:, at] = -(1 - halves) @ par2[grid.entrants.index(name)]

    def ranks(values: Floats) -> tuple[Floats, Floats]:
        own, alone = values[:, : len(teams)], values[:, len(teams) :]
        best = [alone[:, [singles.index((x,)) for x in team]].max(axis=1) for team in teams]
        return standard_ranks(own), standard_ranks(own - np.transpose(best))

    truth = np.array(ranks(outcome))
    rows = [(name, *(ranks(x) * truth).sum(axis=2).mean(axis=1)) for name, x in seen.items()]
    table = pd.DataFrame(rows, columns=["predictor", "rho", "rho_gain"]).round(12)
    return table.sort_values("rho", ascending=False, kind="stable", ignore_index=True)


def shared_par2(grid: Grid, team: Sequence[str]) -> float:
    """The team's PAR2 in shared time."""
    return float(_shared(grid.of_entrants(team), list(range(len(team))))[0].mean(axis=0).sum())


def best_team(grid: Grid, teams: Sequence[Team], predictor: str) -> Team:
    """Weak entrants may complement each other, yet solve less between them than a strong one
    alone. So teams that can outdo every one of these entrants go first."""
    singles = list(dict.fromkeys((name,) for team in teams for name in team))
    whole = np.ones((1, len(grid.instances)), np.float32)
    found = predictions(grid, [*teams, *singles], Units.single(grid), whole)
    scores = {name: values[0, : len(teams)].round(9) for name, values in found.items()}
    strong = scores["together"] > found["together"][0, len(teams) :].max().round(9)
    keys = (scores["p"], scores["shared_par2"], scores[predictor], strong)
    return teams[int(np.lexsort(-np.array(keys, float))[0])]


def _shared(grid: Grid, members: list[int]) -> tuple[Floats, Floats]:
    """By seed and instance, in shared time: the penalised time, and the time."""
    time = len(members) * np.where(grid.counted, grid.cost[members].min(axis=0), np.inf)
    return np.where(time <= grid.limit, time, 2 * grid.limit * grid.counted), time


def _par2(grid: Grid) -> Floats:
    return grid.seed_mean(grid.penalised(2))
