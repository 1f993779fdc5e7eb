"""The one process that writes to a results folder."""

import fcntl
import json
import os
import sqlite3
import time
import zlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from harness.store.database.connection import FILE, MALFORMED, connect, copy_in_memory, explained
from harness.store.records import EntrantFacts, InstanceFacts, Limits, Run
from solvers.errors import InputError

LOCK = "runner.lock"
# The fields of a `Run` that are stored as they are, and those stored as JSON among its details.
_OF_RUN = (
    *("objective", "verified", "cpu_s", "wall_s", "memory_mb", "nodes", "fails", "checks"),
    *("restarts", "stopped_by", "message", "violated", "start_up_s", "saved_s"),
    *("clauses", "clause_length", "clause_lbd"),
)
_DETAILS = ("bounds", "plays", "command", "descent", "dual_bounds")


def require_ours(folder: Path) -> None:
    """Refuses a place that already holds something other than results."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file, not a results folder")
    names = {path.name for path in folder.glob("[!.]*")}
    if names and not names & {FILE, LOCK}:
        raise InputError(f"{folder}: holds other files and no results; choose an empty folder")


def is_running(folder: Path) -> bool:
    if not (folder / LOCK).exists():
        return False
    with (folder / LOCK).open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


class Writer:
    """Call `begin`, then `add` for each run. Leaving the `with` block commits.

    With `scratch`, it works on a copy in memory and the folder stays as it is.
    """

    def __init__(self, folder: Path, *, scratch: bool = False) -> None:
        require_ours(folder)
        self.folder = folder
        self._lock = None
        self._file: os.stat_result | None = None
        self._hardware: dict[str, int] = {}
        self._kinds: set[int] = set()
        self._role = {"current": True}  # of the runs that are added
        if scratch:
            self.database = copy_in_memory(folder)
            return
        folder.mkdir(parents=True, exist_ok=True)
        self._lock = (folder / LOCK).open("a")
        try:
            self._acquire(self._lock.fileno())
            self.database = connect(folder)
            self._file = (folder / FILE).stat()
        except BaseException:
            self._lock.close()
            raise

    def _acquire(self, lock: int) -> None:
        for _ in range(10):  # `is_running` holds the lock for an instant
            try:
                return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                time.sleep(0.02)
        raise InputError(f"{self.folder}: another arena is already running in this folder")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        try:
            with explained(self.folder):
                if error is None:
                    self.database.commit()
                elif isinstance(error, sqlite3.DatabaseError):
                    raise error
        except InputError:
            self._require_in_place()
            raise
        else:
            if isinstance(error, OSError | InputError):
                self._require_in_place()
        finally:
            self.database.close()
            if self._lock:
                self._lock.close()

    def _require_in_place(self) -> None:
        """SQLite takes a folder that has moved for a failing or a read-only disk."""
        path = self.folder / FILE
        if self._file and not (path.exists() and os.path.samestat(self._file, path.stat())):
            raise InputError(
                f"{self.folder}: was moved or deleted during the run. If it was moved, it holds "
                "the runs that had finished: go on with --out and its new place"
            )

    def begin(
        self,
        instances: Sequence[InstanceFacts],
        entrants: Sequence[EntrantFacts],
        seeds: Sequence[int],
        limits: Limits,
        *,
        file: str = "",
        settings: Mapping[str, Any] | None = None,
        versions: Mapping[str, str] | None = None,
        imported: bool = False,
        changed: Callable[[Mapping[str, str]], list[str]] = lambda _: [],
    ) -> None:
        """Makes this the folder's current experiment. `file` is the experiment file's text.

        `changed` says which of a stored entrant's programs are no longer what they were.
        """
        execute = self.database.execute
        if execute("SELECT 1 FROM experiments WHERE imported OR ?", (imported,)).fetchone():
            raise InputError(f"{self.folder}: already holds other results; choose an empty folder")
        self.instance_ids = self._enrol("instances", ["hash"], [vars(one) for one in instances])
        rows = list(map(_entrant_row, entrants))
        stored = execute("SELECT id, programs FROM entrants").fetchall()
        with explained(self.folder, *MALFORMED):
            self._programs = {row: dict(json.loads(programs)) for row, programs in stored}
            self.changed_programs = {row: changed(seen) for row, seen in self._programs.items()}
        outdated = {row for row, names in self.changed_programs.items() if names}
        self.entrant_ids = self._enrol("entrants", ["definition", "version"], rows, outdated)
        self._limits = self._row("limits", asdict(limits))
        self._experiment = self._insert(
            "experiments",
            {
                "started": datetime.now(UTC).isoformat(timespec="seconds"),
                "file": file,
                "settings": json.dumps(settings or {}),
                "versions": json.dumps(versions or {}),
                "limits": self._limits,
                "seeds": json.dumps(list(seeds)),
                "imported": imported,
            },
        )

    def begin_confirming(
        self,
        entrant: EntrantFacts,
        limits: Limits,
        changed: Callable[[Mapping[str, str]], list[str]],
    ) -> None:
        """In place of `begin`: the experiment stays, and the runs added only check its claims."""
        execute = self.database.execute
        self.instance_ids = dict(execute("SELECT name, id FROM instances WHERE position NOTNULL"))
        values = _entrant_row(entrant)
        query = f"SELECT id, programs FROM entrants WHERE {_matching(values)}"
        with explained(self.folder, *MALFORMED):
            self._programs = {row: dict(json.loads(seen)) for row, seen in execute(query, values)}
            same = [row for row, seen in self._programs.items() if not changed(seen)]
        self.entrant_ids = {entrant.name: same[0] if same else self._insert("entrants", values)}
        self._limits = self._row("limits", asdict(limits))
        (self._experiment,) = execute("SELECT max(id) FROM experiments").fetchone()
        self._role = {"current": False, "confirming": True}

    def admit(self, entrant: EntrantFacts) -> int:
        """Lets `add` store the runs of an entrant outside the experiment. Returns its row."""
        values = _entrant_row(entrant)
        same = self.database.execute(f"SELECT id FROM entrants WHERE {_matching(values)}", values)
        row = next((row for (row,) in same.fetchall() if not self.changed_programs.get(row)), None)
        self.entrant_ids[entrant.name] = row or self._insert("entrants", values)
        return self.entrant_ids[entrant.name]

    def _enrol(
        self,
        table: str,
        identity: list[str],
        rows: Sequence[Mapping[str, Any]],
        outdated: Collection[int] = (),
    ) -> dict[str, int]:
        """Finds each row again by its identity, so that a renamed one keeps its runs."""
        stored: dict[tuple[str, ...], dict[int, str]] = {}
        query = f"SELECT id, name, {', '.join(identity)} FROM {table}"
        for number, name, *key in self.database.execute(query):
            if number not in outdated:
                stored.setdefault(tuple(key), {})[number] = name
        self.database.execute(f"UPDATE {table} SET position = NULL")
        ids: dict[str, int] = {}
        for same_name in (True, False):
            for row in rows:
                free = stored.get(tuple(row[column] for column in identity), {})
                found = (n for n, name in free.items() if name == row["name"] or not same_name)
                if row["name"] not in ids and (number := next(found, None)):
                    ids[row["name"]] = number
                    del free[number]
        for position, row in enumerate(rows):
            values = {k: v for k, v in row.items() if v is not None} | {"position": position}
            if number := ids.get(row["name"]):
                changes = ", ".join(f"{column} = :{column}" for column in values)
                self.database.execute(f"UPDATE {table} SET {changes} WHERE id = {number}", values)
            else:
                ids[row["name"]] = self._insert(table, values)
        return ids

    def _insert(self, table: str, values: Mapping[str, Any]) -> int:
        marks = ", ".join("?" * len(values))
        query = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks})"
        return self.database.execute(query, tuple(values.values())).lastrowid or 0

    def _row(self, table: str, values: Mapping[str, Any]) -> int:
        query = f"SELECT id FROM {table} WHERE {_matching(values)}"
        found = self.database.execute(query, values).fetchone()
        return int(found[0]) if found else self._insert(table, values)

    def add(
        self, instance: str, entrant: str, seed: int, run: Run, limits: Limits | None = None
    ) -> int:
        """Stores a run under the names given to `begin`, and returns its id. It had the limits
        given there, unless these are others."""
        row = self.instance_ids[instance]
        if run.hardware not in self._hardware:
            self._hardware[run.hardware] = self._row("hardware", {"description": run.hardware})
        if run.kind and row not in self._kinds:
            self._kinds.add(row)
            self.database.execute("UPDATE instances SET kind = ? WHERE id = ?", (run.kind, row))
        number = self._insert(
            "runs",
            {
                **self._role,
                "experiment": self._experiment,
                "instance": row,
                "entrant": self.entrant_ids[entrant],
                "seed": seed,
                "limits": self._row("limits", asdict(limits)) if limits else self._limits,
                "hardware": self._hardware[run.hardware],
                "status": run.status.value,
                "outcome": run.outcome.value,
                # sqlite3 binds None slowly, and it is the default.
                **{name: value for name in _OF_RUN if (value := getattr(run, name)) is not None},
            },
        )
        if run.log or any(getattr(run, column) for column in _DETAILS):
            texts = {column: json.dumps(getattr(run, column)) for column in _DETAILS}
            log = zlib.compress(run.log.encode(errors="replace"), 1)
            self._insert("details", {"run": number, **texts, "log": log})
        return number

    def programs(self, entrant: str) -> dict[str, str]:
        return self._programs.setdefault(self.entrant_ids[entrant], {})

    def add_programs(self, entrant: str, seen: Mapping[str, str]) -> None:
        if seen.keys() - (known := self.programs(entrant)).keys():
            known |= seen
            query = "UPDATE entrants SET programs = ? WHERE id = ?"
            self.database.execute(query, (json.dumps(known), self.entrant_ids[entrant]))

    def mark(self, runs: Iterable[int], *, current: bool) -> None:
        """Says whether these runs belong to the current experiment."""
        query = f"UPDATE runs SET current = {int(current)} WHERE id = ?"
        self.database.executemany(query, ((run,) for run in runs))

    def commit(self) -> None:
        self.database.commit()


def _matching(values: Mapping[str, Any]) -> str:
    return " AND ".join(f"{column} IS :{column}" for column in values)


def _entrant_row(entrant: EntrantFacts) -> dict[str, Any]:
    row = asdict(entrant) | {"definition": json.dumps(entrant.definition, sort_keys=True)}
    del row["programs"]  # they come with the runs
    return row
