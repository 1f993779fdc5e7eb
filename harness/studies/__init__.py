"""Published experiments, repeated. Each is a module with a `run(request)`."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from harness.studies.request import Request
from solvers.errors import InputError, unknown

STUDIES = {
    "p-complementarity": "complementarity",
    "thesis": "thesis",
    "neural-network": "neural_network",
    "density-of-states": "density_of_states",
    "hidden-markov": "hidden_markov",
}


def run_study(
    name: str,
    out: Path | str,
    suite: Sequence[str] = (),
    time_limit: float | None = None,
    *,
    quick: bool = False,
    seeds: int | None = None,
    jobs: int | None = None,
) -> str:
    """Runs or resumes a study, writes its tables and figures to `out`, and returns it as text."""
    if name not in STUDIES:
        raise InputError(unknown("study", name, STUDIES))
    study = import_module(f"harness.studies.{STUDIES[name]}")
    return str(study.run(Request(Path(out), suite, time_limit, quick, seeds, jobs)))
