import json

import pytest

from harness.document import output
from harness.studies import hidden_markov, run_study
from harness.studies.hidden_markov.suite import sort_out
from solvers.errors import InputError
from tests.local.test_domain_files import SOLOMON, TAILLARD, TOUR
from tests.manual.pages import blocks


@pytest.fixture
def study(tmp_path, monkeypatch, compiled):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(output, "FIGURE_FORMATS", ["svg"])

    def run(*suite, seeds=None, **sizes):
        monkeypatch.setattr(hidden_markov, "QUICK", hidden_markov.QUICK._replace(**sizes))
        run_study("hidden-markov", "out", suite, quick=True, seeds=seeds, jobs=2)
        return json.loads((tmp_path / "out/study.json").read_text())

    return run


@pytest.mark.slow
def test_the_study_shows_starving_and_compares_the_selectors(study, tmp_path, monkeypatch):
    monkeypatch.setattr(hidden_markov, "RACED", hidden_markov.RACED[:3:2])
    found = study(formulas=1, seeds=2, checks=20_000, cpu_s=0.002)
    late = {}
    for row in found["starving"]:
        late.setdefault(row["entrant"], []).append(row["disturbs_late"])
    assert len(late["local(vector)"]) == 5
    assert sum(late["local(vector)"]) < 0.7 * sum(late["local(uniform)"])
    assert [row["states"] for row in found["prediction"]] == [1, 2, 7]
    assert sum(row["p_value"] is not None for row in found["selectors"]) == 4 * 2
    assert set(found["ranks"][0]) == {"entrant", "tours", "flow shop", "routing"}
    assert "With 2 seeds, no difference" in found["conclusions"][-1]
    assert "flow shop: flow-shop-30x10" in (tmp_path / "out/figures/vector.svg").read_text()


def test_it_takes_files_and_a_users_domain_and_checks_stored_runs(study, tmp_path, monkeypatch):
    monkeypatch.setattr(output, "figures", lambda *_: {})
    code = next(code for _, code in blocks("docs/reference/domains.md") if "class " in code)
    short = SOLOMON.replace("25         200", "1 10")
    files = {"mine.py": code, "five": "8 7 6 5 4", "a.tsp": TOUR, "b.txt": short}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    suite = "a.tsp", "b.txt", "mine.py:Partition", "five"
    found = study(*suite, formulas=1, seeds=1, generations=40, cpu_s=0.002)
    lowest = {row["instance"]: row["lowest"] for row in found["domains"]}
    assert (lowest["a"], lowest["five"]) == (140, 0)
    assert "On b, 13 runs found no solution" in found["conclusions"][0]
    assert "With 1 seed, " in found["conclusions"][-1]
    assert "Partition: five" in {row["instance"] for row in found["starving"]}

    path = min(tmp_path.glob("out/domain-runs/*.json"))
    path.write_text(json.dumps(json.loads(path.read_text()) | {"cost": -1}))
    with pytest.raises(InputError, match=f"{path.name}: .*claim the cost -1"):
        study(*suite, seeds=1)


def test_a_folder_is_sorted_into_csps_and_other_instances(tmp_path):
    files = {"f.cnf": "", "README.txt": "Our 3 files", "a.TSP": TOUR, "tai.txt": TAILLARD * 2}
    for name, text in (files | {"plain": " <instance/>", "copy.tsp": TOUR}).items():
        (tmp_path / name).write_text(text)
    csps, others = sort_out([str(tmp_path), str(tmp_path / "a.TSP"), str(tmp_path / "plain")])
    assert csps == [str(tmp_path), str(tmp_path / "plain")]
    assert [one.name for one in others] == ["a", "tai #1", "tai #2"]
