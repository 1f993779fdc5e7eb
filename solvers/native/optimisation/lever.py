"""What takes turns with the rounds of an optimisation, and how much work it gets."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from solvers.native.optimisation.goal import Goal

STEP = 6000  # the work of the interpreted code around one search
PATIENCE = 2_000_000  # work
TRIAL = 4  # steps, if they are long
DECAY = 1.5
UNSOLVED = 0.4  # what is left of a share while there is no solution


class Lever:
    """It gets `share()` times the work of the rounds: MOST while it yields, and less the more it
    has spent since it last did, down to LEAST. It first saves up for what setting up will cost."""

    LEAST, MOST = 0.03, 1.0
    PROGRESS = 0.1  # of the gap: what counts as a yield from the dual side

    def __init__(self, goal: "Goal", set_up_work: float) -> None:
        self.goal = goal
        self.credit = -set_up_work * goal.options.head_start
        self.spent = 0.0
        self.luck = 0.0  # what it had spent when it last yielded
        self.retired = False
        self.steps = 0
        self._set_up_work: int | None = None
        self._closed = 0

    def set_up(self) -> None:
        """Comes before the first step."""

    def step(self) -> None:
        """Starts and ends at the root."""
        raise NotImplementedError

    def is_ready(self) -> bool:
        return True

    def share(self) -> float:
        patience = PATIENCE + (self._set_up_work or 0) + TRIAL * self.spent / max(1, self.steps)
        ratio = (self.luck + patience) / (self.spent + patience)
        return max(
            self.LEAST, self.MOST * ratio**DECAY * (UNSOLVED if self.goal.best is None else 1)
        )

    def take_turn(self, work: int) -> None:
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
            cost = goal.work() - began + STEP
            self.credit, self.spent = self.credit - cost, self.spent + cost
            self.steps += 1
            self._closed += goal.least() - least
            if goal.best != best or self._closed > self.PROGRESS * goal.gap():
                self.luck, self._closed = self.spent, 0
