"""A reward: arena solve FILE -c 'ucb1(chs,cacd)' --set reward=examples/fail_rate.py:FailRate"""

from solvers.native.restarts import Reward
from solvers.policies import Round


class FailRate(Reward):
    """Fail first: the share of a round's branches that ended in a contradiction."""

    def measure(self, played: Round, space: float) -> float:
        return played.fails / max(played.nodes + played.fails, 1)
