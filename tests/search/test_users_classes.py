import pickle
import re
from pathlib import Path

import pytest

from solvers.configuration import configure
from solvers.configuration.registry import REGISTRY
from solvers.errors import InputError
from solvers.native import solve
from solvers.outcome import Status

ROOT = Path(__file__).parents[2]
HEAD = "from solvers.heuristics.base import *\nfrom solvers.policies import Policy\n"


@pytest.mark.parametrize("example", ["last_success", "recent_failures", "stay_or_shift"])
def test_each_example_runs_as_its_first_line_says(example, make):
    text = re.search(r"-c '(.*)'", (ROOT / "examples" / f"{example}.py").read_text())[1]
    configuration = configure(text, base=ROOT)
    outcome = solve(make.pigeons(6), configuration)
    assert configuration.interpreted == (example != "stay_or_shift")
    assert outcome.status == Status.UNSAT
    assert outcome.restarts > 3


def tree(problem, configuration):
    outcome = solve(problem, configuration, seed=3)
    return outcome.status, outcome.nodes, outcome.checks, outcome.restarts


@pytest.mark.parametrize("forget", ["true", "false"])
def test_the_worked_example_searches_as_the_built_in_does(forget, make):
    problem = make.tables(1, 18, 5, 120, 0.2)
    mine, ours = (
        tree(problem, configure(f"{name}(forget={forget})", "luby", {"cutoff": 4}, ROOT))
        for name in ("examples/conflict_ordering.py:ConflictOrdering", "cos")
    )
    assert mine == ours and ours[3] > 2


@pytest.mark.parametrize(
    ("kind", "form"), [("heuristic", "{}"), ("value order", "dom+{}"), ("policy", "{}(dom,chs)")]
)
def test_a_class_derived_from_a_built_in_searches_as_that_does(kind, form, make, tmp_path):
    problem = make.tables(1, 12, 4, 60, 0.18)
    for name, entry in REGISTRY[kind].items():
        module, base = entry.target.split(":")
        (tmp_path / "m.py").write_text(f"from {module} import {base}\nclass Mine({base}): pass")
        mine, ours = (
            tree(problem, configure(form.format(text), "luby", {"cutoff": 2}, tmp_path))
            for text in ("m.py:Mine", name)
        )
        assert mine == ours, name


def test_a_derived_class_has_the_parameters_of_its_base(tmp_path):
    (tmp_path / "m.py").write_text("from solvers.heuristics.pick import *\nclass A(PickDom): pass")
    assert configure("m.py:A(variant=2)", base=tmp_path).root.parameters == {"variant": 2}
    with pytest.raises(InputError, match="variant is choco5 or 0"):
        configure("m.py:A(variant=7)", base=tmp_path)


def test_every_built_in_order_honours_a_score_of_the_users(make, tmp_path):
    problem, options = make.tables(1, 12, 4, 60, 0.18), {"ties": "first", "value": "min"}
    for name, entry in REGISTRY["heuristic"].items():
        module, base = entry.target.split(":")
        text = f"from {module} import {base}\nclass A({base}):\n def score(s, x): return x.id"
        plain = f"{HEAD}class A(VariableOrder):\n def score(s, x): return x.id"
        found = []
        for source in (text, plain):
            (tmp_path / "m.py").write_text(source)
            written = "m.py:A(sampling=false)" if name == "activity" and not found else "m.py:A"
            changes = options | {"clauses": entry.needs_clauses}
            configuration = configure(written, "plain", inherited=changes, base=tmp_path)
            found.append(solve(problem, configuration).nodes)
        assert found[0] == found[1], name


def test_a_class_travels_without_its_file_however_that_was_saved(make, tmp_path):
    source = HEAD + "class Mine(ValueOrder):\n  def score(self, x, v): return -abs(v - 2)  # é\n"
    file = tmp_path / "my (new) order.py"
    file.write_bytes(source.encode())
    clean = configure(f"dom+'{file.name}':Mine", base=tmp_path)
    file.write_bytes(source.replace("\n", "\r\n").encode("utf-8-sig"))
    windows = configure(clean.text, base=tmp_path)
    file.write_text(source + "changed = True")
    assert clean.definition() == windows.definition()
    assert clean.definition() != configure(clean.text, base=tmp_path).definition()
    file.unlink()
    assert solve(make.problem([(0, 5)]), pickle.loads(pickle.dumps(windows))).solution == [2]


def test_each_class_imports_the_modules_beside_its_own_file(make, tmp_path):
    source = "from arena_test_aim import aim\nclass Mine(ValueOrder):\n  def score(s, x, v): "
    for folder, aim in {"a": "2", "b": "4", "c": "1 / 0"}.items():
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "mine.py").write_text(f"{HEAD}{source}return -abs(v - aim())")
        (tmp_path / folder / "arena_test_aim.py").write_text(f"def aim():\n  return {aim}")
    a, b, c = (configure(f"dom+{folder}/mine.py:Mine", base=tmp_path) for folder in "abc")
    assert [solve(make.problem([(0, 5)]), one).solution for one in (a, b)] == [[2], [4]]
    with pytest.raises(InputError, match=r"c/arena_test_aim.py, line 2: ZeroDivisionError"):
        solve(make.problem([(0, 5)]), c)


@pytest.mark.parametrize(
    ("text", "source", "message"),
    [
        ("m.py:A", "class A(", "m.py.*SyntaxError.*line 3"),
        ("m.py:A", "import absent_module", "m.py, line 3: ModuleNotFoundError"),
        ("m.py:Mien", "class Mine(VariableOrder): pass", "did you mean 'Mine'"),
        ("m.py:A", "class A: pass", "must derive from"),
        ("m.py:A", "class A(ValueOrder): pass", "is a value order"),
        ("m.py:A", "class A(VariableOrder): pass", "needs a method `score`"),
        ("m.py:A", "class A(VariableOrder):\n def __init__(s, state, k): pass", "needs a param"),
        ("m.py:A", "class A(VariableOrder):\n def __init__(s, state): pass", "must call super"),
        ("m.py:A", "class A(VariableOrder):\n def score(s, x): 1 / 0", "line 4: ZeroDivision"),
        ("m.py:A", "class A(VariableOrder):\n def score(s, x): pass", "m.py: TypeError"),
        ("m.py:A", "class A(VariableOrder):\n def score(s, x): return 0 * 1e999", "not a number"),
        (
            "m.py:A",
            "class A(VariableOrder):\n def choose(s): return s.state.variables[0]",
            "only one value",
        ),
        ("dom+m.py:A", "class A(ValueOrder):\n def choose(s, x): return 99", "not in the domain"),
        ("m.py:A(dom,chs)", "class A(Policy):\n def choose(s): return 2", "not an arm"),
    ],
)
def test_a_faulty_class_gets_one_message(text, source, message, make, tmp_path):
    (tmp_path / "m.py").write_text(HEAD + source)
    with pytest.raises(InputError, match=message):
        solve(make.pigeons(4), configure(text, base=tmp_path))
