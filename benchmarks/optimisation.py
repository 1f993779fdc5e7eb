"""Optimisation beside the peers, on instances of the competitions' own size.

python -m benchmarks.optimisation OFFICIAL --out DIR [--sets cop25 ...] [--entrants default ...]

OFFICIAL holds `cop25/`, `cop23/`, `models/` and `expected.csv`. Each set has its own results folder
in DIR, and a second call resumes. Native runs are charged their start-up. The set `all` gives every
file 2 s, for `default` alone. The set `levers` has the tuning families of the other sets, for
`default` with and without each lever. A fault of ours makes the exit status 1.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import corpus
from harness.experiment import Experiment
from harness.runner import run_experiment
from harness.store import load
from harness.store.records import family_of

LIMITS_S = {"cop25": 20.0, "models": 10.0, "cop23": 20.0, "long": 240.0, "all": 2.0, "levers": 5.0}
WITHOUT: dict[str, dict[str, object]] = {
    "no-neighbourhoods": {"neighbourhood": 0},
    "only-rand": {"around": "rand"},
    **{f"no-{option}": {option: False} for option in ("probing", "cores", "relaxation")},
    "no-scouts": {"scout_after": 0},
}
OURS_ONLY = {"all": [corpus.OURS], "levers": [corpus.OURS, *WITHOUT]}


def instances(official: Path, name: str) -> pd.DataFrame:
    """The rows of `expected.csv` that a set holds."""
    rows = corpus.expected_in(official)
    rows["sample"] = pd.read_csv(official / "expected.csv")["sample"]
    if name == "all":
        return rows
    if name == "levers":
        rows = pd.concat(instances(official, one) for one in ("cop25", "cop23", "models"))
        return rows[rows["file"].map(family_of).map(corpus.half_of) == "tuning"]
    if name == "long":
        both = pd.concat(instances(official, track) for track in ("cop25", "cop23"))
        return both[_places(both)[0] == 1].iloc[::4]
    rows = rows[rows["file"].str.startswith(f"{name}/")]
    if name == "cop23":
        place, size = _places(rows)
        return rows[(place == 0) | (place == size // 2) | (place == size - 1)]
    return rows[rows["sample"] == 1] if name == "cop25" else rows


def _places(rows: pd.DataFrame) -> tuple["pd.Series[int]", "pd.Series[int]"]:
    """Each instance's place among those of its model, and how many those are."""
    files = rows["file"].groupby([Path(file).name.partition("-")[0] for file in rows["file"]])
    return files.cumcount(), files.transform("size")


def experiment(expected: pd.DataFrame, entrants: list[str], limit: float) -> Experiment:
    keys = {"instances": list(expected["path"]), "entrants": entrants}
    tables = {e: {"config": corpus.OURS, "options": WITHOUT[e]} for e in entrants if e in WITHOUT}
    return Experiment.model_validate(keys | {"entrant": tables, "limits": {"cpu_s": limit}})


def standing(runs: pd.DataFrame, limit: float) -> pd.DataFrame:
    """The gap is |bound − official| over the larger of the two: 0 at or beyond the official bound,
    and 1 without a solution."""
    valid = runs["outcome"].isin(["solved", "timeout", "out of memory"])
    found, known = runs["objective"].astype(float).where(valid), runs["objective_known"]
    excess = np.where(runs["kind"] == "max", -1, 1) * (found - known)
    gap = (excess / np.maximum(found.abs(), known.abs())).clip(0, 1).mask(excess == 0, 0)
    columns = {
        "decided": runs["solved"].astype(bool),
        "no solution": runs["optimises"] & found.isna() & ~runs["solved"].astype(bool),
    }
    table = pd.DataFrame(columns).groupby(runs["entrant"]).sum()
    if known.notna().any():
        table["known bound reached"] = (excess <= 0).groupby(runs["entrant"]).sum()
        table["mean gap"] = gap.fillna(1).where(known.notna()).groupby(runs["entrant"]).mean()
    return table.assign(points=corpus.optimisation(runs, limit)["points"])


def false_duals(out: Path, runs: pd.DataFrame) -> pd.DataFrame:
    duals = load(out).dual_bounds().rename(columns={"objective": "dual"})
    both = runs.merge(duals.drop_duplicates("run", keep="last")[["run", "dual"]], on="run")
    beyond = np.where(both["kind"] == "max", -1, 1) * (both["dual"] - both["objective_known"]) > 0
    return pd.DataFrame(both.loc[beyond, ["file", "entrant", "dual", "objective_known"]])


def show(name: str, runs: pd.DataFrame) -> None:
    for title, part in [("all families", runs), *runs.groupby("half")]:
        print(f"{name}, {title}: {part['file'].nunique()} instances at {LIMITS_S[name]:g} s")
        print(standing(part, LIMITS_S[name]).to_markdown(floatfmt=".3g"), end="\n\n")
    print("Faults", corpus.faults(runs).to_markdown(index=False), sep="\n", end="\n\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("official", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--sets", nargs="+", choices=LIMITS_S, default=list(LIMITS_S))
    parser.add_argument("--entrants", nargs="+")
    options = parser.parse_args()
    faulty = False
    for name in options.sets:
        expected = instances(options.official, name)
        entrants = options.entrants or OURS_ONLY.get(name, corpus.ENTRANTS)
        run_experiment(experiment(expected, entrants, LIMITS_S[name]), options.out / name)
        runs = corpus.runs_in(options.out / name, expected)
        show(name, runs)
        refuted = false_duals(options.out / name, runs)
        print("Dual bounds that a known solution beats", refuted.to_markdown(index=False), sep="\n")
        faulty |= corpus.OURS in {*corpus.faults(runs)["entrant"], *refuted["entrant"]}
    sys.exit(int(faulty))


if __name__ == "__main__":
    main()
