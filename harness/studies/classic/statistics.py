"""The thesis's statistics (its appendix A), on tables with a column of costs for each entrant."""

import numpy as np
import pandas as pd

from harness.analysis.significance import welch, welch_p
from harness.training.result.measures import margin

ALPHA = 0.10
NO_WINNER = "none"
HARDEST = 50  # how many instances count as the hardest


def below(a: "pd.Series[float]", b: "pd.Series[float]") -> float:
    """The p-value of Welch's test that a's mean is below b's."""
    return welch_p(np.asarray(a, np.float64), np.asarray(b, np.float64))


def winners(checks: pd.DataFrame, points: pd.DataFrame) -> pd.DataFrame:
    """At each point, the entrant whose mean is significantly below that of every other."""
    groups = checks.groupby([points[key] for key in points])
    means = groups.mean()
    mean, spread, count = means.to_numpy(), groups.std().to_numpy(), groups.count().to_numpy()
    best = mean.argmin(axis=1)[:, None]
    own = (np.take_along_axis(values, best, axis=1) for values in (mean, spread, count))
    beaten = (welch(*own, mean, spread, count)[1] < ALPHA).sum(axis=1)
    names = np.where(beaten == checks.shape[1] - 1, checks.columns[best[:, 0]], NO_WINNER)
    return means.index.to_frame(index=False).assign(winner=names)


def hardest(checks: pd.DataFrame, count: int) -> pd.DataFrame:
    """Each entrant's own greatest costs."""
    return pd.DataFrame({name: checks[name].nlargest(count).to_numpy() for name in checks})


def intervals(checks: pd.DataFrame) -> pd.DataFrame:
    """Each entrant's median, and its mean with a 95% interval, cut off at 0."""
    mean, half = checks.mean(), np.array([margin(checks[name].to_numpy()) for name in checks])
    columns = {"median": checks.median(), "mean": mean}
    columns |= {"mean_low": (mean - half).clip(lower=0), "mean_high": mean + half}
    return pd.DataFrame(columns).rename_axis("entrant").reset_index()


def boxes(checks: pd.DataFrame) -> pd.DataFrame:
    """Least, quartiles and greatest; notches that do not overlap show different medians."""
    table = checks.quantile([0, 0.25, 0.5, 0.75, 1]).T
    table.columns = pd.Index(["least", "q25", "median", "q75", "greatest"])
    half = 1.57 * (table["q75"] - table["q25"]) / np.sqrt(checks.count())
    table = table.assign(notch_low=table["median"] - half, notch_high=table["median"] + half)
    return table.rename_axis("entrant").reset_index()


def lower_medians(checks: pd.DataFrame) -> list[tuple[str, str]]:
    """Each pair of entrants where the first's notch lies wholly below the second's."""
    table = boxes(checks)
    apart = np.less.outer(table["notch_high"].to_numpy(), table["notch_low"].to_numpy())
    return [(checks.columns[a], checks.columns[b]) for a, b in np.argwhere(apart)]


def unbeaten(checks: pd.DataFrame) -> list[str]:
    """The entrants that no other is significantly below, from the least mean up."""
    checks = checks[checks.mean().sort_values(kind="stable").index]
    each = [
        np.asarray(values, np.float64) for values in (checks.mean(), checks.std(), checks.count())
    ]
    p_values = welch(*(values[:, None] for values in each), *each)[1]
    return list(checks.columns[np.flatnonzero(~(p_values < ALPHA).any(axis=0))])


def crossover(satisfiable: "pd.Series[float]") -> float:
    """Where a share, indexed by tightness, first falls through one half; NaN if it does not."""
    x, y = satisfiable.dropna().index.to_numpy(), satisfiable.dropna().to_numpy()
    for at in np.flatnonzero((y[:-1] >= 0.5) & (y[1:] < 0.5)):
        return float(x[at] + (x[at + 1] - x[at]) * (y[at] - 0.5) / (y[at] - y[at + 1]))
    return np.nan
