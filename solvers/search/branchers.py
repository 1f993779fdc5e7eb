"""The shape of the tree: what follows a decision that failed."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from solvers.engine.history import DECISION, ENDLESS, REFUTATION
from solvers.engine.state import State
from solvers.engine.variable import Variable
from solvers.search.backjumping import Backjumping


@final
class Step:
    """The variable with this id lies in `low..high`, or, unless `positive`, it does not.
    That is one value, or else one end is ±ENDLESS."""

    def __init__(self) -> None:
        self.variable: i64 = 0
        self.low: i64 = 0
        self.high: i64 = 0
        self.positive = True


class Brancher:
    """Holds the current branch, which is `steps[:length]`. It never propagates.

    With `backjumping`, a retreat first drops the decisions that played no part in the dead end.
    """

    def __init__(self, state: State, backjumping: bool = False) -> None:
        self.state: Final = state
        self.trail: Final = state.trail
        self.steps = vec[Step]()
        self.length: i64 = 0
        self.resumed: Variable | None = None  # after `retreat`: the next decision must be on it
        self.backjumping: Final = Backjumping(state) if backjumping else None

    def decide(self, x: Variable, low: i64, high: i64) -> None:
        """Keeps x to one of its values, or to those on one side."""
        self.trail.push()
        self.state.depth += 1
        if self.length == len(self.steps):
            self.steps = append(self.steps, Step())
        step = self.steps[self.length]
        step.variable, step.positive = x.id, True
        step.low = -ENDLESS if low < high and low <= x.lo else low
        step.high = ENDLESS if low < high and low > x.lo else high
        self.length += 1
        if self.backjumping is not None:
            self.backjumping.decided(low == high)
        if low == high:
            x.assign(low)
        else:
            x.set_min(low)
            x.set_max(high)

    def retreat(self) -> bool:
        """Leaves a dead end for the next branch. False if the tree has none."""
        raise NotImplementedError

    def unwind(self) -> None:
        while self.trail.level > self.state.history.root:
            self.trail.pop()
        self.state.depth = 0
        self.resumed = None
        self.length = 0
        if self.backjumping is not None:
            self.backjumping.clear()

    def analyse(self) -> None:
        if self.backjumping is not None:
            self.backjumping.failed(self.state.queue.culprit)

    def jump(self, levels: i64) -> bool:
        """Goes back to the decision to refute, `levels` a decision. False if there is none."""
        if self.backjumping is not None:
            deepest = self.backjumping.deepest()
            while self.state.depth > deepest:
                self.length = self._latest()
                self.state.depth -= 1
                for _ in range(levels):
                    self.trail.pop()
        return self.state.depth > 0

    def refute_latest(self) -> Variable | None:
        """Undoes the latest decision and excludes its values. None if that leaves no others."""
        latest = self._latest()
        step = self.steps[latest]
        self.length = latest + 1
        self.trail.pop()
        self.state.depth -= 1
        x = self.state.variables[step.variable]
        if self.backjumping is not None:
            self.backjumping.refuting()
        if self.refute(step):
            return x
        if self.backjumping is not None:
            self.backjumping.emptied(x)
        return None

    def refute(self, step: Step) -> bool:
        step.positive = False
        x, queue = self.state.variables[step.variable], self.state.queue
        queue.running = REFUTATION
        left = x.remove(step.low) if step.low == step.high else x.remove_range(step.low, step.high)
        queue.running = DECISION
        return left

    def _latest(self) -> i64:
        at = self.length - 1
        while not self.steps[at].positive:
            at -= 1
        return at


@final
class TwoWay(Brancher):
    """x = v, then x ≠ v, which is propagated and followed by a fresh choice of variable."""

    def retreat(self) -> bool:
        self.analyse()
        if not self.jump(1):
            return False
        self.refute_latest()
        return True


@final
class DWay(Brancher):
    """One branch for each value of x. The values already tried wait unpropagated on a level of
    their own, under that of the decision."""

    def decide(self, x: Variable, low: i64, high: i64) -> None:
        if self.resumed is None:
            self.trail.push()
        super().decide(x, low, high)
        if self.resumed is not None:
            x.touch()  # no propagator has heard of the values already tried
            self.resumed = None

    def retreat(self) -> bool:
        self.analyse()
        while self.jump(2):
            self.resumed = self.refute_latest()
            if self.resumed is not None:
                self.state.queue.discard()
                return True
            self.trail.pop()
        return False
