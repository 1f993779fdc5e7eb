"""A native run that is killed keeps what it had found."""

import os
import random
import signal
import time

import pytest

from harness.runner.worker.timed.capture import MOST_BOUNDS
from harness.runner.worker.timed.incumbent import Incumbent, left_behind
from harness.store import load

CLIMB = """<instance format="XCSP3" type="COP">
<variables><var id="x">0..9</var><var id="y">0..9</var></variables>
<constraints><intension>ne(x,y)</intension></constraints>
<objectives><maximize>x</maximize></objectives></instance>"""
# It sets y = 0 and then the lowest x, until x = 2 has been a solution.
STUCK = """
import os, time
from solvers.heuristics.base import VariableOrder
class Stuck(VariableOrder):
    def score(self, x):
        if x.id == 0 and x.lo > 2:
            {}
        return x.id
"""


@pytest.mark.parametrize(
    ("end", "outcome"),
    [
        ("while True: pass", "timeout"),
        ("held = b'x' * (400 << 20); time.sleep(60)", "out of memory"),
        ("os.kill(os.getpid(), 9)", "crashed"),
        ("1 / 0", "crashed"),
    ],
)
def test_a_run_that_cannot_report_keeps_its_verified_solution_and_bounds(bench, end, outcome):
    (bench.folder / "climb.xml").write_text(CLIMB)
    (bench.folder / "mine.py").write_text(STUCK.format(end))
    limits = {"cpu_s": 0.3 if outcome == "timeout" else 20, "memory_mb": 200}
    runs = bench.run(None, "climb.xml", limits, entrants="mine.py:Stuck+min", profile="plain")
    (run,) = runs.itertuples()
    assert (run.outcome, run.status, run.objective, run.verified) == (outcome, "SAT", 2, True)
    assert list(load(bench.out).bounds().objective) == [1, 2]


def test_a_run_that_cannot_report_keeps_its_dual_bounds(bench):
    (bench.folder / "climb.xml").write_text(CLIMB)
    (bench.folder / "mine.py").write_text(STUCK.format("os.kill(os.getpid(), 9)"))
    restarting = {"config": "mine.py:Stuck+min", "options": {"restart_on": "nodes", "cutoff": 3}}
    runs = bench.run({"mine": restarting}, "climb.xml", profile="luby")
    assert list(runs.outcome) == ["crashed"]
    assert list(load(bench.out).dual_bounds().objective) == [9]


def test_a_kill_at_any_moment_leaves_a_whole_solution_and_an_ordered_history(tmp_path):
    dice = random.Random(1)
    for attempt in range(20):
        path = tmp_path / str(attempt)
        if not (pid := os.fork()):
            try:
                incumbent = Incumbent(path)
                for n in range(1, 10**7):
                    incumbent.post([n] * 50, n, n)
            finally:
                os._exit(1)
        while not left_behind(path)[1]:
            time.sleep(0.001)
        time.sleep(dice.uniform(0, 0.03))
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
        solution, bounds = left_behind(path)
        assert solution == [solution[0]] * 50 and solution[0] - bounds[-1][1] in (0, 1)
        assert bounds == sorted({(n, n) for _, n in bounds}) and bounds[0] == (1, 1)


def test_a_long_history_is_thinned_and_a_late_solution_adds_no_bound(tmp_path):
    incumbent = Incumbent(tmp_path / "it")
    for n in range(5 * MOST_BOUNDS):
        incumbent.post([n], -n, n)
        if n % MOST_BOUNDS in (MOST_BOUNDS - 1, 0):
            assert [bound for _, bound in incumbent.bounds()[-2:]] == [1 - n, -n][not n :]
    incumbent.post([-7], -(10**9), None)
    solution, bounds = left_behind(tmp_path / "it")
    assert solution == [-7] and (bounds[0], bounds[-1]) == ((0, 0), (n, -n))
    assert MOST_BOUNDS // 2 < len(bounds) < MOST_BOUNDS
