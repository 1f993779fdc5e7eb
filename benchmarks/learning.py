"""Clause learning beside the peers, on satisfaction instances of the competitions' own size.

python -m benchmarks.learning OFFICIAL CORPUS --out DIR [--entrants default vsids ...]

It takes `csp/` of the folder OFFICIAL and `competition/` of CORPUS. Each has an `expected.csv`.
Every run has 10 s of CPU time, and native runs are charged their start-up. The entrant `unlearnt`
is `default` without its learning arm, congruences and scouts. A fault of ours makes the exit
status 1.
"""

import argparse
import sys
from pathlib import Path

import pandas as pd

from benchmarks import corpus
from harness.experiment import Experiment
from harness.runner import run_experiment
from solvers.configuration.options import ROTATED_VALUES, ROTATION

UNLEARNT = {
    "config": f"{ROTATION}+{ROTATED_VALUES}",
    "options": {"congruences": False, "scout_after": 0},
}
OURS, LEARNERS = ["default", "vsids", "unlearnt"], ["cp-sat", "pumpkin"]
LIMIT_S = corpus.LIMIT_S


def expected_in(folder: Path, prefix: str) -> pd.DataFrame:
    rows = corpus.expected_in(folder)
    return rows[rows["file"].str.startswith(prefix)]


def experiment(expected: pd.DataFrame, entrants: list[str]) -> Experiment:
    keys = {"instances": list(expected["path"]), "entrants": entrants}
    tables = {"entrant": {"unlearnt": UNLEARNT}} if "unlearnt" in entrants else {}
    return Experiment.model_validate(keys | tables | {"limits": {"cpu_s": LIMIT_S}})


def decided(runs: pd.DataFrame) -> pd.DataFrame:
    official = runs[runs["file"].str.startswith("csp/")]
    parts = {
        "official": official,
        "known UNSAT": official[official["status_known"] == "UNSAT"],
        "competition": runs[runs["file"].str.startswith("competition/")],
        **{str(half): part for half, part in runs.groupby("half")},
    }
    counts = {
        f"{name}, of {part['file'].nunique()}": part.groupby("entrant")["solved"].sum()
        for name, part in parts.items()
    }
    times = corpus.times(runs)
    means = corpus.shifted_mean(times[times.notna().any(axis=1)], LIMIT_S)
    return pd.DataFrame(counts | {"mean time, s": means})


def show(runs: pd.DataFrame) -> None:
    print(decided(runs).to_markdown(floatfmt=".3g"), end="\n\n")
    times = corpus.times(runs).droplevel("family")
    for peer in times.columns.difference(OURS) if "default" in times else ():
        missed = times.index[times[peer].notna() & times["default"].isna()]
        print(f"Decided by {peer} and not by default: {', '.join(missed) or 'none'}")
    if {"default", "unlearnt", "vsids"} <= set(times.columns):
        idle = times[times["unlearnt"] <= times["vsids"].fillna(LIMIT_S)]
        means = corpus.shifted_mean(idle, LIMIT_S)
        ratio = means["default"] / means["unlearnt"]
        print(f"On the {len(idle)} where vsids is no faster, default takes {ratio:.2f} × as long")
    print("\nFaults\n", corpus.faults(runs).to_markdown(index=False), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("official", type=Path)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--out", type=Path, required=True, help="a second call resumes from here")
    parser.add_argument("--entrants", nargs="+", default=[*OURS, *LEARNERS, *corpus.RIVALS])
    options = parser.parse_args()
    sets = expected_in(options.official, "csp/"), expected_in(options.corpus, "competition/")
    expected = pd.concat(sets, ignore_index=True)
    run_experiment(experiment(expected, options.entrants), options.out)
    runs = corpus.runs_in(options.out, expected)
    show(runs)
    sys.exit(int(corpus.faults(runs)["entrant"].isin(OURS).any()))


if __name__ == "__main__":
    main()
