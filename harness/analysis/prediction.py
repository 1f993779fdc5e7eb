"""Whether p predicts what a pair gains, when interleaved, over its better member."""

from collections.abc import Mapping, Sequence
from itertools import combinations, permutations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.analysis.complementarity import p_in_samples, p_of_pairs, standard_ranks
from harness.analysis.grid import Floats, Grid
from harness.analysis.resampling import RESAMPLES, Units

Mixes = Mapping[tuple[str, str], str]  # the entrant that interleaves a and b, for a = b too


def gains(grid: Grid, members: Sequence[str], mixes: Mixes) -> pd.DataFrame:
    """Each pair's p and gains on all instances, then the controls: a heuristic with itself.

    A control's p is that between the heuristic and the control: the noise floor.
    """
    units = Units.single(grid)
    whole = np.ones((1, len(units)), np.float32)
    alone = grid.of_entrants(members)
    both = [*combinations(members, 2), *((name, name) for name in members)]
    measures = _gains(grid, units, whole, both, mixes)
    floors = [p_of_pairs(grid.of_entrants([name, mixes[name, name]]))[0] for name in members]
    table = pd.DataFrame(both, columns=["a", "b"]).assign(
        control=[a == b for a, b in both],
        p=[*p_of_pairs(alone), *floors],
        **{name: values[0] for name, values in measures.items()},
    )
    table["net_gain"] = table["net_gain"].mask(table["control"])
    return table.sort_values(["control", "p"], ascending=[True, False], ignore_index=True)


def correlations(grid: Grid, members: Sequence[str], mixes: Mixes) -> pd.DataFrame:
    """Spearman's ρ between p and each measure of gain, over the pairs.

    `rho_same` takes both from the same runs, whose luck they share. `rho` is the mean over random
    halvings, with p from one half and the gain from the other. Pairs that share a member are not
    independent, so the one-sided p-value relabels the members in every way (Mantel's test).
    """
    units, alone = Units.of(grid), grid.of_entrants(members)
    halves = units.subsets(len(units) // 2, RESAMPLES)
    whole = np.ones((1, len(units)), np.float32)
    both = list(combinations(members, 2))
    p = standard_ranks(p_in_samples(alone, units, np.vstack([whole, halves])))
    relabelled = _relabellings(len(members))
    rows = []
    for measure, values in _gains(grid, units, np.vstack([whole, 1 - halves]), both, mixes).items():
        gain = standard_ranks(values)
        agreement = p[1:].T @ gain[1:] / RESAMPLES
        null = agreement[relabelled, np.arange(len(both))].sum(axis=1)
        rows.append(
            {
                "measure": measure,
                "rho": agreement.trace(),
                "p_value": (null >= agreement.trace() - 1e-12).mean(),
                "rho_same": p[0] @ gain[0],
            }
        )
    return pd.DataFrame(rows)


def _gains(
    grid: Grid,
    units: Units,
    samples: NDArray[np.float32],
    both: Sequence[tuple[str, str]],
    mixes: Mixes,
) -> dict[str, Floats]:
    """Three measures of gain, each sample × pair."""

    def totals(values: np.ndarray) -> dict[str, Floats]:
        sums = units.totals(grid.seed_mean(values)) @ samples.T
        return dict(zip(grid.entrants, sums, strict=True))

    solved, par2 = totals(grid.solved), totals(grid.penalised(2))
    gain, saving, net = [], [], []
    for a, b in both:
        mix, better = mixes[a, b], np.minimum(par2[a], par2[b])
        gain.append(solved[mix] - np.maximum(solved[a], solved[b]))
        saving.append((better - par2[mix]) / np.where(better, better, 1))
        net.append(solved[mix] - np.maximum(solved[mixes[a, a]], solved[mixes[b, b]]))
    return {"gain": np.array(gain).T, "saving": np.array(saving).T, "net_gain": np.array(net).T}


def _relabellings(members: int) -> NDArray[np.intp]:
    """For each permutation of the members, where it takes each pair."""
    a, b = np.triu_indices(members, 1)
    position = np.zeros((members, members), np.intp)
    position[a, b] = position[b, a] = np.arange(len(a))
    orders = np.array(list(permutations(range(members))))
    return np.asarray(position[orders[:, a], orders[:, b]])
