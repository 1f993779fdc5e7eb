"""The thesis's grid of value orders (section 5.5.10), which took 11 hours there: 144,000 runs.

python -m benchmarks.thesis_grid [--quick] [--jobs N]
"""

import argparse
import time
from tempfile import TemporaryDirectory

from harness.experiment import Experiment
from harness.runner import run_experiment
from harness.store import load
from harness.studies.classic.suites import VALUE_ORDERS, VARIABLE_ORDERS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a tenth of the size")
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    axis, count = "0.05:1:0.05", 1 if arguments.quick else 10
    experiment = Experiment.model_validate(
        {
            "generate": {"model": "F", "n": 20, "m": 10, "p1": axis, "p2": axis, "count": count},
            "entrants": [
                f"{x}+{value}" for x in VARIABLE_ORDERS for value in ("rand", *VALUE_ORDERS)
            ],
            "profile": "classic",
            "limits": {"checks": 10_000_000, "memory_mb": 512},
        }
    )
    with TemporaryDirectory() as folder:
        began = time.perf_counter()
        run_experiment(experiment, folder, arguments.jobs, quiet=True)
        seconds = time.perf_counter() - began
        runs = load(folder).runs
    assert len(runs) == 14_400 * count
    assert set(runs["outcome"]) <= {"solved", "out of checks"}
    assert runs["verified"][runs["status"] == "SAT"].all()
    print(f"{len(runs):,} runs: {seconds:.1f} s (target {18 * count}) with {arguments.jobs} jobs")
    print(f"{len(runs) / seconds:,.0f} runs a second, generation, checking and storage included")
    print(f"{runs['solved'].mean():.2%} solved; {runs['checks'].mean():,.0f} checks on average")


if __name__ == "__main__":
    main()
