"""Vehicle routing with time windows: the fewest vehicles, and then the least distance."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, pairwise
from math import ceil, dist
from typing import NamedTuple

from harness.domains.base import ProblemDomain, nearest, require_each_once
from harness.domains.text import Line, numbered
from harness.domains.tsplib import Tsplib
from harness.xcsp.limits import MalformedError, within
from solvers.local import route_plan
from solvers.local.routes import Routes

MAX_CUSTOMERS = 10_000
MAX_DISTANCE = 10**10  # of all round trips together
NEIGHBOURS = 100
TOLERANCE = 1e-6
Plan = Sequence[Sequence[int]]
_SIZES = re.compile(r"\b(?:number|capacity|(?<!of\W)(?<!the\W)vehicles)\b")


class Site(NamedTuple):
    x: float
    y: float
    demand: float
    ready: float
    due: float  # for the service to begin
    service: float


class VehicleRouting(ProblemDomain):
    """Site 0 is the depot, and a solution lists each route's customers. A `vehicle` costs more
    than the distance of any solution."""

    title = "routing"
    climbers, mutations, ruins = route_plan.CLIMBERS, route_plan.MUTATIONS, route_plan.RUINS

    def __init__(self, sites: Sequence[Site], capacity: float, fleet: float) -> None:
        within(len(sites) - 1, MAX_CUSTOMERS, "customers")
        if len(sites) < 2 or sites[0].demand:
            raise MalformedError("expected a depot with no demand, and then the customers")
        self.sites, self.capacity, self.fleet = sites, capacity, fleet
        alone = [[customer] for customer in range(1, len(sites))]
        self.vehicle = ceil(self._distance(alone)) + 1
        within(self.vehicle, MAX_DISTANCE, "for the round trips to all customers")
        for number, site in enumerate(sites):
            if min(site.demand, site.service, site.due - site.ready) < 0:
                raise MalformedError(f"site {number} has a negative demand, service or window")
        for route in alone:
            if fault := self._fault(route):
                raise MalformedError(f"no vehicle can serve customer {route[0]}: {fault}")

    def cost(self, values: Plan) -> float:
        require_each_once(chain(*values), range(1, len(self.sites)), "customer")
        for fault in filter(None, map(self._fault, values)):
            raise ValueError(fault)
        return len(values) * self.vehicle + self._distance(values)

    def measures(self, values: Plan) -> dict[str, float]:
        return {"vehicles": len(values), "distance": self._distance(values)}

    def shortfall(self, values: Plan) -> str:
        return f"more vehicles than the fleet's {self.fleet:g}" * (len(values) > self.fleet)

    def start(self, seed: int) -> route_plan.RoutePlan:
        routes = Routes(self.sites, self.capacity, self.vehicle)
        return route_plan.RoutePlan(routes, self._near, seed)

    @cached_property
    def _near(self) -> list[list[int]]:
        return nearest([site[:2] for site in self.sites[1:]], NEIGHBOURS)

    def _legs(self, route: Sequence[int]) -> list[float]:
        return [dist(self.sites[a][:2], self.sites[b][:2]) for a, b in pairwise([0, *route, 0])]

    def _distance(self, plan: Plan) -> float:
        return sum(sum(self._legs(route)) for route in plan)

    def _fault(self, route: Sequence[int]) -> str:
        if sum(self.sites[customer].demand for customer in route) > self.capacity + TOLERANCE:
            return "the load is above the capacity"
        time = self.sites[0].ready + self.sites[0].service
        for number, leg in zip([*route, 0], self._legs(route), strict=True):
            site = self.sites[number]
            if time + leg > site.due + TOLERANCE:
                return f"it is late at {f'customer {number}' if number else 'the depot'}"
            time = max(time + leg, site.ready) + site.service
        return ""


def is_solomon(lines: Sequence[Line]) -> bool:
    return any(re.search(r"(?i)\bcapacity\b|x.?coord", line.text) for line in lines)


def read_solomon(lines: Sequence[Line]) -> VehicleRouting:
    """The fleet and the capacity are in a row under their headings, or each beside its own."""
    sizes: list[float] = []
    rows: list[Line] = []
    headings: list[str] = []
    for line in lines:
        if len(sizes) < 2:
            headings += _SIZES.findall(line.text.lower())
        if beside := re.fullmatch(r"(?i)(?:vehicle )?(?:number|capacity)\W+([0-9].*)", line.text):
            sizes += Line(line.number, beside[1]).amounts()
        elif line.is_data and not sizes:
            sizes = line.amounts(2, "vehicles, capacity")
        elif line.is_data or rows:
            rows.append(line)
        elif len(line.words) >= 7:
            _require_columns(line)
    if len(sizes) != 2:
        raise MalformedError("expected the number of vehicles, and then their capacity")
    first = int(all(row.words[0] != "0" for row in rows))
    if first and rows and rows[0].numbers(7, "number, " + ", ".join(Site._fields))[3]:
        rows[0].fail("expected the depot, with no demand")
    sites = [Site(*row) for row in numbered(rows, first, Site._fields)]
    turned = "capacity" in headings and headings[-1] != "capacity"
    fleet, capacity = reversed(sizes) if turned else sizes
    return VehicleRouting(sites, capacity, fleet)


def _require_columns(heading: Line) -> None:
    named = re.findall(r"x.?coord|y.?coord|demand|ready|due|service", heading.text.lower())
    order = [word[0] if "coord" in word else word for word in named]
    if len(order) > 3 and order != [field for field in Site._fields if field in order]:
        heading.fail(f"expected the columns in the order number, {', '.join(Site._fields)}")


def read_vrplib(file: Tsplib) -> VehicleRouting:
    sections = ("DEMAND_SECTION", "TIME_WINDOW_SECTION", "SERVICE_TIME_SECTION", "DEPOT_SECTION")
    file.allow(("VEHICLES", "CAPACITY", "SERVICE_TIME", *sections))
    file.choice("EDGE_WEIGHT_TYPE", ["EUC_2D"])
    count = file.dimension(2, MAX_CUSTOMERS + 1)
    if "DEPOT_SECTION" in file.keys:
        depots = [one for line in file.section("DEPOT_SECTION") for one in line.numbers()]
        if depots not in ([1], [1, -1]):
            file.line("DEPOT_SECTION").fail("expected one depot, node 1")

    def amount(key: str) -> float:
        return file.line(key).amounts(1, key)[0]

    usual = amount("SERVICE_TIME") if "SERVICE_TIME" in file.keys else 0.0
    tables = (
        file.table("NODE_COORD_SECTION", count, "x", "y"),
        file.table("DEMAND_SECTION", count, "demand"),
        file.table("TIME_WINDOW_SECTION", count, "ready", "due"),
        file.table("SERVICE_TIME_SECTION", count, "service")
        if "SERVICE_TIME_SECTION" in file.keys
        else [[0.0], *[[usual]] * (count - 1)],
    )
    sites = [Site(*chain(*rows)) for rows in zip(*tables, strict=True)]
    fleet = amount("VEHICLES") if "VEHICLES" in file.keys else count
    return VehicleRouting(sites, amount("CAPACITY"), fleet)
