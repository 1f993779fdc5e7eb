import statistics
from itertools import combinations, combinations_with_replacement

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from harness.analysis import competition, complementarity, prediction, scores, significance
from harness.analysis.grid import Grid
from harness.analysis.resampling import Units
from solvers.errors import InputError

LIMIT = 10


def frame(times, family=lambda i: "f"):
    """Runs from {entrant or (entrant, seed): [time or None, ...]}."""
    rows = [
        {
            "instance": f"i{i:04}",
            "family": family(i),
            "entrant": key if isinstance(key, str) else key[0],
            "seed": 0 if isinstance(key, str) else key[1],
            "solved": time is not None,
            "status": "UNKNOWN" if time is None else "UNSAT" if i % 2 else "SAT",
            "outcome": "timeout" if time is None else "solved",
            "kind": "csp",
            "cpu_s": LIMIT if time is None else time,
        }
        for key, row in times.items()
        for i, time in enumerate(row)
    ]
    return pd.DataFrame(rows)


def grid(times, **options):
    return Grid.of(frame(times, **options), LIMIT)


def solving(size, **sets):
    return {name: [1 if i in own else None for i in range(size)] for name, own in sets.items()}


def p_by_definition(a, b):
    return min(len(a - b), len(b - a)) / max(len(a), len(b), 1)


def test_p_is_that_of_the_papers_first_figure():
    sets = {"A": range(100), "B": range(50, 150), "C": range(100), "D": range(35, 125)}
    p = complementarity.pairs(grid(solving(150, **sets))).set_index(["a", "b"])["p"]
    assert (p["A", "B"], p["C", "D"], p["A", "C"]) == (0.5, 0.25, 0)


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.integers(2, 4), st.integers(1, 3), st.integers(1, 25))
def test_scores_and_p_follow_their_definitions_in_any_row_order(seed, entrants, seeds, size):
    random, names = np.random.default_rng(seed), "abcd"[:entrants]
    times = {
        (name, s): [None if t > 14 else int(t) for t in random.integers(0, 22, size)]
        for name in names
        for s in range(seeds)
    }
    runs = frame(times, family=lambda i: f"f{i % 12}").sample(frac=1, random_state=0)
    lined = Grid.of(runs, LIMIT)
    done = {
        key: {i for i, t in enumerate(row) if t is not None and t <= LIMIT}
        for key, row in times.items()
    }
    anyone = set().union(*done.values())
    table = scores.scores(lined).set_index("entrant")
    families = scores.by_family(lined).groupby("entrant")[["solved", "par2", "unsat"]].sum()
    for name in names:
        keys = [(name, s) for s in range(seeds)]
        others = [set().union(*(done[n, s] for n in names if n != name)) for s in range(seeds)]
        expected = {
            "solved": [len(done[k]) for k in keys],
            "unsat": [sum(i % 2 for i in done[k]) for k in keys],
            "alone": [len(done[k] - others[k[1]]) for k in keys],
            "par2": [sum(times[k][i] if i in done[k] else 20 for i in anyone) for k in keys],
        }
        for column, values in expected.items():
            assert table.loc[name, column] == pytest.approx(statistics.mean(values))
            if column in families:
                assert families.loc[name, column] == pytest.approx(statistics.mean(values))
    for pair in complementarity.pairs(lined).itertuples():
        by_seed = [p_by_definition(done[pair.a, s], done[pair.b, s]) for s in range(seeds)]
        assert pair.p == pytest.approx(statistics.mean(by_seed))


def test_time_is_a_mean_and_par2_a_sum_over_what_someone_solved():
    lined = grid({"a": [1, None, None], "b": [3, 10, None]})
    assert scores.scores(lined)[["entrant", "time", "par2"]].to_numpy().tolist() == [
        ["b", 6.5, 13],
        ["a", 5.5, 21],
    ]
    assert scores.scores(lined.over(lined.instances))["par2"].tolist() == [33, 41]
    assert scores.scores(lined.virtual_best())["par2"].tolist() == [11]
    assert scores.scores(lined.of_entrants(["a"]))["par2"].tolist() == [21]


def test_entrants_are_compared_only_where_all_have_run():
    lined = grid({"a": [1, 1, 1], "b": [2]})
    assert (lined.missing, scores.scores(lined)["solved"].tolist()) == (2, [1, 1])
    with pytest.raises(InputError, match="every entrant"):
        Grid.of(frame({"a": [1, 1], "b": [1, 1]}).iloc[[0, 3]], LIMIT)


def test_a_seed_that_has_barely_begun_is_left_out():
    lined = grid({("a", 1): [1] * 9, ("b", 1): [2] * 9, ("a", 2): [1], ("b", 2): [2]})
    assert (len(lined.instances), lined.unfinished_seeds) == (9, 1)


def test_an_entrant_with_fewer_seeds_is_scored_on_its_own():
    times = {("a", s): [s] for s in (1, 2, 3)} | {("b", 7): [4], ("b", 8): [8]}
    table = scores.scores(grid(times))
    assert table[["par2", "runs", "par2_sd"]].to_numpy().tolist() == [[2, 3, 1], [6, 2, 8**0.5]]


def test_seeds_that_repeat_the_same_search_give_no_spread_and_no_noise_floor():
    runs = frame(
        {
            ("same", 1): [1, 2, 9.9],
            ("same", 2): [1.1, 2.1, None],
            ("lucky", 1): [1, 2, None],
            ("lucky", 2): [3, None, 4],
        }
    )
    lined = Grid.of(runs.assign(nodes=np.where(runs["entrant"] == "same", 5, runs["seed"])), LIMIT)
    assert complementarity.noise_floor(lined).dropna().to_dict() == {"lucky": 0.5}
    assert list(scores.scores(lined).dropna(subset="par2_sd")["entrant"]) == ["lucky"]


def test_the_interval_of_a_count_is_binomial_unless_families_move_together():
    times = solving(400, a=range(200), b=range(400))
    low, high = scores.score_intervals(grid(times)).loc[0, ["solved_low", "solved_high"]]
    assert (low, high) == pytest.approx(stats.binom.interval(0.95, 400, 0.5), abs=3)
    clustered = grid(times, family=lambda i: f"f{i // 20:02}")
    low, high = scores.score_intervals(clustered).loc[0, ["solved_low", "solved_high"]]
    assert (low / 20, high / 20) == pytest.approx(stats.binom.interval(0.95, 20, 0.5), abs=1)


def test_resampled_p_is_the_p_of_the_resampled_instances():
    a, b = set(range(0, 40, 2)), set(range(0, 40, 3))
    lined = grid(solving(40, a=a, b=b), family=lambda i: f"f{i // 4}")
    units = Units.of(lined)
    draws = units.bootstrap()[:20]
    for draw, (p,) in zip(draws, complementarity.p_in_samples(lined, units, draws), strict=True):
        copies = {(i, copy) for i in range(40) for copy in range(int(draw[i // 4]))}
        assert p == p_by_definition(*({c for c in copies if c[0] in own} for own in (a, b)))


@pytest.mark.parametrize(("size", "tolerance"), [(9, 1e-12), (15, 0.02)])
def test_the_paired_test_agrees_with_scipy(size, tolerance):
    a, b = np.random.default_rng(size).uniform(0, 8, (2, size)) + np.array([[0], [1.5]])
    exact = stats.permutation_test((a - b,), np.sum, permutation_type="samples", n_resamples=np.inf)
    ours = significance.paired_tests(grid({"a": list(a), "b": list(b)}))
    assert ours["par2_p_value"][0] == pytest.approx(exact.pvalue, abs=tolerance)


def test_the_paired_test_of_solved_counts_is_mcnemars():
    lined = grid(solving(50, a=range(48), b=range(9, 50)))
    p_value = significance.paired_tests(lined)["solved_p_value"][0]
    assert p_value == pytest.approx(stats.binomtest(9, 11).pvalue)


def test_a_lead_within_one_family_is_not_significant():
    times = solving(240, a=range(240), b=range(20, 240))
    assert significance.paired_tests(grid(times))["par2_p_holm"][0] < 0.001
    clustered = grid(times, family=lambda i: f"f{i // 20}")
    assert significance.paired_tests(clustered)["par2_p_holm"][0] == 1


def test_holms_correction():
    adjusted = significance.holm(np.array([0.01, 0.04, 0.03, 0.005, 0.9]))
    assert adjusted == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])


def test_welchs_test_agrees_with_scipy():
    a, b = [1, 2, 3, 2, 1], [4, 9, 2, 7, 8]
    ours = significance.welch_tests(grid({"a": a, "b": b})).iloc[0]
    theirs = stats.ttest_ind(a, b, equal_var=False, alternative="less")
    assert (ours["t"], ours["p_value"]) == pytest.approx((theirs.statistic, theirs.pvalue))
    assert ours["p_holm"] == pytest.approx(stats.ttest_ind(a, b, equal_var=False).pvalue)
    planned = significance.welch_tests(grid({"a": a, "b": b}), baseline="b").iloc[0]
    assert planned["p_holm"] == pytest.approx(theirs.pvalue)


def test_rank_correlation_with_ties_agrees_with_scipy():
    rows = np.random.default_rng(0).integers(0, 4, (2, 15)).astype(float)
    first, second = complementarity.standard_ranks(rows)
    assert first @ second == pytest.approx(stats.spearmanr(*rows).statistic)


def test_larger_samples_rank_the_pairs_better():
    random = np.random.default_rng(0)
    sets = {name: set(np.flatnonzero(random.random(200) < 0.6)) for name in "abcde"}
    study = complementarity.sample_study(grid(solving(200, **sets)), (0.1, 0.7, 1))
    assert study["size"].value_counts().to_dict() == {20: 1000, 140: 1000, 200: 1000}
    small, large, whole = complementarity.sample_quantiles(study)["median"]
    assert small < large < whole == pytest.approx(1)


def test_p_changes_with_the_limit():
    table = complementarity.p_by_limit(grid({"a": [1, 4], "b": [4, 1]}))
    assert dict(zip(table["limit"], table["p"], strict=True)) == {
        0.625: 0,
        1.25: 1,
        2.5: 1,
        5: 0,
        10: 0,
    }


@pytest.mark.parametrize(("kind", "sign"), [("min", 1), ("max", -1)])
def test_optimisation_points_follow_the_competition(kind, sign):
    # Instances: proved by a and matched by b; unproved, b best; proved unsatisfiable by c.
    runs = frame({"a": [1, None, None], "b": [None] * 3, "c": [None, None, 2], "liar": [None] * 3})
    bounds = [5, 10, None, 5, 8, None, 10, None, None, 5, 1, None]
    runs = runs.assign(kind=kind, objective=sign * pd.array(bounds, "Int64"))
    runs.loc[10, "outcome"] = "wrong"
    table = competition.cop_ranking(Grid.of(runs, LIMIT))
    assert table["entrant"].tolist() == ["b", "a", "c", "liar"]
    assert table["points"].tolist() == [1.5, 1, 1, 0.5]
    assert table["rank"].tolist() == [1, 2, 3, pd.NA]
    assert table["gap"].tolist() == pytest.approx([0, 0.1, 0.75, 0.5])


@pytest.mark.parametrize(("kind", "winner"), [("min", "low"), ("max", "high")])
@pytest.mark.parametrize("low", [2**53, 2**63 - 2, 1 - 2**63])
def test_huge_bounds_that_differ_by_one_are_told_apart(kind, winner, low):
    runs = frame({"low": [None], "high": [None]})
    runs = runs.assign(kind=kind, objective=pd.array([low, low + 1], "Int64"))
    table = competition.cop_ranking(Grid.of(runs, LIMIT))
    assert (table["entrant"][0], table["points"].tolist()) == (winner, [1, 0])


def test_a_wrong_answer_forfeits_the_rank_and_exact_ties_share_it():
    runs = frame(
        {"liar": [1, 1, None], "a": [2, None, None], "b": [None, 2, None], "c": [3, None, None]}
    )
    runs.loc[2, "outcome"] = "wrong"
    table = competition.csp_ranking(Grid.of(runs, LIMIT))
    assert dict(zip(table["entrant"], table["rank"], strict=True)) == {
        "a": 1,
        "b": 1,
        "c": 3,
        "liar": pd.NA,
    }


def predicted(sets, combine):
    mixes = {pair: "+".join(pair) for pair in combinations_with_replacement(sets, 2)}
    together = {name: combine(sets[a], sets[b]) for (a, b), name in mixes.items()}
    lined = grid(solving(400, **sets, **together))
    return prediction.gains(lined, list(sets), mixes), prediction.correlations(
        lined, list(sets), mixes
    )


def test_p_predicts_the_gain_of_pairs_that_solve_their_union():
    starts = dict(zip("abcdef", (0, 10, 30, 70, 130, 200), strict=True))
    sets = {name: set(range(start, start + 200)) for name, start in starts.items()}
    gains, correlations = predicted(sets, set.union)
    expected = {(a, b): starts[b] - starts[a] for a, b in combinations(sets, 2)}
    assert gains.set_index(["a", "b"])["gain"].to_dict() == expected | {(a, a): 0 for a in sets}
    assert correlations["rho"][0] > 0.9
    assert correlations["p_value"][0] < 0.01


def test_luck_shared_by_p_and_gain_is_no_prediction():
    random = np.random.default_rng(1)
    sets = {name: set(np.flatnonzero(random.random(400) < 0.5)) for name in "abcdef"}
    _, correlations = predicted(sets, set.union)
    assert correlations["rho_same"][0] > 0.8
    assert correlations["p_value"][0] > 0.05
