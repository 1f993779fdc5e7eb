"""Whether the mix that `arena pairs` recommends beats the best single arm on unseen families.

python -m benchmarks.mixing SUITE... --out DIR [--time-limit S] [--seeds N] [--deals N]

This is one step of `arena study p-complementarity`. Alone it affords a longer limit, since it runs
only the six arms and the mixes that their runs suggest. `DIR/arms` then suits `benchmarks.auto`.

What is recommended depends on which families fall into a fold together, so `--deals` deals them
several times. The first deal is the study's own.
"""

import argparse
from itertools import combinations
from pathlib import Path

import pandas as pd
from tabulate import tabulate

from harness.analysis.resampling import generator
from harness.analysis.significance import ALPHA
from harness.studies.complementarity.plan import ARMS
from harness.studies.complementarity.recommendation import recommended
from harness.studies.complementarity.screening import kept, screen
from harness.studies.steps import Stages, standalone


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", nargs="+")
    parser.add_argument("--out", type=Path, required=True, help="the same folder resumes")
    parser.add_argument("--time-limit", type=float, default=3)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--deals", type=int, default=1, help="of the families into folds")
    arguments = parser.parse_args()
    if arguments.deals < 1:
        parser.error("--deals: expected 1 or more")
    experiment = standalone(arguments.suite, arguments.time_limit, arguments.seeds)
    experiment = experiment.model_copy(update={"entrants": list(ARMS)})
    arms = kept(screen(experiment, ARMS, arguments.out / "screening", None), ARMS, experiment)
    stages = Stages(arms.experiment, arguments.out / "arms", None)
    random, frames = generator(), []
    for deal in range(arguments.deals):
        _, found = recommended(stages, dict.fromkeys(combinations(ARMS, 2)), random)
        (table,) = found.tables.values()
        # PAR2 counts what any mix so far solved, so only savings are comparable across deals.
        par2 = table.frame["par2"]
        frames.append(table.frame.assign(deal=deal + 1, saved=par2.iloc[0] - par2))
    deals = pd.concat(frames)
    summary = deals.groupby("arms", as_index=False).agg(
        solved=("solved", "mean"),
        saved=("saved", "mean"),
        least=("saved", "min"),
        most=("saved", "max"),
        median_p=("p_value", "median"),
        significant=("p_value", lambda p_values: (p_values < ALPHA).sum()),
    )
    tables = (tabulate(frame.to_dict("records"), "keys") for frame in (deals, summary))
    print(arms.words, *tables, sep="\n\n")


if __name__ == "__main__":
    main()
