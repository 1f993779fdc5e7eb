import re
import shlex
import shutil
from pathlib import Path

from harness.experiment import load_experiment
from harness.store import load

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)


def test_add_your_solver_works_as_written(bench):
    shutil.copytree(ROOT / "examples/add-solver", bench.folder, dirs_exist_ok=True)
    assert blocks("add-solver.md", "toml") == [(bench.folder / "experiment.toml").read_text()]
    (command,) = blocks("add-solver.md", "sh")
    assert "mine" in bench.arena(*shlex.split(command)[1:])
    runs = load(bench.folder / "results/mine").runs
    assert runs.solved.all() and sorted(runs.status) == ["SAT", "SAT", "UNSAT", "UNSAT"]


def test_the_manuals_tables_make_one_valid_experiment(tmp_path):
    text = "".join(blocks("experiment-file.md", "toml") + blocks("cluster.md", "toml"))
    (tmp_path / "all.toml").write_text(text)
    experiment = load_experiment(tmp_path / "all.toml")
    assert (len(experiment.entrant), len(experiment.model), experiment.cluster.jobs) == (3, 1, 20)


def test_the_manuals_python_runs(bench, monkeypatch):
    shutil.copytree(ROOT / "examples/add-solver/suite", bench.folder / "suite")
    monkeypatch.chdir(bench.folder)
    names = {}
    exec(*blocks("experiment-file.md", "python"), names)
    assert list(names["runs"].solved) == [True] * 4
