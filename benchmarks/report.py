"""Time and peak memory of `arena report` in text, from start to exit, on synthetic results.

python -m benchmarks.report [--small]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tabulate import tabulate

from harness.store.records import Ending, EntrantFacts, InstanceFacts, Limits, Run
from harness.store.writer import Writer
from solvers.outcome import Status

LIMIT_S = 60
# Entrants, instances, families. One family is the dearest: each instance is then resampled alone.
CASES = [(10, 100, 10), (100, 1_000, 50), (100, 10_000, 50), (100, 10_000, 1)]


def fill(folder: Path, entrants: int, size: int, families: int) -> None:
    import numpy as np

    random = np.random.default_rng(0)
    suite = [InstanceFacts(f"i{i}", f"hash{i}", f"f{i % families}") for i in range(size)]
    field = [EntrantFacts(f"entrant-{e}", f"solver-{e}", {"number": e}) for e in range(entrants)]
    with Writer(folder) as writer:
        writer.begin(suite, field, [0], Limits(cpu_s=LIMIT_S))
        for at, instance in enumerate(suite):
            times = random.lognormal(random.normal(3, 2), 1.5, entrants).clip(max=LIMIT_S).tolist()
            for entrant, spent in zip(field, times, strict=True):
                run = Run(Status.UNKNOWN, Ending.TIMEOUT, cpu_s=spent, wall_s=spent, memory_mb=50)
                run.nodes = run.checks = int(1000 * spent)
                if spent < LIMIT_S:
                    run.outcome, run.verified = Ending.SOLVED, at % 3 > 0
                    run.status = Status.SAT if run.verified else Status.UNSAT
                writer.add(instance.name, entrant.name, 0, run)


def measure(folder: Path) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and megabytes."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "harness", "report", str(folder)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("the report failed")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true", help="only 1,000 runs")
    rows = []
    for entrants, size, families in CASES[:1] if parser.parse_args().small else CASES:
        # Filled in another process, because a child inherits its parent's peak memory.
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as pool:
            pool.submit(fill, Path(folder), entrants, size, families).result()
            median = sorted(measure(Path(folder)) for _ in range(3))[1]
        rows.append((entrants * size, entrants, families, *median))
    headers = ("Runs", "Entrants", "Families", "Wall (s)", "CPU (s)", "Peak (MB)")
    print(tabulate(rows, headers, "pipe", floatfmt=".2f", intfmt=","))


if __name__ == "__main__":
    main()
