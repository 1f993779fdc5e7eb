"""Users' files, compiled against the engine. All tests share one build, made without optimising."""

import re
from pathlib import Path

import pytest

from harness.experiment import Experiment
from harness.runner import run_experiment
from harness.store import load
from harness.xcsp import write
from solvers.configuration import configure
from solvers.errors import InputError
from solvers.native import solve
from solvers.support.build import is_current
from tests.manual.pages import blocks

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.skipif(not is_current(), reason="needs the compiled engine")
GUIDE = "\n".join(code for kind, code in blocks("docs/guides/add-heuristic.md") if kind == "python")
MINE = f"""# é
from pathlib import Path
import beside.example
from beside.copied import Chs
from beside.annotated import LastSuccess
from solvers.heuristics.base import ValueOrder
from solvers.heuristics.frba import Frba
from solvers.policies import Policy
{GUIDE}
AIM = int((Path(__file__).parent / "aim.txt").read_text())
FAILS = [0]
class Conflicts(beside.example.ConflictOrdering): pass
class Plain(Frba): pass
class Mixed(Frba):
    def score(self, é): return super().score(é) + é.lo / é.size - 0.5 * self.state.degree(é)
    def failed(self, culprit): FAILS[0] += 1
class Near(ValueOrder):
    def score(self, x, value): return -abs(value - AIM)
class Parity(Policy):
    def choose(self): return FAILS[0] % self.arms
class Broken(VariableOrder):
    def score(self, x): return [1.0][x.size]
Made = type("Made", (VariableOrder,), {{}})
"""
REFUSED = {
    "def fade(amount): pass": "line 2: Function is missing a type annotation\n    def fade",
    "class B(Propagator): pass": "line 2: no class can derive from Propagator",
}


def test_a_compiled_file_searches_as_it_does_interpreted(make, monkeypatch, tmp_path):
    """One test, so that no other process repeats the build."""
    (compiler := tmp_path / "cc").write_text('#!/bin/sh\nexec gcc "$@" -O0\n')
    compiler.chmod(0o755)
    monkeypatch.setenv("CC", str(compiler))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "beside").mkdir()
    for name, text in {
        "mine.py": MINE,
        "aim.txt": "2",
        "beside/example.py": (ROOT / "examples/conflict_ordering.py").read_text(),
        "beside/annotated.py": (ROOT / "examples/last_success.py").read_text(),
        "beside/copied.py": (ROOT / "solvers/heuristics/wdeg.py").read_text(),
    }.items():
        (tmp_path / name).write_text(text)
    problem = make.tables(1, 18, 5, 120, 0.2)

    def tree(text, **options):
        text = re.sub(r"\b[A-Z]", r"mine.py:\g<0>", text)
        configuration = configure(text, "luby", {"cutoff": 4, **options}, tmp_path)
        assert configuration.interpreted == ("mine" in text and not options)
        outcome = solve(problem, configuration, seed=3)
        assert outcome.restarts > 1
        return outcome.status, outcome.nodes, outcome.checks

    for text in ("Parity(Mixed,dom)", "Blame(bonus=2)+LastSuccess", "Squared+Near"):
        assert tree(text, compile=True) == tree(text), text
    for mine, ours in {"Chs": "chs", "Conflicts": "cos", "Plain": "frba"}.items():
        given = "" if mine == "Chs" else "(forget=true)"
        assert tree(mine + given, compile=True) == tree(ours + given), mine
    line = MINE.splitlines().index("class Broken(VariableOrder):") + 2
    with pytest.raises(InputError, match=f"^mine.py, line {line}: IndexError"):
        tree("Broken", compile=True)
    with pytest.raises(InputError, match="Made cannot be compiled"):
        tree("Made", compile=True)

    for text, message in REFUSED.items():
        source = f"from solvers.heuristics.base import *\n{text}\nclass A(VariableOrder): pass"
        (tmp_path / "bad.py").write_text(source)
        with pytest.raises(InputError, match=f"bad.py, {message}"):
            configure("bad.py:A", options={"compile": True}, base=tmp_path)

    compiler.unlink()  # the runner's processes find the build in the cache
    write(problem, tmp_path / "a.xml")
    mine = {"config": f"{tmp_path}/mine.py:Squared", "options": {"compile": True}}
    keys = {"instances": str(tmp_path / "a.xml"), "entrant": {"mine": mine}}
    run_experiment(Experiment.model_validate(keys), tmp_path / "out", quiet=True)
    results = load(tmp_path / "out")
    assert results.runs.solved.all() and not results.entrants["mine"].interpreted
    assert len(list(tmp_path.glob("cache/csp-arena/classes/*/arena_compiled_*"))) == 1
