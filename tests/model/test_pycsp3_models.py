import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import pytest

from harness.suites.models import compile_model
from harness.verify import verify
from harness.xcsp import read
from solvers.errors import InputError
from tests.random_models import brute_force

MODELS = Path(__file__).parents[2] / "instances" / "models"
COUNTED = """
from pycsp3 import *
from sizes import HIGH
with open("runs" + ".log", "a") as log:
    log.write("x")
x = VarArray(size=data, dom=range(HIGH))
satisfy(AllDifferent(x))
"""


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.mark.parametrize("variant", [None, "pairs"])
def test_five_queens_have_ten_solutions(variant):
    path = compile_model(MODELS / "queens.py", 5, variant)
    assert path.name == ("queens-pairs-5.xml" if variant else "queens-5.xml")
    assert len(brute_force(read(path))) == 10


def test_the_other_models_accept_known_solutions():
    golomb = read(compile_model(MODELS / "golomb.py", "4"))
    assert verify(golomb, [0, 1, 4, 6]) is None
    assert verify(golomb, [0, 1, 3, 4]) is not None
    langford = compile_model(MODELS / "langford.py", [2, 3])
    assert compile_model(MODELS / "langford.py", "[2,3]") == langford
    assert verify(read(langford), [1, 3, 2, 5, 0, 4]) is None  # 3 1 2 1 3 2
    project = read(compile_model(MODELS / "project.py", MODELS / "project.json"))
    assert verify(project, [0, 2, 4, 0, 5, 7, 8]) is None
    assert verify(project, [0, 2, 2, 0, 5, 7, 8]) is not None
    assert project.objective.value([0, 2, 4, 0, 5, 7, 8]) == 10


def test_a_model_is_compiled_once_until_it_its_data_or_its_imports_change(tmp_path):
    folder = tmp_path / "my models, été"
    folder.mkdir()
    model, data = folder / "counted.py", folder / "n=2.json"
    model.write_text(COUNTED)
    (folder / "sizes").mkdir()
    (folder / "sizes/__init__.py").write_text("from .high import HIGH")
    (folder / "sizes/high.py").write_text("HIGH = 3")
    data.write_text(json.dumps({"n": 2}))
    with ThreadPoolExecutor() as pool:
        (path,) = set(pool.map(lambda _: compile_model(model, data), range(3)))
    assert (len(brute_force(read(path))), (folder / "runs.log").read_text()) == (6, "x")
    (folder / "sizes/high.py").write_text("HIGH = 4")
    assert len(brute_force(read(compile_model(model, data)))) == 12
    data.write_text(json.dumps({"n": 3}))
    assert len(brute_force(read(compile_model(model, str(data))))) == 24


def test_a_failing_model_shows_its_own_error_and_leaves_no_instance(tmp_path):
    model = tmp_path / "broken.py"
    model.write_text("from pycsp3 import *\nx = Var(0, 1)\nsatisfy(x == 1)\nno_such_name\n")
    with pytest.raises(InputError, match=r"broken\.py, line 4: .*NameError"):
        compile_model(model)
    assert not list((tmp_path / "cache").rglob("*.xml"))


def test_a_missing_model_or_data_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.py: no such model"):
        compile_model(tmp_path / "gone.py")
    with pytest.raises(InputError, match=r"gone\.json: no such data file"):
        compile_model(MODELS / "project.py", "gone.json")


def test_data_that_is_no_json_is_named_with_its_line(tmp_path):
    (tmp_path / "n.json").write_text('{"n": 4,\n}')
    with pytest.raises(InputError, match=r"n\.json: not valid JSON.*line 2"):
        compile_model(MODELS / "queens.py", tmp_path / "n.json")


def test_data_that_the_model_cannot_use_gives_one_line_and_keeps_the_traceback_for_debug(tmp_path):
    (tmp_path / "n.json").write_text('{"crew": 4}')
    with pytest.raises(InputError, match=r"project\.py, line 5: .*project-n: TypeError") as refusal:
        compile_model(MODELS / "project.py", tmp_path / "n.json")
    assert "\n" not in str(refusal.value) and "Traceback" in refusal.value.__notes__[0]


@pytest.mark.parametrize(
    ("test", "variant", "message"),
    [
        ('variant("table")', "tabel", "unknown variant 'tabel': did you mean 'table'"),
        ('variant("a") and subvariant("wide")', "a-wid", "subvariant 'wid': did you mean 'wide'"),
        ("True", "table", "names no variant 'table'"),
        ("not variant()  # or aux", "aux", None),
        ('variant().startswith("t")', "t12", None),
    ],
)
def test_a_variant_that_the_model_does_not_have_is_refused(tmp_path, test, variant, message):
    model = tmp_path / "m.py"
    model.write_text(f"from pycsp3 import *\nx = Var(0, 1)\non = {test}\nsatisfy(x == int(on))\n")
    with pytest.raises(InputError, match=message) if message else nullcontext():
        assert compile_model(model, variant=variant).name == f"m-{variant}.xml"
