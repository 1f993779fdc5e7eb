"""Published experiments, repeated. Each is a module with a `run` of the same arguments."""

from collections.abc import Sequence
from importlib import import_module
from math import inf
from pathlib import Path

from solvers.errors import InputError, unknown

STUDIES = {
    "p-complementarity": "complementarity",
    "thesis": "thesis",
    "neural-network": "neural_network",
    "density-of-states": "density_of_states",
    "hidden-markov": "hidden_markov",
}


def check_time_limit(time_limit: float | None) -> None:
    if time_limit is not None and not 0 < time_limit < inf:
        raise InputError(f"the time limit must be a positive number, not {time_limit:g}")


def run_study(
    name: str,
    out: Path | str,
    suite: Sequence[str] = (),
    time_limit: float | None = None,
    *,
    quick: bool = False,
    seeds: int = 1,
    jobs: int | None = None,
) -> str:
    """Runs or resumes a study, writes its tables and figures to `out`, and returns it as text."""
    if name not in STUDIES:
        raise InputError(unknown("study", name, STUDIES))
    study = import_module(f"harness.studies.{STUDIES[name]}")
    return str(study.run(Path(out), suite, time_limit, quick=quick, seeds=seeds, jobs=jobs))
