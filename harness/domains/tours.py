"""The symmetric travelling salesman problem."""

from collections.abc import Callable, Sequence
from functools import cached_property
from math import acos, ceil, cos, sqrt, trunc

import numpy as np

from harness.domains.base import ProblemDomain, nearest, others, require_each_once
from harness.domains.tsplib import Tsplib
from solvers.local import tour

MAX_CITIES = 100_000
MAX_TABULATED = 2_000
NEIGHBOURS = 10
Point = Sequence[float]


def _squared(a: Point, b: Point) -> float:
    dx, dy = a[0] - b[0], a[1] - b[1]
    return dx * dx + dy * dy


def _radians(angle: float) -> float:
    """From degrees and minutes as DDD.MM. The published optima rest on this value of π."""
    return 3.141592 * (trunc(angle) + 5 * (angle - trunc(angle)) / 3) / 180


def _on_earth(a: Point, b: Point) -> int:
    north, east, other_north, other_east = map(_radians, (*a, *b))
    across = cos(east - other_east)
    cosine = (1 + across) * cos(north - other_north) - (1 - across) * cos(north + other_north)
    return int(6378.388 * acos(max(-1, min(1, cosine / 2))) + 1)


_RULES: dict[str, Callable[[Point, Point], int]] = {
    "EUC_2D": lambda a, b: int(sqrt(_squared(a, b)) + 0.5),
    "CEIL_2D": lambda a, b: ceil(sqrt(_squared(a, b))),
    "ATT": lambda a, b: ceil(sqrt(_squared(a, b) / 10)),
    "GEO": _on_earth,
}
_TRIANGLES = [
    f"{half}{diagonal}_{by}"
    for half in ("UPPER", "LOWER")
    for diagonal in ("", "_DIAG")
    for by in ("ROW", "COL")
]


class TravellingSalesman(ProblemDomain):
    """A solution lists the cities, numbered from 0. `rows` are their coordinates or, under the
    rule EXPLICIT, their distances."""

    title = "tours"
    climbers, mutations, ruins = tour.CLIMBERS, tour.MUTATIONS, tour.RUINS

    def __init__(self, rows: Sequence[Point], rule: str = "EUC_2D") -> None:
        self.rows, self.rule = rows, rule

    def distance(self, a: int, b: int) -> int:
        if self.rule == "EXPLICIT":
            return int(self.rows[a][b])
        return _RULES[self.rule](self.rows[a], self.rows[b])

    def cost(self, values: Sequence[int]) -> int:
        require_each_once(values, range(len(self.rows)), "city")
        return sum(self.distance(values[at - 1], city) for at, city in enumerate(values))

    def start(self, seed: int) -> tour.Tour:
        return tour.Tour(self._cities, seed)

    @cached_property
    def _cities(self) -> tour.Cities:
        if self.rule not in ("GEO", "EXPLICIT"):
            return tour.Cities(self.rule, self.rows, [], nearest(self.rows, NEIGHBOURS))
        cities = range(len(self.rows))
        matrix = [self.distance(a, b) for a in cities for b in cities]
        ranked = np.reshape(matrix, (len(cities), -1)).argsort(kind="stable")
        return tour.Cities(self.rule, [], matrix, others(ranked, NEIGHBOURS))


def read_tours(file: Tsplib) -> TravellingSalesman:
    file.allow(("EDGE_WEIGHT_FORMAT", "EDGE_WEIGHT_SECTION"))
    rule = file.choice("EDGE_WEIGHT_TYPE", [*_RULES, "EXPLICIT"])
    count = file.dimension(3, MAX_TABULATED if rule in ("GEO", "EXPLICIT") else MAX_CITIES)
    if rule == "EXPLICIT":
        return TravellingSalesman(_matrix(file, count), rule)
    if "EDGE_WEIGHT_SECTION" in file.keys:
        file.line("EDGE_WEIGHT_SECTION").fail(f"distances are listed, though their type is {rule}")
    return TravellingSalesman(file.table("NODE_COORD_SECTION", count, "x", "y"), rule)


def _matrix(file: Tsplib, count: int) -> list[list[int]]:
    form = file.choice("EDGE_WEIGHT_FORMAT", ["FULL_MATRIX", *_TRIANGLES])
    heading = file.line("EDGE_WEIGHT_SECTION")
    weights = [one for line in file.section("EDGE_WEIGHT_SECTION") for one in line.integers()]
    given = np.ones((count, count), bool)
    if form != "FULL_MATRIX":
        given = np.triu(given, int("DIAG" not in form))
        if form.startswith("UPPER") != form.endswith("ROW"):
            given = given.T
    if len(weights) != given.sum():
        heading.fail(f"{form} of {count} cities has {given.sum()} distances, not {len(weights)}")
    matrix = np.zeros((count, count), int)
    matrix[given] = weights
    matrix = np.where(given, matrix, matrix.T)
    for a, b in np.argwhere(matrix != matrix.T)[:1] + 1:
        heading.fail(f"the distance from {a} to {b} is not that from {b} to {a}")
    rows: list[list[int]] = matrix.tolist()
    return rows
