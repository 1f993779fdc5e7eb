"""Joins the histograms of several temperatures into one density of states, in logarithms."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import gammaln, logsumexp, softmax, xlog1py, xlogy

from harness.landscape.sampling import Counts, Ladder

Floats = NDArray[np.float64]
LN_10 = np.log(10)
_LEAST_OVERLAP = 0.02
_EDGE_COSTS, _EDGE_ERROR = 8, 0.3


def connected(ladder: Ladder) -> Ladder:
    """The rungs that a chain of overlapping histograms ties to beta = 0. Past a gap, as at a
    phase transition, the scale of a histogram cannot be known."""
    shares = ladder.visits.sum(axis=0) / ladder.visits[:, 0].sum()
    gaps = np.flatnonzero(np.minimum(shares[1:], shares[:-1]).sum(axis=1) < _LEAST_OVERLAP)
    pieces = np.searchsorted(gaps, np.arange(len(shares)))
    kept = pieces == pieces[ladder.betas == 0]
    return Ladder(ladder.betas[kept], ladder.costs, ladder.visits[:, kept])


def density(ladder: Ladder, log10_size: float) -> pd.DataFrame:
    """For each cost reached: `visits`, `log10_count`, and its standard `error`, which comes from
    leaving out one block of the run at a time."""
    reached = ladder.visits.any(axis=(0, 1))
    blocks, costs, betas = ladder.visits[:, :, reached], ladder.costs[reached], ladder.betas
    whole = blocks.sum(axis=0)
    means = whole @ costs / whole.sum(axis=1)
    guess = np.r_[0, np.cumsum(np.diff(betas) * (means[1:] + means[:-1]) / 2)]
    shares, energies = _join(whole, costs, betas, guess)
    others = np.array([_join(whole - block, costs, betas, energies)[0] for block in blocks])
    # A cost that only one block reached is absent from one estimate: it counts as 1/e of the whole.
    deviations = np.where(np.isfinite(others), others - shares, -1.0)
    return pd.DataFrame(
        {
            "cost": costs,
            "visits": whole.sum(axis=0),
            "log10_count": shares / LN_10 + log10_size,
            "error": np.sqrt((len(blocks) - 1) * deviations.var(axis=0)) / LN_10,
        }
    )


def _join(visits: Counts, costs: Counts, betas: Floats, guess: Floats) -> tuple[Floats, Floats]:
    """The log of each cost's share of the space, and each rung's free energy. The multi-histogram
    equations say that a convex function is flat, so Newton's method solves them."""
    by_cost, by_rung = visits.sum(axis=0) / visits.sum(), visits.sum(axis=1) / visits.sum()
    exponents = (np.log(by_rung) + guess)[:, None] - np.outer(betas, costs)
    scale = logsumexp(exponents, axis=0)
    exponents -= scale

    def loss(shift: Floats) -> tuple[float, Floats]:
        shifted = exponents + shift[:, None]
        # The free energies are known up to a constant, which the last term pins down.
        value = by_cost @ logsumexp(shifted, axis=0) - by_rung @ shift + shift.mean() ** 2 / 2
        return value, softmax(shifted, axis=0) @ by_cost - by_rung + shift.mean() / len(shift)

    def curvature(shift: Floats) -> Floats:
        weights = softmax(exponents + shift[:, None], axis=0)
        spread = np.diag(weights @ by_cost) - (weights * by_cost) @ weights.T
        return np.asarray(spread + 1 / len(shift) ** 2)

    start = np.zeros(len(betas))
    shift = minimize(loss, start, method="trust-exact", jac=True, hess=curvature, tol=1e-9).x
    with np.errstate(divide="ignore"):
        logs = np.log(by_cost) - scale - logsumexp(exponents + shift[:, None], axis=0)
    return logs - logsumexp(logs), guess + shift


def log10_choices(constraints: int, costs: Counts) -> Floats:
    ways = gammaln(constraints + 1) - gammaln(costs + 1) - gammaln(constraints - costs + 1)
    return np.asarray(ways / LN_10)


def log10_binomial(constraints: int, costs: Counts, tightness: float) -> Floats:
    """scipy.stats has it too, but takes longer to import than a small survey takes."""
    chance = xlogy(costs, tightness) + xlog1py(constraints - costs, -tightness)
    return np.asarray(log10_choices(constraints, costs) + chance / LN_10)


def extrapolated(reached: pd.DataFrame, constraints: int) -> pd.DataFrame:
    """A guess at each cost below the lowest reached: the binomial curve that fits the lowest costs
    that are well estimated. Empty if there are too few of those."""
    edge = reached[reached["error"] < _EDGE_ERROR].head(_EDGE_COSTS)
    costs = np.arange(reached["cost"].min() if len(edge) == _EDGE_COSTS else 0)
    if not len(costs):
        return pd.DataFrame({"cost": costs, "log10_count": np.zeros(0)})
    known = edge["cost"].to_numpy()
    line = np.polyfit(known, edge["log10_count"] - log10_choices(constraints, known), 1)
    counts = np.polyval(line, costs) + log10_choices(constraints, costs)
    return pd.DataFrame({"cost": costs, "log10_count": counts})
