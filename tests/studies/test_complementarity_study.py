import json
import re
from itertools import combinations

import pytest

from harness.document import output
from harness.report import Report
from harness.store import load
from harness.store.records import Ending, EntrantFacts, InstanceFacts, Limits, Run
from harness.store.writer import Writer
from harness.studies import complementarity, demo, run_study, steps
from harness.studies.complementarity.beyond import other_arms
from harness.studies.complementarity.plan import ARMS, CONTROLS, UNIFORM
from harness.studies.complementarity.screening import SEED
from solvers.errors import InputError
from solvers.outcome import Status

SOLVES = {
    "cacd": range(62),
    "dom/wdeg": range(2, 62),
    "activity": range(30, 88),
    "pick/dom": range(50),
    "chs": range(45, 90),
    "rand": range(10),
}


OTHERS = {
    "cacd+max": range(20, 70),
    "dom/wdeg+rand": range(5, 60),
    "activity+phase": range(30, 75),
    "vsids": range(50, 95),
    "chs(clauses=true)+phase": range(55, 90),
}
EASY, OPTIMISING = 100, 101


@pytest.fixture
def scripted(monkeypatch):
    """Stands in for the runner, in a world where a combination solves what any arm does."""

    begun = set()

    def run_experiment(experiment, out, jobs):
        done = set(load(out).entrants) if out in begun else ()
        begun.add(out)
        kept = [int(name[1:]) for name in experiment.instances if name[1:].isdigit()]
        suite = {
            i: InstanceFacts(f"i{i}", f"h{i}", f"f{i % 11}", f"i{i}") for i in kept or range(102)
        }
        entrants = [EntrantFacts(name, "native", {"config": name}) for name in experiment.entrants]
        (seed,), solves = experiment.seeds, SOLVES | OTHERS
        with Writer(out) as writer:
            writer.begin(list(suite.values()), entrants, [seed], Limits(cpu_s=1))
            for name in (name for name in experiment.entrants if name not in done):
                words = re.sub(r"^(uniform|ucb1|share)\((.*)\)", r"\2", name.split()[0]).split(",")
                for i, instance in suite.items():
                    facts = {"restarts": int(i != EASY), "kind": "csp"}
                    run = Run(Status.UNKNOWN, Ending.TIMEOUT, cpu_s=1, **facts)
                    if i == OPTIMISING:
                        run = Run(Status.UNSAT, Ending.SOLVED, cpu_s=0.25, restarts=1, kind="min")
                    elif i == EASY or any(i in solves[arm] for arm in words):
                        run = Run(Status.SAT, Ending.SOLVED, cpu_s=0.25, **facts)
                    writer.add(instance.name, name, seed, run)

    monkeypatch.setattr(steps, "run_experiment", run_experiment)
    monkeypatch.setattr(complementarity, "find_sources", lambda experiment: [])


def test_the_study_follows_the_papers_method(scripted, tmp_path, capsys):
    out = tmp_path / "study"
    text = " ".join(run_study("p-complementarity", out, ["suite"], 1).split())
    assert "Here, p predicts a pair's gain" in text and "With weights kept, p predicts" in text
    assert "kept 90 of 102 instances: 1 optimise, no heuristic solved 10, and on 1 most" in text
    assert "Power: on 95 instances with 1 seed" in " ".join(capsys.readouterr().err.split())
    assert (load(out / "screening").seeds, load(out).seeds) == ([SEED], [0])
    study = json.loads((out / "study.json").read_text())
    assert [(row["entrant"], row["role"], row["gain"]) for row in study["table_2"]] == [
        ("uniform(activity,dom/wdeg)", "strong, high p", 26),
        ("uniform(chs,pick/dom)", "weak, high p", 40),
        ("uniform(cacd,dom/wdeg)", "strong, low p", 0),
        ("uniform(pick/dom,rand)", "weak, low p", 0),
    ]
    assert [row["entrant"] for row in study["table_4"]] == [
        "ucb1(chs,pick/dom)",
        "ucb1(cacd,chs,pick/dom)",
        "ucb1(activity,cacd,chs,dom/wdeg,pick/dom)",
        "ucb1(activity,cacd,chs,dom/wdeg,pick/dom,rand)",
    ]
    assert study["table_1"][0]["par2"] == 62 * 0.25 + 28 * 2
    assert (len(study["pairs"]), len(study["gains"]), len(load(out).entrants)) == (15, 21, 49)
    assert "uniform(chs,rand) unflushed" not in load(out).entrants
    single, pair, _ = study["arms_recommended"]
    assert (single["chosen"], single["solved"]) == ("dom/wdeg+rand", 55)
    assert (pair["chosen"], pair["solved"]) == ("share(pick/dom,vsids)", 95)
    assert pair["p_value"] < 0.01 and study["arms_predictors"][0]["rho"] > 0.95
    assert len(list(out.glob("figures/cactus-*.pdf"))) == 4


def test_a_mix_that_is_tested_on_one_family_says_so(scripted, tmp_path):
    experiment = steps.standalone([f"i{at}" for at in range(0, 95, 11)], 1)
    experiment = experiment.model_copy(update={"entrants": list(ARMS)})
    found = other_arms(steps.Stages(experiment, tmp_path / "arms", 1), "")
    assert "The instances are dealt" in found.tables["arms-recommended"].note
    assert "these tests count instances" in found.conclusions[-1]


def test_a_control_searches_another_tree_than_its_heuristic(tmp_path):
    pigeons = "".join(f"<args> x[{a}] x[{b}] </args>" for a, b in combinations(range(5), 2))
    (tmp_path / "pigeons.xml").write_text(
        f"""<instance format="XCSP3" type="CSP">
        <variables> <array id="x" size="[5]"> 0..6 </array> </variables> <constraints>
        <group> <intension> gt(dist(%0,%1),1) </intension> {pigeons} </group>
        </constraints> </instance>"""
    )
    stages = steps.Stages(steps.standalone([str(tmp_path / "pigeons.xml")], 20), tmp_path / "r", 1)
    runs = stages.run(tables=CONTROLS).runs.set_index("entrant")
    assert runs["solved"].all()
    work = runs["checks"]
    assert sum(work[name] != work[UNIFORM[name, name]] for name in steps.HEURISTICS) >= 4


def test_the_demo_combines_the_most_complementary_pair(scripted, tmp_path, capsys):
    demo.run_demo(tmp_path / "demo", 1)
    text = " ".join(capsys.readouterr().out.split())
    assert "pair is chs and pick/dom, with p = 0.769" in text
    assert "47 and 52 alone, 92 taking turns at random, and 92 under UCB1" in text


@pytest.mark.parametrize(
    ("name", "limit", "message"),
    [
        ("p-complementary", 1, "did you mean 'p-complementarity'"),
        ("p-complementarity", None, "--time-limit"),
        ("p-complementarity", -1, "positive"),
    ],
)
def test_a_bad_study_is_refused_before_it_runs(tmp_path, name, limit, message):
    with pytest.raises(InputError, match=message):
        run_study(name, tmp_path / "study", ["suite"], limit)


@pytest.mark.slow
def test_the_study_runs_on_the_engine_and_resumes(tmp_path, monkeypatch):
    pigeons = "".join(f"<args> x[{a}] x[{b}] </args>" for a, b in combinations(range(7), 2))
    (tmp_path / "pigeons.xml").write_text(
        f"""<instance format="XCSP3" type="CSP">
        <variables> <array id="x" size="[7]"> 0..11 </array> </variables> <constraints>
        <group> <intension> gt(dist(%0,%1),1) </intension> {pigeons} </group>
        </constraints> </instance>"""
    )
    monkeypatch.setattr(output, "figures", lambda *_: {})
    out, stored = tmp_path / "study", []
    for _ in range(2):
        text = run_study("p-complementarity", out, [str(tmp_path / "pigeons.xml")], 20, jobs=1)
        assert "cannot tell" in text
        stored.append(
            [len(load(out / part, stale=True).runs) for part in ("screening", "", "arms")]
        )
    assert stored[0] == stored[1] == [11, 49, 23]  # arms: 6 alone, 15 pairs, 2 recommended
    assert Report(out).table("scores")["unsat"].tolist() == [1] * 50
    unflushed = load(out).entrants["uniform(cacd,chs) unflushed"]
    assert unflushed.definition["options"]["flush"] == 0
