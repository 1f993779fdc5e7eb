"""A user's class as the restart series or the reward."""

import pickle
import re
from pathlib import Path

import pytest

from solvers.configuration import configure
from solvers.errors import InputError
from solvers.native import solve
from solvers.outcome import Status

ROOT = Path(__file__).parents[2]
MINE = """
from solvers.native.restarts import *
from solvers.policies import Policy

class Same(Luby): pass

class Few(Series):
    def __init__(self, state, options, each=3, rounds=4):
        super().__init__(state, options)
        self.each, self.rounds = each, rounds
    def cutoffs(self):
        for _ in range(self.rounds):
            yield self.each
            assert self.last_round.nodes == self.each

class Fixed(Reward):
    def __init__(self, state, options, value=0.25):
        super().__init__(state, options)
        self.value = value
    def measure(self, played, space): return self.value

class Told(Policy):
    def choose(self): return int(self.totals[0] >= 1)
"""


@pytest.fixture
def mine(tmp_path):
    (tmp_path / "m.py").write_text(MINE)
    return lambda text, **options: configure(text, "luby", options, base=tmp_path)


@pytest.mark.parametrize("example", ["deeper_longer", "fail_rate"])
def test_each_example_runs_as_its_first_line_says(example, make):
    key, value = re.search(
        r'--set (\w+)=(.*)"""', (ROOT / f"examples/{example}.py").read_text()
    ).groups()
    outcome = solve(make.pigeons(6), configure("ucb1(chs,cacd)", options={key: value}, base=ROOT))
    assert outcome.status == Status.UNSAT and outcome.restarts > 1


def test_a_series_is_followed_to_its_end(mine, make):
    outcome = solve(make.pigeons(5), mine("dom", restarts="m.py:Few(each=2)", rounds=5))
    assert (outcome.status, outcome.restarts) == (Status.UNSAT, 5)
    theirs, ours = mine("chs", restarts="m.py:Same", cutoff=4), mine("chs", cutoff=4)
    assert not theirs.interpreted
    assert solve(make.pigeons(5), theirs).checks == solve(make.pigeons(5), ours).checks


def test_a_policy_hears_the_users_reward(mine, make):
    configuration = mine("m.py:Told(dom,chs)", reward="m.py:Fixed", cutoff=2)
    assert solve(make.pigeons(5), pickle.loads(pickle.dumps(configuration))).plays["dom"] == 4


def test_their_code_is_part_of_the_definition(mine, tmp_path):
    before = mine("dom", restarts="m.py:Few").definition()
    assert before == mine("dom", restarts=f"{tmp_path}/m.py:Few").definition()
    (tmp_path / "m.py").write_text(MINE.replace("each=3", "each=2"))
    assert before != mine("dom", restarts="m.py:Few").definition()


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("dom", {"restarts": "m.py:Few(each=0)"}, "m.py: .* gave 0, not a cutoff"),
        ("ucb1(dom,chs)", {"reward": "m.py:Fixed(value=2)", "cutoff": 2}, "from 0 to 1"),
        ("dom", {"reward": "m.py:Fixed"}, "it has no policy"),
        ("dom", {"restarts": "m.py:Fixed"}, "is a reward: use it as in --set reward=m.py:Fixed"),
        ("dom", {"restarts": "m.py:Told"}, "is a policy"),
        ("m.py:Few", {}, "is a restart series"),
        ("dom", {"restarts": "m.py"}, "takes one class"),
    ],
)
def test_a_misuse_is_named(text, options, message, mine, make):
    with pytest.raises(InputError, match=message):
        solve(make.pigeons(4), mine(text, **options))
