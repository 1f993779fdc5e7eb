"""Which domain a file belongs to."""

from contextlib import suppress
from pathlib import Path

from harness import xcsp
from harness.domains.base import ProblemDomain
from harness.domains.flow_shop import read_flow_shops
from harness.domains.max_csp import MaxCsp, MaxSat
from harness.domains.routing import is_solomon, read_solomon, read_vrplib
from harness.domains.text import lines_of
from harness.domains.tours import read_tours
from harness.domains.tsplib import Tsplib, is_tsplib
from harness.terminal import say
from harness.xcsp.files import plain_suffix
from harness.xcsp.limits import MalformedError
from solvers.errors import InputError


def read(path: Path | str) -> list[ProblemDomain]:
    """The file's instances: one, but for a collection of flow shops. Raises InputError."""
    path = Path(path)
    if xcsp.is_instance_file(path):
        return [(MaxSat if plain_suffix(path) == ".cnf" else MaxCsp)(xcsp.read(path))]
    try:
        lines = lines_of(path)
        if plain_suffix(path) == ".tsp" or is_tsplib(lines):
            file = Tsplib(lines)
            kind = file.choice("TYPE", ("TSP", "VRPTW", "CVRPTW")) if "TYPE" in file.keys else "TSP"
            return [read_tours(file) if kind == "TSP" else read_vrplib(file)]
        if is_solomon(lines):
            return [read_solomon(lines)]
        return [*read_flow_shops(lines, lambda what: say(f"{path}: {what}"))]
    except MalformedError as error:
        raise InputError(f"{path}: {error}") from error


def is_domain_file(path: Path) -> bool:
    """Of the files in a folder: a `.txt` counts if it is mostly numbers, and so is no README."""
    if plain_suffix(path) == ".txt":
        with suppress(InputError):
            lines = lines_of(path)
            return 2 * sum(line.is_data for line in lines) > len(lines)
    return plain_suffix(path) in (".tsp", ".vrp", ".fsp")
