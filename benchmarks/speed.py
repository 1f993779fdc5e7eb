"""Every speed target in one table, after the details of each benchmark.

python -m benchmarks.speed CORPUS --out DIR

The first call takes about an hour. Later ones keep the peers' runs on the corpus, and ours until
the engine changes. The exit status is 1 if a target is missed.
"""

import argparse
import sys
from pathlib import Path

from tabulate import tabulate

from benchmarks import choosing, commands, corpus, loading, same_tree, users_classes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="as for benchmarks.corpus")
    parser.add_argument("--out", type=Path, required=True, help="keeps the runs on the corpus")
    options = parser.parse_args()
    runs = corpus.measure(options.corpus, options.out, corpus.ENTRANTS, corpus.LIMIT_S)
    corpus.show(runs, corpus.LIMIT_S)
    rows = corpus.targets(runs)
    for benchmark in same_tree, loading, commands, choosing, users_classes:
        rows += benchmark.targets()
    table = [(*row, "yes" if holds else "NO") for *row, holds in rows]
    print(tabulate(table, ["On", "Target", "Measured", "Holds"], "github", disable_numparse=True))
    sys.exit(int(not all(holds for *_, holds in rows)))


if __name__ == "__main__":
    main()
