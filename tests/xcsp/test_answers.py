import subprocess
import sys

import pytest

from harness.verify import check, verify
from harness.xcsp.answers import AnswerError, assignment, format_instantiation, parse_output
from solvers.outcome import Status


def solution(names="x[]", values="10 10 -2", attributes=""):
    return (
        f"<instantiation{attributes}> <list> {names} </list>"
        f" <values> {values} </values> </instantiation>"
    )


@pytest.fixture
def problem(model):
    return model(
        "\n<group><intension> le(%0,%1) </intension>"
        "\n<args> x[2] x[1] </args>\n<args> x[1] x[0] </args></group>",
        '<array id="x" size="[3]"> -2..10 </array><var id="free"> 4 5 </var>',
        '<objectives><maximize type="sum"> x[] </maximize></objectives>',
    )


OUTPUTS = {
    "bare": solution(),
    "bare over lines": "\ufeff<?xml version='1.0'?>\n" + solution().replace(" ", "\r\n  "),
    "repeated values": solution(values="10x2 -2"),
    "another order": solution("x[2] free x[0..1]", "-2 * 10x2"),
    "colours": f"\x1b[92ms SATISFIABLE\x1b[0m\r\n\x1b[1;32mv\x1b[0m {solution()}\r\n",
    "tput's colours": f"\x1b(B\x1b[mv \x1b[38:5:2m{solution()}\n",
    "several of bare values": "v 0 0 0 5\nv 1 1\nv 1 5\nv 10 10\nv -2 4\n",
    "a word a line": "".join(f"v {word}\nc noise\n" for word in solution().split()),
    "several": f"v {solution(values='0 0 0')}\nv {solution()}\n",
    "the last cut off": f"v {solution()}\nv {solution(values='0 0 0')[:-9]}",
    "commented": f"c {solution(values='1 1 1')}\nv {solution()}\nc {solution(values='0 0 0')}",
    "bare among comments": f"{solution()}\nc {solution(values='0 0 0')}\n",
}


@pytest.mark.parametrize("name", OUTPUTS)
def test_an_answer_reads_the_same_however_it_is_printed(name, problem):
    assert assignment(problem, parse_output(OUTPUTS[name])) == [10, 10, -2, 4]


def test_v_lines_may_be_split_anywhere(problem):
    text = solution("x[0] x[1..2]", attributes=' type="optimum" cost="18"')
    outputs = [f"v {text[:at]}\nv {text[at:]}\n" for at in range(len(text))]
    outputs += [
        "".join(f"v {text[at : at + width]}\n" for at in range(0, len(text), width))
        for width in range(1, 30)
    ]
    for output in outputs:
        answer = parse_output(output)
        assert (assignment(problem, answer), answer.cost) == ([10, 10, -2, 4], 18), output


@pytest.mark.parametrize("text", ["v 0 0 0 5 1 1 1 5", "v 0 0 0 5\nv 1 1", "v 0 0 0\nv 5 1 1 1 5"])
def test_surplus_bare_values_are_not_taken_for_a_later_solution(problem, text):
    with pytest.raises(AnswerError, match="values for 4 variables"):
        assignment(problem, parse_output(text))


def test_the_status_and_the_bounds_are_read():
    answer = parse_output("o 7  0.3s\noops 1\no -2\nc s UNSATISFIABLE\ns OPTIMUM FOUND\n")
    assert (answer.status, answer.bounds, answer.instantiation) == (Status.OPTIMUM, (7, -2), None)
    assert parse_output("s SATISFIED\n").status is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("s SATISFIABLE", "no complete solution"),
        (solution(values="1 1"), "2 values for 3 variables"),
        (solution(values="1x999999999999"), "999999999999 values for 3"),
        (solution(values="1 * 1"), r"gives x\[1\] no value"),
        (solution("x[0..1]", "1 1"), r"gives x\[2\] no value"),
        (solution("x[] x[0]", "1 1 1 2"), r"gives x\[0\] two values"),
        (solution("x[] y", "1 1 1 2"), "'y', which is no variable"),
        (solution(values="1 1 1.0"), "'1.0' is not an integer"),
    ],
)
def test_a_malformed_answer_says_what_is_wrong(text, message, problem):
    with pytest.raises(AnswerError, match=message):
        assignment(problem, parse_output(text))


def test_undefined_cells_and_symbols_make_the_round_trip(model):
    problem = model(
        "<intension> eq(s,blue) </intension><allDifferent> y[] </allDifferent>",
        '<array id="y" size="[3]"><domain for="y[0] y[2]"> 0 1 </domain></array>'
        '<var id="s" type="symbolic"> red blue </var>',
    )
    texts = [solution("y[] s", "1 * 0 blue"), solution("y[] s", "1 0 blue")]
    for text in [*texts, format_instantiation(problem, [1, 0, 1])]:
        assert check(problem, text).values == [1, 0, 1]
    assert str(check(problem, solution("y[] s", "1 0 red"))).endswith("s = red")


def test_a_violation_names_the_member_of_the_group_its_line_and_its_values(problem):
    expected = "line 6: intension le(x[1],x[0]) is violated: x[1] = 3, x[0] = 2"
    assert str(verify(problem, [2, 3, 0, 4])) == expected
    assert str(verify(problem, [11, 3, 0, 4])) == "a value is outside its domain: x[0] = 11"


def test_an_objective_that_divides_by_zero_has_no_solution_there(model):
    problem = model("", after="<objectives><minimize> div(4,x[0]) </minimize></objectives>")
    assert "divides by zero" in str(verify(problem, [0, 0, 0]))
    assert verify(problem, [1, 0, 0]) is None


@pytest.mark.parametrize(
    ("before", "attributes", "valid"),
    [
        ("o 3\no 18\ns OPTIMUM FOUND", ' cost="18"', True),
        ("o 18\no 20\ns SATISFIABLE", "", True),
        ("o 18\no 20\ns OPTIMUM FOUND", "", False),
        ("o 20\ns SATISFIABLE", "", False),
        ("s SATISFIABLE", " cost='17'", False),
        ("s SATISFIABLE", " cost='17.5'", False),
        ("s UNSATISFIABLE", "", False),
    ],
)
def test_claims_must_fit_the_recomputed_cost(before, attributes, valid, problem):
    assert check(problem, f"{before}\nv {solution(attributes=attributes)}\n").valid == valid


def test_the_command_exits_0_if_valid_1_if_not_and_2_on_bad_input(problem, tmp_path):
    def arena_check(instance, output):
        (tmp_path / "out.txt").write_bytes(b"c \xff\xfe\nv " + output.encode())
        command = [sys.executable, "-m", "harness", "check", instance, "out.txt"]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        return run.returncode, (run.stdout + run.stderr).strip()

    assert arena_check("case.xml", solution()) == (0, "valid, cost 18")
    assert arena_check("case.xml", solution(values="0 0 1")) == (
        1,
        "invalid: line 5: intension le(x[2],x[1]) is violated: x[2] = 1, x[1] = 0",
    )
    assert arena_check("no.xml", solution()) == (2, "arena: no.xml: No such file or directory")
