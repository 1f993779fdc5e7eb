import os
import pickle
import shutil
from dataclasses import replace
from datetime import datetime, timedelta

import pytest

from harness.runner import plan_experiment, run_experiment
from harness.runner.remote import FilesWanted, pack, run_parcel
from harness.runner.session import jobs_of
from harness.store import load
from solvers.errors import InputError

SBATCH = """#!/bin/sh
cp "$1" "{folder}/job.sh"
sh "{folder}/job.sh" >"{folder}/job.log" 2>&1 </dev/null &
echo "Submitted batch job $!"
"""


def test_a_worker_needs_no_file_of_the_runners(bench, tmp_path_factory):
    (bench.folder / "data").mkdir()
    (bench.folder / "data/word").write_text("shipped")
    body = "say('c ' + open(os.path.dirname(__file__) + '/data/word').read()); honest()"
    table = bench.solver("it", body) | {"files": ["data"]}
    (job,) = jobs_of(plan_experiment(bench.experiment({"it": table}), bench.out))
    bare, whole = (pickle.loads(pickle.dumps(pack(job, files=files))) for files in (False, True))
    shutil.rmtree(bench.folder)
    home = tmp_path_factory.mktemp("worker")
    assert isinstance(run_parcel(bare, home, 1, lambda: False), FilesWanted)
    for parcel in (whole, bare):
        run = run_parcel(parcel, home, 1, lambda: False)
        assert run.outcome == "solved" and "c shipped" in run.log
    greedy = replace(bare, job=replace(bare.job, limits=replace(job.limits, memory_mb=10**9)))
    assert "more memory than" in run_parcel(greedy, home, 1, lambda: False).cause


ORDER = """
from solvers.heuristics.base import VariableOrder
from arena_test_kit import WORD
class Mine(VariableOrder):
    def score(self, x):
        import arena_test_late
        return print(WORD, arena_test_late.WORD) or 0
"""


def test_the_modules_beside_a_users_class_travel_and_its_data_must_be_there(
    bench, tmp_path_factory
):
    (bench.folder / "own/arena_test_kit").mkdir(parents=True)
    for name, text in {
        "mine.py": ORDER,
        "arena_test_kit/__init__.py": "from .words import WORD",
        "arena_test_kit/words.py": "WORD = 'shipped'",
        "arena_test_late.py": "WORD = 'too'",
        "weights.txt": "1",
    }.items():
        (bench.folder / "own" / name).write_text(text)
    table = {"config": "own/mine.py:Mine"}
    experiment = bench.experiment({"it": table, "data": table | {"files": "own/weights.txt"}})
    jobs = jobs_of(plan_experiment(experiment, bench.out))
    parcels = [pickle.loads(pickle.dumps(pack(job, files=False))) for job in jobs]
    shutil.rmtree(bench.folder)
    home = tmp_path_factory.mktemp("worker")
    run, lost = (run_parcel(parcel, home, 1, lambda: False) for parcel in parcels)
    assert run.outcome == "solved" and "shipped too" in run.log
    assert lost.fatal and "weights.txt is missing" in lost.cause


def test_a_scheduler_without_workers_is_not_awaited_in_silence(bench, monkeypatch, capsys):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("harness.runner.cluster.PATIENCE_S", 0)
    settings = {"n_workers": 0, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**settings, scheduler_kwargs={"dashboard": False}) as cluster:
        address, until = cluster.scheduler_address, datetime.now() + timedelta(seconds=2)
        experiment = bench.experiment({"it": "honest()"})
        summary = run_experiment(experiment, bench.out, scheduler=address, until=until)
    assert (summary.remaining, capsys.readouterr().err.count(f"dask worker {address}")) == (1, 1)


def test_a_cancelled_task_ends_its_solver(bench, tmp_path_factory):
    started = bench.folder / "started"
    experiment = bench.experiment({"it": f"open('{started}', 'w'); time.sleep(60)"})
    (job,) = jobs_of(plan_experiment(experiment, bench.out))
    lost = run_parcel(pack(job, files=False), tmp_path_factory.mktemp("worker"), 1, started.exists)
    assert lost.cause == "cancelled" and not bench.survivors()


@pytest.fixture
def slurm(bench, monkeypatch):
    """An experiment for a Slurm that runs each job on this machine, on loopback."""
    pytest.importorskip("dask_jobqueue")
    (bench.folder / "bin").mkdir()
    for name, text in {
        "sbatch": SBATCH.format(folder=bench.folder),
        "scancel": "#!/bin/sh",
    }.items():
        (bench.folder / "bin" / name).write_text(text)
        (bench.folder / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{bench.folder}/bin:{os.environ['PATH']}")
    options = {
        "scheduler_options": {"host": "127.0.0.1"},
        "worker_extra_args": ["--host", "127.0.0.1"],
        "nanny": False,
    }
    cluster = {"kind": "slurm", "jobs": 1, "queue": "night", "options": options}
    return bench.experiment({"it": "honest()"}, ["sat.xml", "unsat.xml"], cluster=cluster)


def test_a_batch_cluster_runs_over_tls_and_leaves_no_credentials(bench, slurm):
    run_experiment(slurm, bench.out)
    assert list(load(bench.out).runs.solved) == [True, True]
    script = (bench.folder / "job.sh").read_text()
    assert all(
        part in script for part in ("-p night", "tls://127.0.0.1", "key.pem", "--no-dashboard")
    )
    assert not list(bench.out.rglob("*.pem"))


def test_a_refused_batch_job_shows_the_batch_systems_words(bench, slurm):
    (bench.folder / "bin/sbatch").write_text("#!/bin/sh\necho no such partition >&2; exit 1")
    with pytest.raises(InputError, match="no such partition"):
        run_experiment(slurm, bench.out)
