"""The default configuration beside the peers, each with its own defaults, on real instances.

python -m benchmarks.corpus CORPUS --out DIR [--entrants default ace ...] [--time-limit 10]

CORPUS holds the instances and `expected.csv`, with the columns file, status and objective. Any run
that contradicts that file, crashes or is unsupported is listed, and makes the exit status 1.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from harness.analysis.competition import cop_ranking
from harness.analysis.grid import Grid
from harness.experiment import Experiment
from harness.runner import run_experiment
from harness.store import load
from harness.store.hashes import digest

SHIFT_S = 1.0


def faults(runs: pd.DataFrame) -> pd.DataFrame:
    claimed, known = runs["status"].astype(str), runs["status_known"]
    sign = np.where(runs["kind"] == "max", -1, 1)
    excess = (sign * (runs["objective"] - runs["objective_known"])).astype(float)
    contradicts = (
        (claimed.isin(["SAT", "OPTIMUM"]) & (known == "UNSAT"))
        | ((claimed == "UNSAT") & known.isin(["SAT", "OPTIMUM"]))
        | ((known == "OPTIMUM") & ((excess < 0) | ((excess > 0) & (claimed == "OPTIMUM"))))
    )
    broken = ~runs["outcome"].isin(["solved", "timeout", "out of memory"])
    return pd.DataFrame(
        runs.loc[contradicts | broken, ["file", "entrant", "status", "outcome", "message"]]
    )


def satisfaction(runs: pd.DataFrame, limit: float) -> pd.DataFrame:
    """The mean leaves out what all entrants decide within a second, and what none decides."""
    timed = runs.assign(time=runs["cpu_s"].where(runs["solved"].astype(bool)))
    times = timed.pivot(index="file", columns="entrant", values="time")
    telling = times[times.notna().any(axis=1) & ~(times <= 1).all(axis=1)].fillna(limit)
    decidable = times.loc[runs.loc[runs["status_known"].notna(), "file"].unique()]
    return pd.DataFrame(
        {
            f"decided, of {len(times)}": times.count(),
            f"of the {len(decidable)} with a known answer": decidable.count(),
            f"shifted geometric mean over {len(telling)}, s": (
                (telling + SHIFT_S).map(np.log).mean().map(np.exp) - SHIFT_S
            ),
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--out", type=Path, required=True, help="a second call resumes from here")
    parser.add_argument("--entrants", nargs="+", default=["default", "ace", "choco", "cosoco"])
    parser.add_argument("--time-limit", type=float, default=10)
    options = parser.parse_args()
    expected = pd.read_csv(options.corpus / "expected.csv", usecols=["file", "status", "objective"])
    files = [options.corpus / file for file in expected["file"]]
    keys = {"instances": list(map(str, files)), "entrants": options.entrants}
    run_experiment(
        Experiment.model_validate(keys | {"limits": {"cpu_s": options.time_limit}}), options.out
    )
    expected["instance_hash"] = [digest(file) for file in files]
    runs = load(options.out).runs.merge(expected, on="instance_hash", suffixes=("", "_known"))
    runs = runs.drop_duplicates(["file", "entrant"])
    deciding = runs["kind"] == "csp"
    print(satisfaction(runs[deciding], options.time_limit).to_markdown(floatfmt=".3g"), end="\n\n")
    print(
        cop_ranking(Grid.of(runs[~deciding], options.time_limit)).to_markdown(index=False),
        end="\n\n",
    )
    found = faults(runs)
    print(found.to_markdown(index=False) if len(found) else "No run contradicts expected.csv.")
    sys.exit(int((found["entrant"] == "default").any()))


if __name__ == "__main__":
    main()
