"""What a folder holds from before, for those who decide what is left to run."""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import astuple
from typing import Any, NamedTuple

from harness.store.records import Limits

LIMITS = ("cpu_s", "wall_s", "memory_mb", "checks", "nodes")


class Former(NamedTuple):
    """An entrant that is not in the current experiment."""

    row: int
    name: str
    definition: dict[str, Any]
    version: str


def former_instances(database: sqlite3.Connection) -> list[tuple[int, str]]:
    """The row and name of each instance that is not in the current experiment."""
    return database.execute("SELECT id, name FROM instances WHERE position IS NULL").fetchall()


def former_entrants(database: sqlite3.Connection) -> list[Former]:
    query = "SELECT id, name, definition, version FROM entrants WHERE position IS NULL"
    rows = database.execute(query)
    return [Former(row, name, json.loads(text), version) for row, name, text, version in rows]


def limits_by_row(database: sqlite3.Connection) -> dict[int, list[Any]]:
    """In the order of `LIMITS`, and then the cores."""
    rows = database.execute(f"SELECT id, {', '.join(LIMITS)}, cores FROM limits")
    return {row: values for row, *values in rows}


def all_runs(database: sqlite3.Connection) -> Iterator[tuple[Any, ...]]:
    """Oldest first: id, current, the rows of its instance and entrant, seed, the row of its
    limits, outcome, stopped_by, and then what it used of each of `LIMITS`."""
    return database.execute(
        f"""SELECT id, current, instance, entrant, seed, limits, outcome, stopped_by,
            {", ".join(LIMITS)} FROM runs WHERE NOT confirming ORDER BY id"""
    )


def tried_to_confirm(database: sqlite3.Connection, entrant: int, limits: Limits) -> set[str]:
    """The hashes of the instances on which `arena confirm` ran this entrant, with these limits."""
    same = {row for row, values in limits_by_row(database).items() if (*values,) == astuple(limits)}
    query = """SELECT hash, limits FROM runs JOIN instances ON instance = instances.id
               WHERE confirming AND entrant = ?"""
    return {stored for stored, row in database.execute(query, (entrant,)) if row in same}


def runs_after(database: sqlite3.Connection, after: int) -> Iterator[tuple[Any, ...]]:
    """The runs past an id, oldest first: id, the instance's hash, the entrant's row, seed, the row
    of its limits, outcome, stopped_by, plays as JSON or None, verified, objective, violated,
    the instance's kind, and what it used of `LIMITS`."""
    return database.execute(
        f"""SELECT runs.id, hash, entrant, seed, limits, outcome, stopped_by, plays,
                   verified, objective, violated, kind, {", ".join(LIMITS)}
            FROM runs JOIN instances ON instance = instances.id LEFT JOIN details ON run = runs.id
            WHERE runs.id > ? AND NOT confirming ORDER BY runs.id""",
        (after,),
    )
