"""A local search that is killed keeps its count of violated constraints."""

import os
import signal
import time
from types import SimpleNamespace

import pytest

from harness.runner.worker.judge import judge_native
from harness.runner.worker.timed import child
from harness.runner.worker.timed.incumbent import Incumbent, Kept
from harness.store.records import Limits
from harness.xcsp import read
from solvers import native
from solvers.configuration import configure
from solvers.native.local_search import LocalSearch
from solvers.outcome import Budget

KILLED = {"cpu_s": 9, "wall_s": 9, "memory_mb": 1, "stopped_by": "cpu_s", "log": "", "exit": -9}


def ring(folder, size):
    """Each variable must exceed the one before, so some constraints are always violated."""
    rows = "".join(f"<args>x[{at}] x[{(at + 1) % size}]</args>" for at in range(size))
    path = folder / "ring.xml"
    path.write_text(f"""<instance format="XCSP3" type="CSP">
    <variables><array id="x" size="[{size}]">-7 3..5 40</array></variables>
    <constraints><group><intension>lt(%0,%1)</intension>{rows}</group></constraints></instance>""")
    return path


@pytest.mark.parametrize("size", [30, 5000])
def test_it_has_the_count_of_a_run_that_reports(size, tmp_path):
    path, configuration = ring(tmp_path, size), configure("local(hmm)")
    launch = child.Launch(tmp_path / "run", Limits(checks=60_000), path, 1, (), configuration)
    if (pid := os.fork()) == 0:
        try:
            os.dup2(os.open(os.devnull, os.O_WRONLY), child.REPORT)
            LocalSearch.report = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
            child._solve(launch, configuration, time.monotonic())
        finally:
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGKILL

    problem, trace = read(path), SimpleNamespace(report=b"", **KILLED)
    run = judge_native(trace, launch.kept, lambda: problem)
    whole = native.solve(problem, configuration, seed=1, budget=Budget(checks=60_000))
    assert (run.outcome, run.violated, run.objective) == ("timeout", whole.violated, None)
    ends = [[descent[at][1:] for at in (0, -1)] for descent in (run.descent, whole.descent)]
    assert ends[0] == ends[1] and whole.descent[0][2] > whole.violated > 0


@pytest.mark.parametrize(("claim", "expected"), [(2, ("timeout", 2)), (1, ("wrong", None))])
def test_only_what_the_kept_assignment_bears_out_counts(claim, expected, tmp_path):
    kept = Incumbent(tmp_path / "nearest")
    kept.keep([0, 4, 1], claim)  # -7 < 40, but neither 40 < 3 nor 3 < -7
    for checks, violated in enumerate([3, 2, 1]):
        kept.record(violated, 0.1, checks)
    problem, trace = read(ring(tmp_path, 3)), SimpleNamespace(report=b"", **KILLED)
    run = judge_native(trace, Kept(*(tmp_path / name for name in Kept._fields)), lambda: problem)
    assert (run.outcome, run.violated) == expected
