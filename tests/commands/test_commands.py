import json
import shlex
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from harness.experiment import load_experiment
from harness.store import load

MODEL = """from pycsp3 import *
x = VarArray(size=data, dom=range(data))
satisfy(Increasing(x, strict=True) if variant("up") else AllDifferent(x))
"""


def test_check_takes_a_model_with_its_data_and_variant(arena):
    Path("model.py").write_text(MODEL)
    Path("answer").write_text(
        "v <instantiation><list>x[]</list><values>2 1 0</values></instantiation>"
    )
    assert arena("check model.py answer --data 3")[:2] == (0, "valid\n")
    code, out, _ = arena("check model.py answer --data 3 --variant up")
    assert (code, "is violated" in out) == (1, True)
    assert "for a PyCSP3 model" in arena("check suite/sat.xml answer --data 3").err


@pytest.mark.parametrize("config", ["default", "cosoco"])
def test_a_generated_instance_is_solved_and_checked_by_its_name(arena, config):
    if config == "cosoco":
        pytest.importorskip("cosoco_bin")
    name = "generated:B-n=5-m=3-p1=1-p2=0.2-0"
    Path("answer").write_text(arena(f"solve {name} -c {config}").out)
    assert arena(f"check {name} answer").out == "valid\n"


def test_a_suite_as_people_keep_it_gives_the_same_runs(arena):
    Path("my suite/été").mkdir(parents=True)
    shutil.copy("suite/sat.xml", "my suite/été/Ça va 1.XML")
    shutil.copy("suite/unsat.xml", "my suite/-non.Xml")
    for name in ("README", "README.md", "été/notes.txt", ".DS_Store"):
        Path("my suite", name).write_text("<instance>")
    for pattern in ("my suite", "my suite/**/*.xml", "my suite/*"):
        Path("e.toml").write_text(f'instances = ["{pattern}"]\nentrants = ["dom"]')
        assert "2 runs" in arena("run e.toml --out new --jobs 1").err
        runs = load("new").runs
        assert dict(zip(runs.instance, runs.status, strict=True)) == {
            "Ça va 1": "SAT",
            "-non": "UNSAT",
        }


def test_looking_at_someone_elses_results_runs_none_of_their_code(finished, tmp_path):
    """In a new process, since this one has loaded the class already."""
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True)
    with closing(sqlite3.connect(tmp_path / "done/results.sqlite")) as database, database:
        change = "UPDATE experiments SET settings = json_set(settings, '$.base', ?)"
        database.execute(change, (str(tmp_path),))
    (ran := tmp_path / "mine.py.ran").unlink()
    lines = [
        *("status done", "replay done 1 --show", "export done --out new", "pairs done"),
        *("report done --table all", "report done --format json --stale"),
    ]
    script = """
import sys
from harness.cli.main import main
for line in sys.argv[1:]:
    sys.argv[1:] = line.split()
    try: main()
    except SystemExit as stop: assert not stop.code, line
"""
    subprocess.run([sys.executable, "-c", script, *lines], cwd=tmp_path, check=True)
    assert not ran.exists()
    subprocess.run(
        [sys.executable, "-c", script, "solve suite/sat.xml -c mine.py:Mine"], cwd=tmp_path
    )
    assert ran.exists()


def test_the_command_that_pairs_advises_keeps_its_path_one_word(arena):
    path = "a b; touch $(x).toml"
    advice = json.loads(arena("pairs done --format json --out", path).out)
    (line,) = (one for one in advice["conclusions"] if ": arena run " in one)
    assert shlex.split(line.partition(": ")[2]) == ["arena", "run", path]


def test_the_experiment_that_pairs_writes_keeps_generated_instances_and_batches(arena):
    name = "generated:B-n=5-m=3-p1=1-p2=0.2-0"
    Path("e.toml").write_text(
        f'instances = ["{name}"]\nentrants = ["dom", "cacd"]\nbatches = false'
    )
    arena("run e.toml --out new --jobs 1")
    written = json.loads(arena("pairs new --format json").out)["experiment"]
    assert load_experiment(written).instances == [name]
    assert not load_experiment(written).batches


@pytest.mark.parametrize(
    ("words", "unwanted"),
    [
        (["--help"], {"numpy", "lxml", "pydantic", "rich", "pandas"}),
        (["solve", "suite/sat.xml"], {"pydantic", "rich", "pandas", "scipy", "psutil", "sqlite3"}),
    ],
)
def test_a_short_command_imports_no_heavy_library(finished, words, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "harness", *words]
    lines = subprocess.run(command, cwd=finished, capture_output=True, text=True).stderr
    names = {line.rpartition("|")[2].strip() for line in lines.splitlines()}
    assert "typer" in names and not names & unwanted


def test_the_version_is_the_installed_one(arena, monkeypatch):
    monkeypatch.setattr("harness.version.version", {"csp-arena": "1.2.3"}.get)
    assert arena("--version") == (0, "arena 1.2.3\n", "")


@pytest.mark.parametrize("line", ["run e.toml --out done", "run e.toml --dry-run"])
def test_an_entrant_table_that_is_not_listed_is_pointed_out(arena, line):
    Path("e.toml").write_text(Path("e.toml").read_text() + '[entrant.extra]\nconfig = "chs"')
    code, out, err = arena(line)
    assert (code, (out + err).count("[entrant.extra] is not listed")) == (0, 1)


def test_a_report_says_what_it_wrote_and_keeps_that_out_of_its_text(arena):
    assert arena("report done --out table.tex") == (0, "", "Wrote table.tex\n")
    _, out, err = arena("report done --format json --figures new --figure-format svg --entrant dom")
    assert json.loads(out) and err == f"Wrote {len(list(Path('new').iterdir()))} files to new\n"
