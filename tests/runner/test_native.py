"""Native runs under a check limit are the same wherever, and however often, they are begun."""

import os
import random
import subprocess
import sys
import time
from itertools import combinations

import pytest

from harness.experiment import load_experiment
from harness.runner import plan_experiment, run_experiment
from harness.runner.replay import replay
from harness.store import load
from solvers.errors import InputError


def pigeons(holes, birds):
    pairs = "".join(f"<args>x[{i}] x[{j}]</args>" for i, j in combinations(range(birds), 2))
    return f"""<instance format="XCSP3" type="CSP">
    <variables><array id="x" size="[{birds}]">1..{holes}</array></variables>
    <constraints><group><intension>ne(%0,%1)</intension>{pairs}</group></constraints></instance>"""


def rows(folder):
    columns = ["instance", "entrant", "seed", "status", "outcome", "nodes", "fails", "checks"]
    return sorted(load(folder, stale=True).runs[columns].itertuples(index=False))


@pytest.fixture
def counted(bench):
    """An experiment file, and the rows of an undisturbed run of it."""

    def make(seeds):
        (bench.folder / "pigeons.xml").write_text(pigeons(9, 10))
        (bench.folder / "loose.xml").write_text(pigeons(5, 5))
        (bench.folder / "e.toml").write_text(
            'instances = ["pigeons.xml", "loose.xml", "unsat.xml"]\nentrants = ["rand", "cacd"]\n'
            f"seeds = {list(range(seeds))}\nbatches = false\n"
            "[limits]\nchecks = 2000\nmemory_mb = 500\n"
        )
        run_experiment(load_experiment(bench.folder / "e.toml"), bench.folder / "calm", 2)
        expected = rows(bench.folder / "calm")
        assert {row.outcome for row in expected} == {"solved", "out of checks"}
        return expected

    return make


def test_each_native_ending_is_told_apart(bench):
    (bench.folder / "hard.xml").write_text(pigeons(30, 31))
    (bench.folder / "cut.xml").write_text(pigeons(3, 3)[:90])
    (bench.folder / "real.xml").write_text(pigeons(3, 3).replace('id="x"', 'id="x" type="real"'))
    runs = bench.run(None, "*.xml", {"cpu_s": 0.5}, entrants="dom", profile="plain")
    runs = runs.set_index("instance")
    assert runs.outcome.to_dict() == {
        **dict.fromkeys(["sat", "unsat", "min"], "solved"),
        **{"hard": "timeout", "cut": "bad instance", "real": "unsupported"},
    }
    assert (runs.status["min"], runs.objective["min"], runs.kind["min"]) == ("OPTIMUM", 0, "min")
    assert runs.verified["sat"] and 0.5 <= runs.cpu_s["hard"] < 0.7
    assert load(bench.out).bounds().objective.iloc[-1] == 0


def test_raising_a_node_limit_repeats_only_what_hit_it(bench):
    (bench.folder / "hard.xml").write_text(pigeons(5, 6))
    keys = {"entrants": "dom", "profile": "plain"}
    runs = bench.run(None, ["hard.xml", "sat.xml"], {"nodes": 10}, **keys)
    assert sorted(runs.outcome) == ["out of nodes", "solved"]
    runs = bench.run(None, ["hard.xml", "sat.xml"], {"nodes": 10**6}, **keys)
    assert runs.solved.all() and bench.summary.ran == 1


def test_a_list_of_option_values_is_swept(bench):
    table = {"config": "ucb1(dom,cacd)", "profile": "luby", "options": {"shuffle": [False, True]}}
    assert bench.run({"mix": table}).solved.all()
    entrants = load(bench.out).entrants
    assert list(entrants) == ["mix[shuffle=false]", "mix[shuffle=true]"]
    plain, shuffled = entrants.values()
    assert plain.definition != shuffled.definition and plain.profile == "luby"
    bench.run(entrants="ucb1(dom,cacd)", profile="luby", shuffle=True)
    assert bench.summary.ran == 0


@pytest.mark.parametrize(("typo", "meant"), [("cadc", "cacd"), ("cosocco", "cosoco")])
def test_a_misspelt_entrant_gets_the_nearest_name(bench, typo, meant):
    with pytest.raises(InputError, match=f"did you mean '{meant}'"):
        plan_experiment(bench.experiment(entrants=typo), bench.out)


def test_the_file_that_init_writes_is_ready_to_run_and_never_overwrites(bench):
    bench.arena("init")
    assert "entrants: 6," in bench.arena("run", "experiment.toml", "--dry-run")
    assert "exists already" in bench.arena("init", code=2)
    listed = bench.arena("list")
    assert all(name in listed for name in ("pick/dom", "ucb1", "luby", "cp-sat", "pumpkin"))


# Commits come faster than usual, so that twenty kills land in all parts of the work. A runner
# stalls after ten runs, so that none finishes the experiment while the test waits for a processor.
RUNNER = """
import itertools, os, signal, sys
import harness.runner.session.running, solvers.configuration
from harness.experiment import load_experiment
harness.runner.session.running.COMMIT_S = 0
done = itertools.count(1)
harness.runner.session.running.Display.advance = lambda *_: next(done) < 10 or signal.pause()
for _ in sys.stdin:
    if not (pid := os.fork()):
        harness.runner.run_experiment(load_experiment("e.toml"), "out", 1, quiet=True)
        os._exit(0)
    print(pid, flush=True)
    sys.stdin.readline()
    print(os.waitpid(pid, 0)[1], flush=True)
"""


@pytest.mark.slow
def test_twenty_kills_and_a_resume_give_the_rows_of_an_undisturbed_run(bench, counted):
    expected, dice = counted(seeds=40), random.Random(1)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([sys.executable, "-c", RUNNER], cwd=bench.folder, **pipes) as starter:

        def ask():
            print(file=starter.stdin)
            return int(starter.stdout.readline())

        for kill in range(20):
            before, runner = bench.stored(), ask()
            if kill % 3:
                bench.until(lambda before=before: bench.stored() > before)
            time.sleep(dice.uniform(0, 0.02 if kill % 3 else 0.2))
            os.kill(runner, 9)
            assert ask() == 9
    assert 0 < bench.stored() < len(expected)
    run_experiment(load_experiment(bench.folder / "e.toml"), bench.out, 2)
    assert rows(bench.out) == expected and bench.stored() == len(expected)


LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]


@pytest.mark.slow
def test_a_dask_worker_killed_midway_changes_no_row(bench, counted):
    distributed = pytest.importorskip("distributed")
    expected = counted(seeds=25)
    settings = {"n_workers": 0, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**settings, scheduler_kwargs={"dashboard": False}) as cluster:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        command += ["--nthreads", "1", "--no-nanny", "--local-directory", "workers", *LOOPBACK]
        workers = [subprocess.Popen(command, cwd=bench.folder) for _ in range(2)]
        try:
            bench.until(lambda: len(cluster.scheduler.workers) == 2)
            address = cluster.scheduler_address
            runner = bench.start("run", "e.toml", "--out", "out", "--scheduler", address)
            bench.until(lambda: bench.stored() > 0 or runner.poll() is not None)
            workers[0].kill()
            assert bench.stored() < len(expected)
            output = runner.communicate(timeout=120)
            assert runner.returncode == 0, output
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert rows(bench.out) == expected and bench.stored() == len(expected)


USERS = """
from solvers.heuristics.base import VariableOrder
class Fine(VariableOrder):
    def score(self, x): return x.id
class Broken(VariableOrder):
    def score(self, x): return 1 / 0
"""


def test_a_users_class_that_fails_crashes_its_own_runs_only(bench):
    (bench.folder / "mine.py").write_text(USERS)
    runs = bench.run(entrants=["mine.py:Fine", "mine.py:Broken"]).set_index("entrant")
    assert runs.outcome.to_dict() == {"mine.py:Fine": "solved", "mine.py:Broken": "crashed"}
    assert "mine.py, line 6: ZeroDivisionError" in runs.message["mine.py:Broken"]
    assert "Traceback" not in load(bench.out).log(runs.run["mine.py:Broken"])
    assert load(bench.out).entrants["mine.py:Fine"].interpreted


@pytest.mark.parametrize("package", ["mypyc", "setuptools"])
def test_compiling_without_its_tools_says_what_to_install(bench, monkeypatch, package):
    (bench.folder / "mine.py").write_text(USERS)
    monkeypatch.setenv("XDG_CACHE_HOME", str(bench.folder))
    monkeypatch.setitem(sys.modules, package, None)
    experiment = bench.experiment(entrants="mine.py:Fine", options={"compile": True})
    with pytest.raises(InputError, match=r"csp-arena\[compile\]"):
        plan_experiment(experiment, bench.out)


@pytest.mark.parametrize(
    ("changed", "part"), [("arena_test_helper.py",) * 2, ("weights.txt", "other files")]
)
def test_a_change_in_what_a_users_class_needs_makes_its_runs_stale(bench, changed, part):
    (bench.folder / "mine.py").write_text(f"import arena_test_helper{USERS}")
    for name in ("arena_test_helper.py", "weights.txt"):
        (bench.folder / name).write_text("1")
    tables = {"it": {"config": "mine.py:Fine", "files": "weights.txt"}}
    assert bench.run(tables).solved.all()
    (bench.folder / changed).write_text("2")
    assert f"changed ({part})" in str(plan_experiment(bench.experiment(tables), bench.out))


def test_a_users_class_that_draws_from_the_random_module_is_repeatable(bench):
    text = "import random" + USERS.replace("return x.id", "return print(random.random()) or 0")
    (bench.folder / "mine.py").write_text(text)
    runs = bench.run(entrants="mine.py:Fine", seeds=[1, 2])
    logs = [load(bench.out).log(run) for run in runs.run]
    assert replay(bench.out, runs.run[0]).again.log == logs[0] != logs[1]
