"""How long each round between two restarts may be, and what it was worth to a policy."""

from collections.abc import Iterator
from itertools import count, repeat
from math import inf, log
from numbers import Real

from solvers.configuration import Configuration
from solvers.configuration.options import Options
from solvers.engine.state import State
from solvers.policies import Round
from solvers.support.numbers import luby

CYCLE_STEP = 5
LONGEST_ROUND = 1e18
LARGEST_LOG = 709.78  # of a floating-point number


class Series:
    """The cutoffs of the rounds. `last_round` is the latest that followed this series."""

    last_round = Round()

    def __init__(self, state: State, options: Options) -> None:
        self.state, self.options = state, options

    def cutoffs(self) -> Iterator[float]:
        """Called again at each rewind. If it ends, the next round has no cutoff."""
        raise NotImplementedError("a restart series needs a method `cutoffs`")


class Constant(Series):
    def cutoffs(self) -> Iterator[float]:
        return repeat(inf if self.options.restarts == "none" else self.options.cutoff)


class Luby(Series):
    def cutoffs(self) -> Iterator[float]:
        return (self.options.cutoff * luby(index) for index in count(1))


class Geometric(Series):
    def cutoffs(self) -> Iterator[float]:
        for start in count(self.options.cutoff, CYCLE_STEP):
            cutoff = float(start)
            for _ in range(self.options.cycle) if self.options.cycle else count():
                yield cutoff
                cutoff *= self.options.growth


class InnerOuter(Series):
    def cutoffs(self) -> Iterator[float]:
        base, growth = self.options.cutoff, self.options.growth
        inner = outer = float(base)
        while True:
            yield inner
            inner, outer = (base, outer * growth) if inner >= outer else (inner * growth, outer)


# Glucose's rule needs clauses, so rounds that learn none follow Luby's series.
SERIES = {
    "none": Constant,
    "luby": Luby,
    "geometric": Geometric,
    "inner-outer": InnerOuter,
    "glucose": Luby,
}


class Cutoffs:
    """Rounds that learn clauses and rounds that do not each follow a series of their own."""

    def __init__(self, configuration: Configuration, state: State) -> None:
        self._configuration, self._state = configuration, state
        self._series: dict[bool, Series] = {}
        self._coming: dict[bool, Iterator[float]] = {}
        self._current: dict[bool, float] = {}

    def current(self, learning: bool) -> int:
        if learning not in self._series:
            options = self._configuration.options
            glucose = learning and options.restarts == "glucose"
            make = self._configuration.class_for("restarts")
            make = make or (Constant if glucose else SERIES[options.restarts])
            self._series[learning] = make(self._state, options)
            self.rewind(learning)
        if learning not in self._current:
            cutoff = next(self._coming[learning], inf)
            if not (isinstance(cutoff, Real) and cutoff >= 1):
                raise ValueError(f"the restart series gave {cutoff!r}, not a cutoff of 1 or more")
            self._current[learning] = float(cutoff) if cutoff < LONGEST_ROUND else LONGEST_ROUND
        return int(self._current[learning])

    def advance(self, learning: bool, played: Round) -> None:
        self._series[learning].last_round = played
        del self._current[learning]

    def rewind(self, learning: bool) -> None:
        self._coming[learning] = iter(self._series[learning].cutoffs())


class Reward:
    """What the policies are told of a round."""

    def __init__(self, state: State, options: Options) -> None:
        self.state, self.options = state, options

    def measure(self, played: Round, space: float) -> float:
        """From 0 to 1, and higher is better. It is asked at the root, after the restart. `space`
        is the log of the product of the domains that the round branched on."""
        raise NotImplementedError("a reward needs a method `measure`")


class Esb(Reward):
    """The explored subtree."""

    def measure(self, played: Round, space: float) -> float:
        if space <= 0 or played.nodes == 0:
            return 0.0
        whole = min(space, LARGEST_LOG) if self.options.reward_cap else space
        return min(1.0, log(played.nodes) / whole)


class Rewards:
    def __init__(self, configuration: Configuration, state: State) -> None:
        make = configuration.class_for("reward") or Esb
        self._reward: Reward = make(state, configuration.options)

    def of(self, played: Round, space: float) -> float:
        reward = self._reward.measure(played, space)
        if not (isinstance(reward, Real) and 0 <= float(reward) <= 1):
            raise ValueError(f"the reward is {reward!r}, not a number from 0 to 1")
        return float(reward)
