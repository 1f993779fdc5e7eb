"""Job slots on Dask workers: someone's scheduler, or batch jobs that we submit."""

import time
import warnings
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any
from uuid import uuid4

from harness.experiment.schema import Cluster
from harness.runner.job import Job, Lost
from harness.runner.remote import FilesWanted, Parcel, pack, run_parcel
from harness.store.records import Limits, Run
from solvers.errors import InputError

try:
    import distributed
    from dask_jobqueue.pbs import PBSCluster
    from dask_jobqueue.slurm import SLURMCluster
except ImportError as missing:
    raise InputError(
        f"{missing.name} is missing; install it with: pip install 'csp-arena[cluster]'"
    ) from missing

CONNECT_S = 10
WORKER_MB = 1024  # for each run's supervisor and checker, beside the run's own limit


def batch_cluster(table: Cluster, limits: Limits, folder: Path) -> Any:
    """With TLS on credentials that last as long as it does, and no dashboard."""
    options = dict(table.options)
    for key in sorted(options.keys() & {"security", "protocol"}):
        raise InputError(f"cluster.options.{key}: a cluster that arena starts always uses TLS")
    # Dask serves a few plain HTTP routes even without a dashboard: none, and only on loopback.
    unseen = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    options["scheduler_options"] = options.get("scheduler_options", {}) | unseen
    options["worker_extra_args"] = [
        *options.get("worker_extra_args", []),
        *("--no-dashboard", "--dashboard-address", "127.0.0.1:0"),
    ]
    settings = {
        "cores": table.cores,
        "processes": 1,
        "memory": f"{table.cores * ((limits.memory_mb or 0) + WORKER_MB)}MiB",
        "walltime": table.walltime,
        "queue": table.queue,
        "account": table.account,
        "job_name": "arena",
        "shared_temp_directory": str(folder.absolute()),
        "log_directory": str(folder.absolute() / "batch-logs"),
    }
    kind: Any = {"slurm": SLURMCluster, "pbs": PBSCluster}[table.kind]
    try:
        return kind(**(settings | options), security=True)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"cluster: {str(error).splitlines()[0]}") from error


def _task(parcel: Parcel) -> Run | Lost | FilesWanted:
    worker = distributed.get_worker()
    state = worker.state.tasks[worker.get_current_task()]
    return run_parcel(
        parcel,
        Path(worker.local_directory),
        worker.state.nthreads,
        lambda: state.state == "cancelled",
    )


class DaskPool:
    """Dask does again whatever a lost worker had; each future is stored once."""

    def __init__(
        self, scheduler: str | None, table: Cluster | None, limits: Limits, folder: Path
    ) -> None:
        self._flying: dict[Any, Job] = {}
        self._done: SimpleQueue[Any] = SimpleQueue()
        self._threads, self._counted = 0, 0.0
        client_of: Any = distributed.Client
        with ExitStack() as stack:
            target = scheduler
            if table and not scheduler:
                target = stack.enter_context(batch_cluster(table, limits, folder))
                _submit(target, table)
            try:
                client = client_of(target, timeout=CONNECT_S, set_as_default=False)
            except (OSError, ValueError) as error:
                raise InputError(f"cannot reach the scheduler {scheduler}: {error}") from error
            self._client = stack.enter_context(client)
            self._stack = stack.pop_all()

    def has_room(self) -> bool:
        if self._client.status != "running":
            raise InputError("the scheduler is gone; the finished runs are stored")
        if time.monotonic() - self._counted > 2:
            self._threads, self._counted = sum(self._client.nthreads().values()), time.monotonic()
        return len(self._flying) <= 2 * self._threads

    def submit(self, job: Job, *, files: bool = False) -> None:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            parcel = pack(job, files=files)
            future = self._client.submit(_task, parcel, key=f"arena-{uuid4().hex}")
        self._flying[future] = job
        future.add_done_callback(self._done.put)

    def collect(self, timeout: float) -> list[tuple[Job, Run | Lost]]:
        results: list[tuple[Job, Run | Lost]] = []
        futures = []
        with suppress(Empty):
            futures.append(self._done.get(timeout=timeout))
            while True:
                futures.append(self._done.get_nowait())
        for future in futures:
            job = self._flying.pop(future)
            result = _result(future)
            future.release()
            if isinstance(result, FilesWanted):
                self.submit(job, files=True)
            else:
                results.append((job, result))
        return results

    def close(self) -> None:
        self._stack.close()


def _submit(cluster: Any, table: Cluster) -> None:
    """Jobs that end, as at their wall time, are replaced."""
    try:
        cluster.scale(jobs=table.jobs)
        cluster.sync(cluster._correct_state)
    except (RuntimeError, OSError) as error:
        raise InputError(f"cluster: cannot submit a job: {error}") from error
    cluster.adapt(minimum_jobs=table.jobs, maximum_jobs=table.jobs, interval="10s")


def _result(future: Any) -> Run | Lost | FilesWanted:
    try:
        # If the worker died holding the result, this would wait for the whole run again.
        result: Run | Lost | FilesWanted = future.result(timeout=CONNECT_S)
    except ImportError as error:
        return Lost(f"a worker lacks arena: {error}", fatal=True)
    except Exception as error:
        return Lost(f"the cluster lost it: {error!r}")
    return result
