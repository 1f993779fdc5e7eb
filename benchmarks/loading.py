"""How long reading and verifying take, and how much memory, on generated or given instances.

python -m benchmarks.loading [--size N] [FILE ...]
"""

import argparse
import random
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from resource import RUSAGE_SELF, getrusage
from tempfile import TemporaryDirectory

from tabulate import tabulate

from harness.verify import verify
from harness.xcsp import read

# In every generated instance, giving each variable its own index modulo 100 is a solution.
VALUES = 100


def pairs(size: int) -> Iterator[tuple[int, int]]:
    rng, variables = random.Random(0), size // 10
    for _ in range(size):
        a = rng.randrange(variables)
        yield a, (a + rng.randrange(1, VALUES)) % variables


def xcsp3(size: int, constraints: str) -> str:
    return (
        f'<instance format="XCSP3" type="CSP"><variables><array id="x" size="[{size // 10}]">'
        f" 0..{VALUES - 1} </array></variables><constraints>{constraints}</constraints></instance>"
    )


def group(size: int) -> str:
    rows = "".join(f"<args> x[{a}] x[{b}] </args>\n" for a, b in pairs(size))
    return xcsp3(size, f"<group><intension> ne(%0,%1) </intension>{rows}</group>")


def separate_constraints(size: int) -> str:
    rows = (f"<intension> ne(x[{a}],x[{b}]) </intension>\n" for a, b in pairs(size))
    return xcsp3(size, "".join(rows))


def table(size: int) -> str:
    rng = random.Random(0)
    rows = "".join(f"({','.join(map(str, rng.choices(range(VALUES), k=5)))})" for _ in range(size))
    body = f"<list> x[0..4] </list><supports> {rows}(0,1,2,3,4) </supports>"
    return xcsp3(size, f"<extension>{body}</extension>")


def xcsp2(size: int) -> str:
    variables = "".join(f'<variable name="V{i}" domain="D"/>\n' for i in range(size // 10))
    rows = "".join(f'<constraint scope="V{a} V{b}" reference="R"/>\n' for a, b in pairs(size))
    equal = "|".join(f"{value} {value}" for value in range(VALUES))
    return (
        f'<instance><domains><domain name="D">0..{VALUES - 1}</domain></domains>'
        f"<variables>{variables}</variables><relations>"
        f'<relation name="R" arity="2" semantics="conflicts">{equal}</relation></relations>'
        f"<constraints>{rows}</constraints></instance>"
    )


GENERATORS: list[Callable[[int], str]] = [group, separate_constraints, table, xcsp2]


def generate(generator: Callable[[int], str], size: int, path: Path) -> None:
    path.write_text(generator(size))


def measure(path: Path, has_known_solution: bool) -> list[object]:
    start = time.process_time()
    problem = read(path)
    read_s, verify_s = time.process_time() - start, None
    if has_known_solution:
        start = time.process_time()
        violation = verify(problem, [index % VALUES for index in range(len(problem.names))])
        verify_s = time.process_time() - start
        if violation:
            raise SystemExit(f"{path.name}: {violation}")
    peak_mb = getrusage(RUSAGE_SELF).ru_maxrss / 1024
    return [
        path.name,
        path.stat().st_size / 1e6,
        len(problem.constraints),
        read_s,
        verify_s,
        peak_mb,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--size", type=int, default=1000, help="thousands of constraints or tuples")
    options = parser.parse_args()
    # A new process for each step, so that the peak memory is that step's own.
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        rows = [pool.submit(measure, path, False).result() for path in options.files]
        for generator in [] if options.files else GENERATORS:
            path = Path(folder, f"{generator.__name__}.xml")
            pool.submit(generate, generator, 1000 * options.size, path).result()
            rows.append(pool.submit(measure, path, True).result())
    headers = ["instance", "file MB", "objects", "read CPU s", "verify CPU s", "peak MB"]
    print(tabulate(rows, headers, tablefmt="github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
