from math import inf

import msgspec
import pytest

from harness.store.records import Ending
from harness.tuning.costs import Costs, Seen
from harness.tuning.importance import importance
from harness.tuning.record import Record
from tests.tuning.simulated import LIMIT, raced, task_of, timed

SLOWNESS = {"usual": 1, "awful": 50, "slow": 3, "fast": 0.3}
CHOICE = {"way": list(SLOWNESS)}, {"way": "usual"}


def by_way(values):
    return SLOWNESS[values["way"]]


@pytest.mark.parametrize("workers", [1, 8])
def test_the_best_wins_and_the_worst_is_never_run_to_its_end(workers):
    race, log = raced(task_of(*CHOICE), timed(by_way), 1000, workers=workers)
    assert race.incumbent.values == {"way": "fast"} and race.record.exhausted
    awful = [seen for request, seen in log if request.candidate.values["way"] == "awful"]
    assert awful and all(seen.capped for seen in awful)
    assert len(race.costs_of(race.incumbent)) == 30
    assert not any(seen.capped for seen in race.incumbent.runs.values())


def test_a_cap_is_never_below_what_the_incumbent_needed():
    _, log = raced(task_of(*CHOICE), timed(lambda v: 1 if v["way"] == "usual" else 9, 0), 60)
    needed = {r.case: seen.spent for r, seen in log if r.candidate.values["way"] == "usual"}
    for request, _ in log:
        is_default = request.candidate.values["way"] == "usual"
        assert request.cap == inf if is_default else needed[request.case] <= request.cap < LIMIT


def test_it_keeps_to_the_budget_less_the_tests_share_and_goes_on_from_its_record():
    tune = {
        "x": {"low": 0.01, "high": 100, "log": True},
        "way": ["a", "b"],
        "n": {"low": 1, "high": 5, "when": {"way": "b"}},
    }
    task = task_of(tune, {"x": 50.0, "way": "a"}, held_out=1000)
    run = timed(lambda values: 0.2 + values["x"] / 50)
    race, log = raced(task, run, 80)
    assert 40 <= race.record.spent_s < 40.1
    assert race.record.spent_s == pytest.approx(sum(seen.cpu_s + 0.01 for _, seen in log))
    saved = msgspec.json.decode(msgspec.json.encode(race.record), type=Record)
    assert raced(task, run, 80, record=saved)[1] == []
    longer, more = raced(task, run, 120, record=saved)
    done = {(request.candidate.key, request.case) for request, seen in log if not seen.capped}
    assert more and not done & {(request.candidate.key, request.case) for request, _ in more}
    assert longer.incumbent.values["x"] < 10
    tried = [one.values for one in longer.record.candidates]
    assert {(one["way"], "n" in one) for one in tried} == {("a", False), ("b", True)}


@pytest.mark.parametrize("slowness", [1, 20, 10_000])
def test_many_workers_together_keep_to_the_budget(slowness):
    race, _ = raced(task_of(*CHOICE), timed(lambda v: slowness * by_way(v)), 60, workers=16)
    assert race.record.spent_s < 60.2
    assert slowness > 1 or race.incumbent.values == {"way": "fast"}


def test_a_quick_false_unsat_does_not_win_even_if_it_is_refuted_late():
    def run(request):
        way = request.candidate.values["way"]
        if way == "fast":
            return Seen(Ending.SOLVED, 0.1, 0.1, found=False)
        if way == "slow":  # the only one to find the solutions
            return Seen(Ending.SOLVED, 0.1, 0.1, found=True)
        return Seen(Ending.TIMEOUT, LIMIT, 1)

    for seed in range(4):
        race, _ = raced(task_of(*CHOICE, instances=4), run, 100, seed=seed)
        states = {one.values["way"]: one.state for one in race.record.candidates}
        assert (states["fast"], states["slow"]) == ("wrong", "incumbent")


def test_bounds_decide_where_nothing_is_proved():
    def run(request):
        bound = 10_000 + 100 * request.instance + round(10 * by_way(request.candidate.values))
        cap = min(request.cap, LIMIT)
        return Seen(Ending.TIMEOUT, cap, 1, True, bound, capped=cap < LIMIT)

    race, log = raced(task_of(*CHOICE, instances=8), run, 100)
    assert race.incumbent.values == {"way": "fast"} and not any(seen.capped for _, seen in log)


def test_costs_by_hand():
    costs = Costs(10)
    runs = {
        Seen(Ending.SOLVED, 3, 3, True, 80): 3,
        Seen(Ending.TIMEOUT, 10, 10, True, 100): 12,  # a gap of 20/100
        Seen(Ending.TIMEOUT, 10, 10): 20,
        Seen(Ending.CRASHED, 1, 1): 20,
        Seen(Ending.SOLVED, 1, 1, True, 90): 20,  # a false optimum
        Seen(Ending.SOLVED, 1, 1): 20,  # a false UNSAT
    }
    for seen in runs:
        costs.note(0, seen)
    assert [costs.least(0, seen) for seen in runs] == pytest.approx(list(runs.values()))


def test_importance_finds_the_parameter_that_matters_and_none_in_noise():
    space = task_of({"x": {"low": 0, "high": 40}, "way": ["a", "b", "c"]}, {}).space
    values = [{"x": x, "way": "abc"[x % 3]} for x in range(40)]
    assert importance(space, values, [one["way"] == "b" for one in values])["way"] > 0.9
    assert importance(space, values, [x * 7919 % 13 for x in range(40)]) is None
