import re
from math import log, sqrt

import pandas as pd
import pytest

from harness.experiment import Experiment
from harness.report.timeline import MOST_POINTS, chart, save_timeline
from harness.runner import run_experiment
from harness.runner.replay import replay
from harness.solve import solve
from harness.timeline import frame
from solvers.configuration import configure

HARD = "generated:B-n=30-m=8-p1=0.4-p2=0.3-seed=0-2"
PAIR = "ucb1(activity,cacd)"


def bandit(text=PAIR, **options):
    return configure(text, "luby", {"cutoff": 2} | options)


@pytest.fixture(scope="module")
def recorded():
    return solve(HARD, bandit(), timeline=True)


def test_the_rows_add_up_to_the_search_that_runs_without_them(recorded):
    plain = solve(HARD, bandit())
    rounds, outcome = recorded.timeline, plain.outcome
    assert plain.timeline.empty and recorded.outcome.checks == outcome.checks
    assert (rounds["nodes"].sum(), rounds["fails"].sum()) == (outcome.nodes, outcome.fails)
    assert list(rounds["arm"][:3]) == ["(sampling)", "activity", "cacd"]
    assert rounds["arm"][1:].value_counts().to_dict() == outcome.plays
    assert list(rounds["cutoff"][1:8]) == [2, 2, 4, 2, 2, 4, 8]
    assert list(rounds["end"][-2:]) == ["cutoff", outcome.status]
    assert rounds["depth"][1:-1].le(rounds["nodes"][1:-1]).all() and rounds["depth"].max() > 1


def test_the_scores_are_those_that_the_policy_chose_by(recorded):
    rounds = recorded.timeline[1:]
    for played in range(2, 20):
        before, row = rounds[:played], rounds.iloc[played]
        scores = {}
        for arm, rewards in before.groupby("arm")["reward"]:
            count = len(rewards) + 1
            scores[arm] = rewards.sum() / count + sqrt(2 * log(played + 1) / count)
            assert row[f"score {arm}"] == pytest.approx(scores[arm])
        assert scores[row["arm"]] == pytest.approx(max(scores.values()))


def test_nested_policies_and_twin_arms_are_told_apart():
    nested = bandit("rotate(exp3(dom,dom),chs)+rotate(min,max)")
    rounds = solve(HARD, nested, timeline=True).timeline
    assert set(rounds["arm"]) == {"dom", "dom'", "chs"}
    assert list(rounds["values"][:3]) == ["min", "max", "min"]
    assert list(rounds["score dom"].isna()) == list(rounds["arm"] == "chs")


def test_bounds_are_exact_and_neighbourhoods_are_counted(tmp_path):
    big = 2**55 + 1
    (tmp_path / "cop.xml").write_text(
        f"""<instance format="XCSP3" type="COP">
        <variables><array id="x" size="[7]"> 0..8 </array><var id="y"> {big} </var></variables>
        <constraints><allDifferent> x[] </allDifferent></constraints>
        <objectives><minimize type="sum"><list> x[] y </list><coeffs> 1 2 3 4 5 6 7 1 </coeffs>
        </minimize></objectives></instance>"""
    )
    options = {"cutoff": 2, "neighbourhood": 2, "probing": False}
    result = solve(tmp_path / "cop.xml", configure(options=options), node_limit=200, timeline=True)
    rounds, outcome = result.timeline, result.outcome
    assert int(rounds["bound"].iloc[-1]) == outcome.objective > big
    assert rounds["improvements"].sum() == len(outcome.bounds)
    assert 0 < rounds["lever_nodes"].sum() < rounds["nodes"].sum() == outcome.nodes
    assert rounds["end"].iloc[-1] == "stopped by nodes"


def test_a_replay_has_the_rounds_of_the_stored_run(recorded, tmp_path):
    experiment = Experiment(instances=HARD, entrants=PAIR, profile="luby", options={"cutoff": 2})
    run_experiment(experiment, tmp_path, 1, quiet=True)
    again = replay(tmp_path, 1, timeline=True)
    assert again.timeline.drop(columns="cpu_s").equals(recorded.timeline.drop(columns="cpu_s"))


def test_the_ending_chooses_the_format_and_no_file_is_lost(command_line, tmp_path):
    line, file = f"solve {HARD} -c {PAIR} --profile luby --timeline", tmp_path / "rounds.CSV"
    done = command_line(line, file)
    assert f"d NODES {pd.read_csv(file)['nodes'].sum()}\n" in done.out
    refused = command_line(line, file)
    assert (refused.code, refused.out) == (2, "") and "--force" in refused.err
    assert command_line(line, file, "--force").code == 0


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--timeline a.txt", "ends in .csv"),
        ("--timeline a.csv --all", "all solutions has none"),
        ("--timeline a.csv -c local", "local search has none"),
        ("--timeline a.csv -c ace", "for native runs"),
    ],
)
def test_a_search_without_rounds_is_refused(words, cause, command_line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = command_line(f"solve {HARD} {words}")
    assert done.code == 2 and cause in done.err


def test_a_long_search_is_drawn_with_few_points_and_names_stay_text(tmp_path):
    row = dict.fromkeys(["nodes", "fails", "checks", "cpu_s", "depth", "improvements"], 1)
    row |= {"lever_nodes": 0, "end": "cutoff"}
    rounds = frame([row | {"round": n, "arm": "=<b>" if n % 2 else "b"} for n in range(1, 3000)])
    drawn = chart(rounds).vconcat
    assert len(drawn) == 3 and all(len(one.data) <= 2 * MOST_POINTS for one in drawn)
    save_timeline(rounds[:4], tmp_path / "a.csv")
    save_timeline(rounds[:4], tmp_path / "a.svg")
    assert ",'=<b>," in (tmp_path / "a.csv").read_text()
    assert re.search(r">=&lt;b&gt;<", (tmp_path / "a.svg").read_text())


@pytest.mark.parametrize(("nodes", "words"), [(0, "in round 1, led by b"), (1, "after round 1, ")])
def test_an_arm_gets_no_credit_for_an_end_that_came_after_its_round(nodes, words, tmp_path):
    row = dict.fromkeys(["round", "nodes", "fails", "checks", "cpu_s", "depth", "improvements"], 1)
    rounds = frame([row | {"arm": "b", "lever_nodes": nodes, "end": "SAT"}])
    save_timeline(rounds, tmp_path / "a.svg")
    assert f"It ended {words}" in (tmp_path / "a.svg").read_text()
