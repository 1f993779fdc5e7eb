import json
import os
import signal
import subprocess
import sys

import pytest

from harness import solve as solving
from harness.verify import check
from harness.xcsp import read
from solvers.model.expressions import Var
from solvers.model.problem import Objective
from solvers.outcome import Outcome, Status


def crowded(make, pigeons):
    return make.pigeons(
        pigeons, pigeons + 2, Objective(True, "maximum", tuple(map(Var, range(pigeons))))
    )


def test_an_optimum_comes_with_its_bounds_and_a_valid_solution(arena, make, saved):
    file = saved(crowded(make, 4))
    run = arena("solve", file, "-c", "dom+max")
    lines = run.stdout.splitlines()
    assert (run.returncode, lines[0]) == (0, "o 5") and "d DUAL BOUND 3" in lines
    assert [line for line in lines if line[0] in "so"][-2:] == ["o 3", "s OPTIMUM FOUND"]
    assert str(check(read(file), run.stdout)) == "valid, cost 3"


def test_all_prints_or_counts_every_solution(arena, make, saved):
    file = saved(make.pigeons(3, 3))
    lines = arena("solve", file, "--all").stdout.splitlines()
    assert len({line for line in lines if line[0] == "v"}) == 6 == lines.index("s SATISFIABLE")
    answer = json.loads(arena("solve", file, "--all", "--json").stdout)
    assert (answer["status"], answer["solutions"], answer["objective"]) == ("SAT", 6, None)
    assert {"nodes", "fails", "checks", "restarts", "load_s", "search_s"} <= answer.keys()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGXCPU, signal.SIGINT])
def test_a_signal_brings_the_best_solution_so_far(number, make, saved):
    file = saved(crowded(make, 13))
    command = [sys.executable, "-m", "harness", "solve", file, "--time-limit", "100"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        first = process.stdout.readline()
        process.send_signal(number)
        output = first + process.stdout.read()
    assert process.returncode == 0
    assert "stopped by: signal\ns SATISFIABLE" in output
    assert check(read(file), output).valid


def test_the_time_limit_stops_loading_too(monkeypatch):
    monkeypatch.setattr(solving, "load", lambda _: os.read(os.pipe()[0], 1))
    outcome = solving.solve("never-ends.xml", time_limit=0.05).outcome
    assert (outcome.status, outcome.stopped_by) == (Status.UNKNOWN, "time")


def test_a_wrong_solution_is_never_given(make, monkeypatch, saved):
    monkeypatch.setattr(solving.native, "solve", lambda *_, **__: Outcome(Status.SAT, [0, 0]))
    with pytest.raises(RuntimeError, match="is violated"):
        solving.solve(saved(make.pigeons(2, 2)))


def test_what_is_unsupported_is_named(arena, tmp_path):
    (tmp_path / "real.xml").write_text(
        '<instance format="XCSP3" type="CSP"><variables><var id="x" type="real">[0,1]</var>'
        "</variables></instance>"
    )
    run = arena("solve", "real.xml")
    assert (run.returncode, "s UNSUPPORTED" in run.stdout, "real" in run.stdout) == (0, True, True)


def test_a_model_is_compiled_with_its_data(arena, tmp_path):
    (tmp_path / "model.py").write_text(
        "from pycsp3 import *\n"
        "x = VarArray(size=data, dom=range(data))\nsatisfy(x[0] < x[1] - x[2])"
    )
    answer = json.loads(arena("solve", "model.py", "--data", 3, "--all", "--json").stdout)
    assert answer["solutions"] == 4


def test_a_peer_answers_through_the_same_command(arena, need, tmp_path):
    need("java")
    file = tmp_path / "distinct.xml"
    file.write_text(
        '<instance format="XCSP3" type="COP"><variables><array id="x" size="[3]">0..5</array>'
        "</variables><constraints><allDifferent>x[]</allDifferent></constraints>"
        '<objectives><minimize type="sum">x[]</minimize></objectives></instance>'
    )
    run = arena("solve", file, "-c", "ace")
    assert "s OPTIMUM FOUND" in run.stdout
    assert str(check(read(file), run.stdout)) == "valid, cost 3"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["absent.xml"], "absent.xml"),
        (["instance.xml", "--time-limit", "0"], "must be above 0"),
        (["instance.xml", "--node-limit", "-1"], "must be above 0"),
        (["instance.xml", "--set", "nogoods"], "KEY=VALUE"),
        (["instance.xml", "--data", "8"], "PyCSP3 model"),
        (["instance.xml", "-c", "chocco"], "did you mean 'choco'"),
        (["instance.xml", "-c", "ace", "--all"], "native"),
    ],
)
def test_bad_input_is_one_message_and_exit_2(words, message, arena, make, saved):
    saved(make.pigeons(3))
    run = arena("solve", *words)
    assert (run.returncode, run.stdout, len(run.stderr.splitlines())) == (2, "", 1)
    assert message in run.stderr


def test_an_answer_in_utf_16_is_bad_input_and_not_a_wrong_answer(arena, make, saved, tmp_path):
    (tmp_path / "out.txt").write_text("v 0 1", encoding="utf-16")
    run = arena("check", saved(make.pigeons(2, 2)), "out.txt")
    assert (run.returncode, "UTF-16" in run.stderr) == (2, True)
