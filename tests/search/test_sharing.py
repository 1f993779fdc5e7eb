"""The policy `share`, which divides work and not rounds."""

from dataclasses import replace
from random import Random

import pytest

from solvers.configuration import configure, configure_trained
from solvers.model.expressions import Var
from solvers.model.problem import Objective
from solvers.native import solve
from solvers.outcome import Budget
from solvers.policies import Round, Share
from solvers.trained import Hedge, Hedged, LinearCosts, Trained
from tests.classic.reference import Instance


@pytest.fixture(autouse=True)
def no_head_start(monkeypatch):
    monkeypatch.setattr(Share, "HEAD_START", 0)


@pytest.mark.parametrize("learner", [0, 1])
@pytest.mark.parametrize(("literals", "ratio"), [(1000, 1), (2000, 0.25), (10**6, 0.15), (10, 3)])
def test_an_arm_that_learns_gets_work_by_its_nodes_for_each_literal(learner, literals, ratio):
    policy, work = Share(2, Random(0)), [0, 0]
    for _ in range(3000):
        learns = (arm := policy.choose()) == learner
        policy.last_round = Round(nodes=100, literals=literals * learns, work=700 if learns else 99)
        policy.reward(arm, 0.5)
        work[arm] += policy.last_round.work
    assert work[learner] / work[1 - learner] == pytest.approx(ratio, rel=0.05)


def test_sampling_does_not_keep_the_other_arms_waiting():
    problem, budget = Instance.random(0, 60, 10, 600, 0.25).problem(), Budget(nodes=150)
    uniform, shared = (
        solve(problem, configure(f"{policy}(activity,dom)", "luby", {"cutoff": 5}), budget=budget)
        for policy in ("uniform", "share")
    )
    assert not uniform.plays and set(shared.plays) == {"dom"} and shared.plays["dom"] > 3


def test_the_lead_of_a_hedge_opens_before_a_partner_dives():
    problem = Instance.random(0, 14, 5, 70, 0.28).problem()
    model = Hedged([], LinearCosts.constant(2, 3), [Hedge([0, 1], [0.8, 0.2], 900, 2, 0, 333)])
    hedged = configure_trained(Trained("auto", ["dom", "activity"], model, "plain"))
    outcome, alone = (solve(problem, one) for one in (hedged, configure("dom", "plain")))
    assert outcome.checks == alone.checks and 0 < outcome.nodes == alone.nodes < 333


@pytest.mark.parametrize("profile", ["luby", "tuned"])
def test_dives_between_rounds_never_change_an_answer(profile):
    shared, played = configure("share(vsids,activity+activity,impact)", profile, {"cutoff": 2}), 0
    for seed in range(40):
        problem = Instance.random(seed, 14, 5, 70, 0.12 + seed % 4 * 0.04).problem()
        if seed % 3:
            problem = replace(problem, objective=Objective(False, "sum", tuple(map(Var, range(9)))))
        outcome, plain = (solve(problem, x) for x in (shared, configure("dom", "plain")))
        assert (outcome.status, outcome.objective) == (plain.status, plain.objective)
        played += outcome.plays.get("vsids", 0) > 1
    assert played > 5


@pytest.mark.parametrize("first", ["dom+phase", "dom/wdeg"])
def test_an_arm_has_its_own_saved_values_and_weights(first):
    problem = Instance.random(0, 60, 10, 600, 0.25).problem()
    options = {"cutoff": 60, "restarts": "geometric", "growth": 1.001}
    options |= {"ties": "first"} if first == "dom/wdeg" else {}

    def rounds(policy, values):
        configuration = configure(f"{policy}({first},dom+{values})", "luby", options)
        rows = solve(problem, configuration, budget=Budget(nodes=3000), timeline=True).timeline
        return [row["checks"] for row in rows if row["arm"] == first][:6]  # before cutoffs grow

    assert rounds("share", "min") == rounds("share", "max")
    assert rounds("rotate", "min") != rounds("rotate", "max")


def test_share_searches_the_same_when_a_trained_file_picks_it():
    text, problem = "share(activity+phase,chs)", Instance.random(0, 60, 10, 600, 0.25).problem()
    trained = Trained("auto", ["dom", text], Hedged([], LinearCosts.constant(1, 2)), "luby")
    alone, picked = (
        solve(problem, configuration, budget=Budget(nodes=1500), timeline=True).timeline
        for configuration in (configure(text, "luby"), configure_trained(trained))
    )
    assert [row["checks"] for row in alone] == [row["checks"] for row in picked]
