"""The selectors' runs on instances that are no CSP. Each is stored as a file, for resuming."""

import json
from collections.abc import Sequence
from concurrent.futures import Executor
from hashlib import sha256
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from harness.domains import search
from harness.domains.searching import checked
from harness.studies.hidden_markov.suite import Instance
from solvers.configuration.users import blaming
from solvers.errors import InputError
from solvers.support.build import fingerprint

VERSION = 1


def race(
    instances: Sequence[Instance],
    selectors: Sequence[str],
    seeds: int,
    cpu_s: float,
    folder: Path,
    pool: Executor,
) -> pd.DataFrame:
    """A row a run: domain, instance, entrant, seed, cost, shortfall and the domain's measures."""
    folder.mkdir(exist_ok=True)
    runs = [
        pool.submit(_run, instance, selector, seed, cpu_s, folder)
        for seed, instance, selector in product(range(seeds), instances, selectors)
    ]
    return pd.DataFrame([run.result() for run in runs])


def _run(one: Instance, selector: str, seed: int, cpu_s: float, folder: Path) -> dict[str, Any]:
    key = repr((one.identity, selector, seed, cpu_s, fingerprint()))
    path, domain = folder / f"{sha256(key.encode()).hexdigest()[:24]}.json", one.domain
    row = {"domain": domain.title, "instance": one.name, "entrant": f"local({selector})"}
    with blaming(one.sources):
        if not path.exists():
            found = search(domain, selector, cpu_s=cpu_s, seed=seed)
            stored = {"version": VERSION, **row, "seed": seed, "cpu_s": cpu_s, **found._asdict()}
            path.with_suffix(".part").write_text(json.dumps(stored))
            path.with_suffix(".part").replace(path)
        try:
            stored = json.loads(path.read_bytes())
            if stored["version"] != VERSION:
                raise InputError(f"its format is {stored['version']}, not {VERSION}")
            values = stored["values"]
            cost = checked(domain, values, stored["cost"])
        except (InputError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path}: {error}; delete the file to repeat its run") from error
        own = {"seed": seed, "cost": cost, "shortfall": domain.shortfall(values)}
        return domain.measures(values) | row | own
