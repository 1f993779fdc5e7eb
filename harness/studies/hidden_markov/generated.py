"""Small random instances of the paper's four domains, as the text of their usual files."""

from math import ceil, dist
from random import Random


def files() -> dict[str, str]:
    return {
        "max-sat-150.cnf": _formula(Random(0), 150, 900),
        "tour-300.tsp": _cities(Random(0), 300),
        "flow-shop-30x10.txt": _flow_shop(Random(0), 30, 10),
        "routing-60.txt": _customers(Random(0), 60),
    }


def _formula(random: Random, variables: int, clauses: int) -> str:
    """Far too many clauses to satisfy, so that a search never ends."""
    rows = [
        [*(x * random.choice((-1, 1)) for x in random.sample(range(1, variables + 1), 3)), 0]
        for _ in range(clauses)
    ]
    return _text(f"p cnf {variables} {clauses}", rows)


def _cities(random: Random, count: int) -> str:
    rows = [[city + 1, random.randrange(10_000), random.randrange(10_000)] for city in range(count)]
    heading = f"TYPE: TSP\nDIMENSION: {count}\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION"
    return _text(heading, rows)


def _flow_shop(random: Random, jobs: int, machines: int) -> str:
    rows = [[random.randint(1, 99) for _ in range(jobs)] for _ in range(machines)]
    return _text(f"{jobs} {machines}", rows)


def _customers(random: Random, count: int) -> str:
    rows = [[0, 35, 35, 0, 0, 300, 0]]
    for number in range(1, count + 1):
        place = random.randrange(71), random.randrange(71)
        away = ceil(dist(place, (35, 35)))
        due = random.randint(away, 290 - away)
        rows.append([number, *place, random.randint(1, 30), max(0, due - 60), due, 10])
    columns = "CUST NO. XCOORD. YCOORD. DEMAND READY TIME DUE DATE SERVICE TIME"
    return _text(f"VEHICLE\nNUMBER CAPACITY\n{count} 200\nCUSTOMER\n{columns}", rows)


def _text(heading: str, rows: list[list[int]]) -> str:
    return "\n".join([heading, *(" ".join(map(str, row)) for row in rows), ""])
