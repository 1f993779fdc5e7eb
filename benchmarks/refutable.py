"""Unsatisfiable instances, one kind of constraint each, for comparing solvers on one tree."""

import random
from collections.abc import Callable, Iterable
from itertools import combinations, product


def _instance(variables: int, values: int, constraints: Iterable[str]) -> str:
    return (
        '<instance format="XCSP3" type="CSP">\n'
        f'<variables><array id="x" size="[{variables}]"> 0..{values - 1} </array></variables>\n'
        f"<constraints>\n{''.join(constraints)}</constraints>\n</instance>\n"
    )


def _listed(scope: Iterable[int]) -> str:
    return " ".join(f"x[{i}]" for i in scope)


def random_tables(seed: int, n: int, d: int, arity: int, count: int, allowed: float) -> str:
    rng = random.Random(seed)
    tuples = list(product(range(d), repeat=arity))

    def table(scope: tuple[int, ...]) -> str:
        rows = sorted(rng.sample(tuples, int(allowed * len(tuples))))
        supports = "".join(f"({','.join(map(str, row))})" for row in rows)
        return (
            f"<extension><list>{_listed(scope)}</list><supports>{supports}</supports></extension>\n"
        )

    return _instance(n, d, map(table, rng.sample(list(combinations(range(n), arity)), count)))


def distances(seed: int, n: int, d: int, count: int) -> str:
    """Pairs of variables must be further apart than a random gap."""
    rng = random.Random(seed)
    pairs = rng.sample(list(combinations(range(n), 2)), count)
    rows = "".join(f"<args>{_listed(pair)} {rng.randint(1, 3)}</args>\n" for pair in pairs)
    return _instance(n, d, [f"<group><intension>gt(dist(%0,%1),%2)</intension>{rows}</group>"])


def market_split(seed: int, n: int, count: int) -> str:
    """Each of several random knapsacks over the same items must be exactly half full."""
    rng = random.Random(seed)

    def half_full(weights: list[int]) -> str:
        return (
            f"<sum><list>x[]</list><coeffs>{' '.join(map(str, weights))}</coeffs>"
            f"<condition>(eq,{sum(weights) // 2})</condition></sum>\n"
        )

    return _instance(n, 2, [half_full(rng.choices(range(1, 100), k=n)) for _ in range(count)])


def random_cliques(seed: int, n: int, d: int, arity: int, count: int) -> str:
    rng = random.Random(seed)
    scopes = [sorted(rng.sample(range(n), arity)) for _ in range(count)]
    return _instance(n, d, [f"<allDifferent>{_listed(scope)}</allDifferent>\n" for scope in scopes])


CLASSES: dict[str, Callable[[int], str]] = {
    "binary-tight": lambda seed: random_tables(seed, 36, 17, 2, 340, 0.71),
    "binary-dense": lambda seed: random_tables(seed, 32, 15, 2, 496, 0.83),
    "binary-wide": lambda seed: random_tables(seed, 28, 80, 2, 115, 0.31),
    "n-ary": lambda seed: random_tables(seed, 17, 8, 4, 42, 0.37),
    "intension": lambda seed: distances(seed, 50, 18, 520),
    "sums": lambda seed: market_split(seed, 26, 4),
    "allDifferent": lambda seed: random_cliques(seed, 50, 8, 5, 85),
}
