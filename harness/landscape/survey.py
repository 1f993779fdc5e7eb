"""Runs every sampler on one problem."""

from dataclasses import dataclass
from math import ceil, inf, log10, sqrt

import numpy as np
import pandas as pd

from harness.landscape import reweighting
from harness.landscape.sampling import (
    COLDEST,
    FROZEN,
    NARROW,
    STARTS,
    Counts,
    Ladder,
    Sampler,
    moments,
)
from solvers.errors import InputError
from solvers.model.domain import Domain
from solvers.model.problem import Problem

MAX_CONSTRAINTS = 1_000_000  # each rung has a histogram over all costs
COMMON, TOLERANCE = 1e-6, 0.1  # a cost with this share of the space should be this near, in log10
_INDEPENDENT = 10_000
_SETTLED = 1_000  # steps a variable, past which a large error comes from a cost being rare
_MOST_REPEATS = 10


@dataclass(frozen=True, eq=False)
class Landscape:
    """`density` has a row for each cost reached: cost, visits, log10_count, error, binomial.
    `extrapolated` has cost and log10_count below those. `samplers` has sampler, start, samples,
    begin, mean, deviation, low and high, and `trajectories` has sampler, start, step and cost."""

    variables: int
    constraints: int
    log10_size: float
    tightness: float
    kappa: float
    samples: int
    temperatures: list[float]
    dropped: int  # temperatures whose histograms did not join the others
    density: pd.DataFrame
    extrapolated: pd.DataFrame
    samplers: pd.DataFrame
    trajectories: pd.DataFrame

    @property
    def moments(self) -> tuple[float, float]:
        """The mean and standard deviation of the estimated density."""
        costs, shares = self.density["cost"], 10 ** (self.density["log10_count"] - self.log10_size)
        mean = float(costs @ shares)
        return mean, sqrt((costs - mean) ** 2 @ shares)

    @property
    def binomial(self) -> tuple[float, float]:
        return binomial_moments(self.constraints, self.tightness)

    @property
    def rough(self) -> Domain:
        return Domain.of(_rough(self.density, self.log10_size)["cost"].tolist())

    @property
    def unreached(self) -> Domain:
        reached = self.density["cost"].tolist()
        ends = zip([-1, *reached], [*reached, self.constraints + 1], strict=True)
        return Domain.union((low + 1, high - 1) for low, high in ends)


def binomial_moments(constraints: int, tightness: float) -> tuple[float, float]:
    return constraints * tightness, sqrt(constraints * tightness * (1 - tightness))


def survey(
    problem: Problem, *, seed: int = 0, samples: int | None = None, coldest: float | None = None
) -> Landscape:
    """`samples` are the steps at each temperature, down to ±`coldest`. It never enumerates."""
    if samples is not None and not 100 <= samples <= 10**12:
        raise InputError(f"the number of samples must be from 100 to 10^12, not {samples}")
    if coldest is not None and not 0.01 <= coldest < inf:
        raise InputError(f"the coldest temperature must be at least 0.01, not {coldest}")
    groups = (getattr(constraint, "arguments", [()]) for constraint in problem.constraints)
    if (count := sum(map(len, groups))) > MAX_CONSTRAINTS:
        raise InputError(f"{count:,} constraints: a landscape takes at most {MAX_CONSTRAINTS:,}")
    sampler = Sampler(problem, seed)
    chosen, samples = samples, samples or sampler.affordable()
    log10_size = sum(log10(domain.size) for domain in problem.domains)

    draws = min(max(4 * samples // sampler.sweep, 30), _INDEPENDENT)
    visits, blames = sampler.independent(draws)
    # With few constraints, only a colder chain stays at the costs next to the rarest.
    coldest = coldest or (FROZEN if moments(visits)[1] < NARROW else COLDEST)
    known = np.array(sampler.layout.tightness)
    tightness = np.where(np.isnan(known), blames, known)
    mean_tightness = float(tightness.mean()) if count else 0.0
    with np.errstate(divide="ignore", invalid="ignore"):
        kappa = float(np.log10(1 / (1 - tightness)).sum() / np.float64(log10_size))

    rows, paths = [{"sampler": "random", "start": "", **described(visits)}], []
    for start in STARTS:
        indices = sampler.start(start, samples)
        for name in ("N1", "N2"):
            trajectory, visits = sampler.walk(indices, samples, name == "N2")
            names = {"sampler": f"{name} walk", "start": start}
            rows.append({**names, "begin": trajectory[0], **described(visits)})
            paths += [{**names, "step": step, "cost": cost} for step, cost in trajectory.items()]

    whole, ladder, density = _metropolis(sampler, samples, coldest, log10_size)
    errors = _rough(density, log10_size)["error"]
    if not chosen and len(errors) and samples >= _SETTLED * sampler.sweep:
        samples *= min(ceil((4 * errors.max() / TOLERANCE) ** 2), _MOST_REPEATS)
        whole, ladder, density = _metropolis(sampler, samples, coldest, log10_size)
    model = (
        reweighting.log10_binomial(count, density["cost"].to_numpy(), mean_tightness) + log10_size
    )
    return Landscape(
        variables=len(problem.domains),
        constraints=count,
        log10_size=log10_size,
        tightness=mean_tightness,
        kappa=kappa,
        samples=samples,
        temperatures=[1 / beta for beta in ladder.betas.tolist() if beta],
        dropped=len(whole.betas) - len(ladder.betas),
        density=density.assign(binomial=np.where(np.isfinite(model), model, np.nan)),
        extrapolated=reweighting.extrapolated(density, count),
        samplers=pd.DataFrame(rows),
        trajectories=pd.DataFrame(paths),
    )


def _metropolis(
    sampler: Sampler, samples: int, coldest: float, log10_size: float
) -> tuple[Ladder, Ladder, pd.DataFrame]:
    """All the rungs, those that could be joined, and their density."""
    whole = sampler.ladder(samples, coldest)
    ladder = reweighting.connected(whole)
    return whole, ladder, reweighting.density(ladder, log10_size)


def _rough(density: pd.DataFrame, log10_size: float) -> pd.DataFrame:
    """The costs that may be common, and whose two standard errors pass the tolerance."""
    margin = 2 * density["error"]
    common = density["log10_count"] + margin > log10_size + log10(COMMON)
    return density[common & (margin > TOLERANCE)]


def described(visits: Counts) -> dict[str, object]:
    mean, deviation = moments(visits)
    low, high = np.flatnonzero(visits)[[0, -1]].tolist()
    return {"samples": visits.sum(), "mean": mean, "deviation": deviation, "low": low, "high": high}
