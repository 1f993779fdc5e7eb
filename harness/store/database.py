"""The SQLite file of a results folder: its schema, and opening it safely."""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from solvers.errors import InputError

FILE = "results.sqlite"
VERSION = 1
APPLICATION = 0x4152454E  # "AREN"
MALFORMED = (ValueError, TypeError, LookupError, zlib.error)  # from decoding what a row holds

# A rollback journal, not WAL: results often live on a cluster's network file system.
SCHEMA = f"""
BEGIN;
CREATE TABLE experiments (
    id INTEGER PRIMARY KEY, started TEXT NOT NULL, file TEXT NOT NULL, settings TEXT NOT NULL,
    versions TEXT NOT NULL, limits INTEGER NOT NULL REFERENCES limits, seeds TEXT NOT NULL,
    imported INTEGER NOT NULL);
CREATE TABLE instances (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, hash TEXT NOT NULL, family TEXT NOT NULL,
    path TEXT NOT NULL, kind TEXT, position INTEGER);
CREATE TABLE entrants (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, solver TEXT NOT NULL, definition TEXT NOT NULL,
    version TEXT NOT NULL, profile TEXT, interpreted INTEGER NOT NULL, position INTEGER);
CREATE TABLE limits (
    id INTEGER PRIMARY KEY, cpu_s REAL, wall_s REAL, memory_mb INTEGER, checks INTEGER,
    nodes INTEGER);
CREATE TABLE hardware (id INTEGER PRIMARY KEY, description TEXT NOT NULL);
CREATE TABLE runs (
    id INTEGER PRIMARY KEY, current INTEGER NOT NULL,
    experiment INTEGER NOT NULL REFERENCES experiments,
    instance INTEGER NOT NULL REFERENCES instances, entrant INTEGER NOT NULL REFERENCES entrants,
    seed INTEGER NOT NULL, limits INTEGER NOT NULL REFERENCES limits,
    hardware INTEGER NOT NULL REFERENCES hardware, status TEXT NOT NULL, outcome TEXT NOT NULL,
    objective INTEGER, verified INTEGER NOT NULL, cpu_s REAL, wall_s REAL, memory_mb REAL,
    nodes INTEGER, fails INTEGER, checks INTEGER, restarts INTEGER, stopped_by TEXT,
    message TEXT NOT NULL, violated INTEGER);
CREATE TABLE details (
    run INTEGER PRIMARY KEY REFERENCES runs, bounds TEXT NOT NULL, plays TEXT NOT NULL,
    command TEXT NOT NULL, descent TEXT NOT NULL, log BLOB NOT NULL);
CREATE TABLE hashes (path BLOB PRIMARY KEY, stamp TEXT NOT NULL, hash TEXT NOT NULL);
PRAGMA application_id = {APPLICATION};
PRAGMA user_version = {VERSION};
COMMIT;
"""


@contextmanager
def explained(folder: Path, *damage: type[Exception]) -> Iterator[None]:
    """Turns SQLite's errors, and the others that mean `damage` here, into one message."""
    errors: tuple[type[Exception], ...] = (sqlite3.DatabaseError, *damage)
    try:
        yield
    except errors as error:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            cause = f"{error}; the stored runs are safe: make room and run again"
        elif name.startswith(("SQLITE_BUSY", "SQLITE_CANTOPEN", "SQLITE_READONLY")):
            cause = str(error)
        else:
            sign = str(error).partition("\n")[0][:200]
            cause = f"the results are damaged ({sign})"
        raise InputError(f"{folder / FILE}: {cause}") from error


def connect(folder: Path, *, create: bool = False) -> sqlite3.Connection:
    path = folder / FILE
    if not create and not path.is_file():
        raise InputError(f"{folder}: not a results folder: {_what_instead(folder)}")
    # Readers too open it for writing where they may, to roll back a killed runner's transaction.
    address = f"{path.absolute().as_uri()}?mode={'rwc' if create else 'rw'}"
    with explained(folder, UnicodeError):
        database = sqlite3.connect(address, uri=True, timeout=600)
        try:
            database.execute("PRAGMA trusted_schema = OFF")
            if database.execute("SELECT count(*) FROM sqlite_master").fetchone() == (0,):
                if not create:
                    raise InputError(f"{folder}: holds no results yet")
                database.executescript(SCHEMA)
            _check_format(database, path)
        except BaseException:
            database.close()
            raise
    return database


def _what_instead(folder: Path) -> str:
    if folder.name == FILE:
        return "name the folder that holds this file"
    if folder.is_file():
        return "it is a file; `arena run` and `arena import` make such folders"
    if inside := sorted(str(path.parent) for path in folder.glob(f"*/{FILE}")):
        return f"name one inside it, such as {', '.join(inside[:5])}"
    return f"it has no {FILE}" if folder.is_dir() else "no such folder"


def _check_format(database: sqlite3.Connection, path: Path) -> None:
    if database.execute("PRAGMA application_id").fetchone() != (APPLICATION,):
        raise InputError(f"{path}: this database was not written by arena")
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version != VERSION:
        raise InputError(
            f"{path}: format {version} is from a newer version of arena; "
            f"this one reads format {VERSION}"
        )


@contextmanager
def reading(folder: Path) -> Iterator[sqlite3.Connection]:
    """One consistent view of a folder, also while a runner writes to it."""
    with closing(connect(folder)) as database, explained(folder, *MALFORMED):
        database.execute("PRAGMA query_only = ON")
        database.execute("BEGIN")
        yield database
