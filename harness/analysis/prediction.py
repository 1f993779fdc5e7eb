"""Whether p predicts what a pair gains, when interleaved, over its better member."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import combinations, permutations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.analysis.complementarity import p_in_samples, p_of_pairs, standard_ranks
from harness.analysis.grid import Floats, Grid
from harness.analysis.resampling import RESAMPLES, Units

Mixes = Mapping[tuple[str, str], str]  # the entrant that interleaves a and b, perhaps for a = b too


def gains(grid: Grid, members: Sequence[str], mixes: Mixes) -> pd.DataFrame:
    """Each pair's p and gains on all instances, then any controls: a heuristic with itself.

    A control's p is that between the heuristic and the control: the noise floor.
    """
    units = Units.single(grid)
    whole = np.ones((1, len(units)), np.float32)
    controlled = [name for name in members if (name, name) in mixes]
    both = [*combinations(members, 2), *((name, name) for name in controlled)]
    measures = _gains(grid, units, whole, both, mixes)
    floors = [p_of_pairs(grid.of_entrants([name, mixes[name, name]]))[0] for name in controlled]
    table = pd.DataFrame(both, columns=["a", "b"]).assign(
        control=[a == b for a, b in both],
        p=[*p_of_pairs(grid.of_entrants(members)), *floors],
        **{name: values[0] for name, values in measures.items()},
    )
    if controlled:
        table["net_gain"] = table["net_gain"].mask(table["control"])
    return table.sort_values(["control", "p"], ascending=[True, False], ignore_index=True)


def correlations(grid: Grid, members: Sequence[str], mixes: Mixes) -> pd.DataFrame:
    """Spearman's ρ between p and each measure of gain, over the pairs.

    `rho_same` takes both from the same runs, whose luck they share. `rho` is the mean over random
    halvings of the instances, with p from one half and the gain from the other. `rho_families`
    halves the families instead, if there are enough.
    """
    table = _halved(grid, members, mixes, Units.single(grid))
    if (units := Units.of(grid)).kind != "families":
        return table.assign(rho_families=np.nan, p_value_families=np.nan)
    apart = _halved(grid, members, mixes, units)
    return table.assign(rho_families=apart["rho"], p_value_families=apart["p_value"])


def _halved(grid: Grid, members: Sequence[str], mixes: Mixes, units: Units) -> pd.DataFrame:
    halves = units.subsets(len(units) // 2, RESAMPLES)
    whole = np.ones((1, len(units)), np.float32)
    both = list(combinations(members, 2))
    p = standard_ranks(p_in_samples(grid.of_entrants(members), units, np.vstack([whole, halves])))
    rows = []
    for measure, values in _gains(grid, units, np.vstack([whole, 1 - halves]), both, mixes).items():
        gain = standard_ranks(values)
        rows.append((measure, *map(float, mantel(p[1:], gain[1:], len(members))), p[0] @ gain[0]))
    return pd.DataFrame(rows, columns=["measure", "rho", "p_value", "rho_same"])


def mantel(p: Floats, gain: Floats, members: int) -> tuple[Floats, Floats]:
    """The mean ρ of standard ranks whose last axes are halving × pair, and its one-sided p-value.

    Pairs that share a member are not independent, so the members are relabelled in every way.
    """
    agreement = p.swapaxes(-1, -2) @ gain / p.shape[-2]
    null = agreement.reshape(*p.shape[:-2], -1) @ _relabellings(members)
    return null[..., 0], (null >= null[..., :1] - 1e-12).mean(axis=-1)


def _gains(
    grid: Grid,
    units: Units,
    samples: NDArray[np.float32],
    both: Sequence[tuple[str, str]],
    mixes: Mixes,
) -> dict[str, Floats]:
    """The measures of gain, each sample × pair. `net_gain` needs the controls."""

    def totals(values: np.ndarray) -> dict[str, Floats]:
        sums = units.totals(grid.seed_mean(values)) @ samples.T
        return dict(zip(grid.entrants, sums, strict=True))

    solved, par2 = totals(grid.solved), totals(grid.penalised(2))
    gain, saving, net = [], [], []
    for a, b in both:
        mix, better = mixes[a, b], np.minimum(par2[a], par2[b])
        gain.append(solved[mix] - np.maximum(solved[a], solved[b]))
        saving.append((better - par2[mix]) / np.where(better, better, 1))
        if (a, a) in mixes:
            net.append(solved[mix] - np.maximum(solved[mixes[a, a]], solved[mixes[b, b]]))
    measures = {"gain": gain, "saving": saving, "net_gain": net}
    return {name: np.array(values).T for name, values in measures.items() if values}


@cache
def _relabellings(members: int) -> Floats:
    """A column for each permutation of the members, the identity first: the flat matrix that takes
    each pair to its image."""
    a, b = np.triu_indices(members, 1)
    position = np.zeros((members, members), np.intp)
    position[a, b] = position[b, a] = np.arange(len(a))
    orders = np.array(list(permutations(range(members))))
    images = np.eye(len(a))[position[orders[:, a], orders[:, b]]]
    return np.asarray(images.reshape(len(orders), -1).T)
