"""Solves one instance with a peer, through the runner's limits and its checker."""

from contextlib import closing
from pathlib import Path

from harness.experiment import Experiment, LimitsTable
from harness.experiment.entrants import resolve_entrants
from harness.experiment.plan import effective_limits
from harness.runner.dispatch import dispatch
from harness.runner.job import Job, Lost
from harness.runner.pool import LocalPool
from harness.solve import Result, require_positive
from harness.store.hashes import digest
from harness.store.records import Ending
from harness.verify import check
from harness.xcsp import read
from harness.xcsp.answers import format_instantiation
from solvers.errors import InputError
from solvers.outcome import Outcome, Status

_LONGEST_S = 1e6


def solve_with_peer(
    file: Path | str, peer: str, *, seed: int = 0, time_limit: float | None = None
) -> Result:
    """The time limit is on the wall clock. A wrong answer or a crash is UNKNOWN, with a reason."""
    require_positive(time=time_limit)
    if not 0 <= seed < 2**31:
        raise InputError(f"a peer's seed lies from 0 to {2**31 - 1}, not {seed}")
    path = Path(file).absolute()
    table = LimitsTable(wall_s=min(time_limit or _LONGEST_S, _LONGEST_S))
    experiment = Experiment(
        instances=[str(path)], entrants=[peer], limits=table, source="--config", text=""
    )
    limits = effective_limits(experiment, local=True, jobs=1)
    (entrant,) = resolve_entrants(experiment, limits)
    job = Job(path.name, path, digest(path), entrant, seed, limits)
    with closing(LocalPool(1, native=False)) as pool:
        (run,) = (one for done in dispatch(pool, [job], lambda: False) for _, one in done)
    if isinstance(run, Lost):
        raise InputError(f"{job}: {run.cause}")
    if run.outcome == Ending.BAD_INSTANCE:
        raise InputError(run.message)
    if run.outcome in (Ending.WRONG, Ending.CRASHED, Ending.MEMORY):
        return Result(Outcome(Status.UNKNOWN, reason=f"{peer}: {run.outcome}: {run.message}"))
    outcome = Outcome(run.status, nodes=run.nodes, fails=run.fails, restarts=run.restarts)
    outcome.bounds, outcome.objective, outcome.reason = run.bounds, run.objective, run.message
    outcome.stopped_by = "time" if run.outcome == Ending.TIMEOUT else None
    if not run.verified or run.status == Status.UNKNOWN:
        return Result(outcome)
    problem = read(path)
    verdict = check(problem, run.log)
    outcome.solutions, outcome.solution = max(len(run.bounds), 1), verdict.values
    if verdict.values is None:
        outcome.reason = "the solution was verified, but is too long for the log"
        return Result(outcome)
    outcome.objective = verdict.cost
    return Result(outcome, format_instantiation(problem, verdict.values, verdict.cost))
