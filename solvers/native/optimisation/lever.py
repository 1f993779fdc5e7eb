"""What takes turns with the rounds of an optimisation, and how much work it gets."""

from math import exp

from solvers.native.optimisation.goal import Goal

STEP = 6000  # the work of the interpreted code around one search
PATIENCE = 2_000_000  # work
DECAY = 1.5
UNSOLVED = 0.4  # what is left of a share while there is no solution


class Lever:
    """It gets `share()` times the work of the rounds: MOST while it yields, and less the more it
    has spent since it last did, down to LEAST. It first saves up for what setting up will cost.
    `rate` is how much it has improved the solution lately, for each unit of work."""

    LEAST, MOST = 0.03, 1.0
    TRIAL = 4  # its patience in steps, if they are long
    PROGRESS = 0.1  # of the gap: what counts as a yield from the dual side

    def __init__(self, goal: Goal, set_up_work: float) -> None:
        self.goal = goal
        self.credit = -set_up_work * goal.options.head_start
        self.spent = self.rate = 0.0
        self.luck = 0.0  # what it had spent when it last yielded
        self.steps = 0
        self.retired = False
        self._set_up_work: int | None = None
        self._closed = 0

    def set_up(self) -> None:
        """Comes before the first step."""

    def step(self) -> None:
        """Starts and ends at the root."""
        raise NotImplementedError

    def is_ready(self) -> bool:
        return True

    def freshness(self) -> float:
        """1 just after a yield, and towards 0 without."""
        trial = self.TRIAL * self.spent / max(1, self.steps)
        patience = PATIENCE + (self._set_up_work or 0) + trial
        return (self.luck + patience) / (self.spent + patience)

    def share(self) -> float:
        most = self.MOST * (UNSOLVED if self.goal.best is None else 1)
        return max(self.LEAST, most * pow(self.freshness(), DECAY))

    def take_turn(self, work: float) -> None:
        """After a round that took so much."""
        goal = self.goal
        if self.retired or not self.is_ready():
            return
        self.credit += self.share() * work
        if self.credit > 0 and self._set_up_work is None:
            began = goal.work()
            self.set_up()
            self._set_up_work = goal.work() - began
        while self.credit > 0 and not self.retired and self.is_ready():
            began, best, least = goal.work(), goal.best, goal.least()
            self.step()
            goal.announce(goal.least())
            gain = 0 if best is None or goal.best is None else best - goal.best
            self._pay(goal.work() - began + STEP, gain)
            self._closed += goal.least() - least
            if goal.best != best or self._closed > self.PROGRESS * goal.gap():
                self.luck, self._closed = self.spent, 0

    def _pay(self, work: int, gain: int) -> None:
        self.credit, self.spent, self.steps = self.credit - work, self.spent + work, self.steps + 1
        lately = PATIENCE + self.spent / 3
        self.rate = self.rate * exp(-work / lately) + gain / lately
