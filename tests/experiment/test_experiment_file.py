import sys

import pytest

from harness.experiment import load_experiment
from harness.experiment.suite import find_sources
from harness.runner import plan_experiment
from harness.runner.worker.tiny import SATISFIABLE
from harness.store.records import family_of
from solvers.errors import InputError

SOLVER = f'[entrant.it]\ncommand = ["{sys.executable}", "{{instance}}"]\n'
START = 'instances = ["suite"]\n'


@pytest.fixture
def write(tmp_path):
    names = ["a/frb30-1.xml", "a/frb35-1.XML.GZ", "a/Queens-8.xml", "b [1]/Queens-8.xml"]
    for name in [*names, "a/Queens-8.xml.xz", "a/README.md", "a/._Queens-8.xml", ".git/x.xml"]:
        (tmp_path / "suite" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "suite" / name).write_text(SATISFIABLE)
    (tmp_path / "suite/a/loop").symlink_to("..")

    def write(text, encoding="utf-8"):
        (tmp_path / "e.toml").write_bytes(text.encode(encoding))
        return tmp_path / "e.toml"

    return write


def planned(path):
    return plan_experiment(load_experiment(path), path.parent / "out")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (START + "seed = [1]\n" + SOLVER, "line 2: unknown key 'seed': did you mean 'seeds'"),
        (START + SOLVER + "[limits]\ncpu = 1", "line 5: unknown key 'cpu': did you mean 'cpu_s'"),
        (START + SOLVER + "[limits]\ncpu_s = 0", "line 5: limits.cpu_s: should be greater than 0"),
        (START + SOLVER + "[limits]\ncpu_s = inf", "line 5: limits.cpu_s"),
        (START + SOLVER + "[limits]\nnodes = -1", "line 5: limits.nodes"),
        (START + SOLVER + "seeds = [1]", "line 4: the key 'seeds' belongs above"),
        (START + "seeds = [1, 1]\n" + SOLVER, "line 2: seeds: 1 is listed twice"),
        (START + "sample = 1.5\n" + SOLVER, "line 2: sample: give a number"),
        (START + "sample = 9\n" + SOLVER, "line 2: a sample of 9 from 5"),
        (START + 'source = "/"\n' + SOLVER, "line 2: unknown key 'source'"),
        (START + 'base = "gone"\n' + SOLVER, "line 2: base: 'gone' is not a folder"),
        (START + "entrants = [", "not valid TOML"),
        (START, "no entrants"),
        (START + 'entrants = ["ucb1(dom,chs)"]\nprofile = "plain"', "line 2: .*no restarts"),
        (START + 'entrants = ["dom", "chs"]\noptions = { trace = 1 }', "line 3: .*no effect"),
        (START + "options = { cutoff = 5 }\n" + SOLVER, "line 2: .*no native entrant"),
        (START + "[entrant.dom]\noptions = { flush = [1, 2] }", "line 2: .*forgets"),
        ('instances = [\n"suite",\n"*.lzma"]\n' + SOLVER, r"line 3: '\*.lzma' matches no file"),
        (START + '[entrant.x]\ncommand = "./s {instance}"', "line 3: .* a list of arguments"),
        (START + '[entrant.x]\ncommand = ["./s", "{instance}"]', "line 2: .* no such program"),
        (START + '[entrant.x]\ncommand = ["./e.toml", "{instance}"]', "not executable"),
        (START + '[entrant.x]\ncommand = ["sh", "{instanse}"]', "did you mean 'instance'"),
        (START + '[entrant.x]\ncommand = ["sh"]', "needs .{instance}"),
        (START + SOLVER + "options = { depth = 1 }", "the option 'depth' is unused"),
        (START + SOLVER + 'files = ["gone"]', "gone: no such file"),
        (START + SOLVER + '[families]\nx = "zebra*"', "line 5: the family 'x' matches no"),
        (START + SOLVER + '[[model]]\nfile = "m.py"', "line 5: .* no such model"),
    ],
)
def test_a_mistake_is_named_with_its_line(write, text, message):
    with pytest.raises(InputError, match=f"e.toml.*{message}"):
        planned(write(text))


def test_a_file_saved_on_windows_is_the_same_experiment(write):
    clean = load_experiment(write(START + SOLVER))
    saved = load_experiment(write((START + SOLVER).replace("\n", "\r\n"), "utf-8-sig"))
    assert saved == clean
    with pytest.raises(InputError, match="save it as UTF-8"):
        load_experiment(write(START + SOLVER, "utf-16"))


@pytest.mark.parametrize("patterns", ['"suite"', '"suite/a", "suite/b [1]", "suite/a/*.xml"'])
def test_each_instance_is_found_once_and_named_apart(write, tmp_path, patterns):
    if "," in patterns:
        (tmp_path / "suite/a/loop").unlink()
    names = find_sources(load_experiment(write(f"instances = [{patterns}]\n{SOLVER}")))
    assert sorted(names) == ["Queens-8", "Queens-8.xml", "Queens-8.xml.xz", "frb30-1", "frb35-1"]


@pytest.mark.parametrize(
    ("rule", "families"),
    [
        ("", {"frb", "Queens"}),
        ('families = "folder"', {"a", "b [1]"}),
        ('families = { easy = ["a/Q*", "frb30-1"] }', {"easy", "frb", "Queens"}),
    ],
)
def test_families_follow_the_prefix_unless_the_experiment_says_otherwise(write, rule, families):
    plan = planned(write(f"{START}{rule}\n{SOLVER}"))
    assert {instance.facts.family for instance in plan.instances} == families


def test_a_prefix_ends_at_a_separator_or_a_number():
    names = ["x/Rlfap-graph-01", "scen11", "qcp_10", "1234", "_a-b"]
    assert list(map(family_of, names)) == ["Rlfap", "scen", "qcp", "1234", "_a"]


def test_a_sample_depends_on_its_seed_and_grows_with_its_size(write):
    def sample(size, seed=0):
        text = f"{START}sample = {size}\nsample_seed = {seed}\n{SOLVER}"
        return frozenset(find_sources(load_experiment(write(text))))

    assert sample(0.4) == sample(2) < sample(3) < sample(1.0)
    assert len({sample(2, seed) for seed in range(8)}) > 1


def test_a_model_gives_an_instance_for_each_variant_and_datum(write, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "n.json").write_text('{"n": 4}')
    (tmp_path / "m.py").write_text(
        "from pycsp3 import *\nx = VarArray(size=data, dom=range(9))\n"
        "satisfy(AllEqual(x) if variant('same') else AllDifferent(x))\n"
    )
    model = '[[model]]\nfile = "m.py"\ndata = [3, "*.json"]\nvariants = ["", "same"]\n'
    instances = {one.facts.name: one for one in planned(write(SOLVER + model)).instances}
    assert list(instances) == ["m-3", "m-n", "m-same-3", "m-same-n"]
    text = instances["m-same-n"].path.read_text()
    assert "allEqual" in text and 'size="[4]"' in text
