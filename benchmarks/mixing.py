"""Whether the mix that `arena pairs` recommends beats the best single arm on unseen families.

python -m benchmarks.mixing SUITE... --out DIR [--time-limit S] [--seeds N]

This is one step of `arena study p-complementarity`. Alone it affords a longer limit, since it runs
only the six arms and the mixes that their runs suggest. `DIR/arms` then suits `benchmarks.auto`.
"""

import argparse
from itertools import combinations
from pathlib import Path

from tabulate import tabulate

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
    arguments = parser.parse_args()
    experiment = standalone(arguments.suite, arguments.time_limit, arguments.seeds)
    experiment = experiment.model_copy(update={"entrants": list(ARMS)})
    arms = kept(screen(experiment, ARMS, arguments.out / "screening", None), ARMS, experiment)
    stages = Stages(arms.experiment, arguments.out / "arms", None)
    _, found = recommended(stages, dict.fromkeys(combinations(ARMS, 2)))
    (table,) = found.tables.values()
    print(arms.words, *found.conclusions, sep="\n")
    print(tabulate(table.frame.to_dict("records"), "keys"))


if __name__ == "__main__":
    main()
