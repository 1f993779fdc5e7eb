"""The hedges that `auto` may pick, and the turns that it puts before the features."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from harness.analysis.grid import Floats, Ints
from harness.analysis.resampling import ENOUGH_FAMILIES
from harness.analysis.teams import complementary
from harness.training.selection.estimates import Totals
from harness.training.selection.simulation import Simulation
from solvers.trained import Hedge, Turn

ONE_HEDGE = "one hedge"
MOST_ARMS, PARTNERS = 4, 8  # in a hedge; that are tried for one
NARROW = 0.8  # the lead's share
FIRST, GROWTH, SHORT, OPENING = 16_000, 32, 8, 333  # if the search has no restarts of its own
NODES = (64, 128, 256, 512, 1024, 2048, 4096)  # the lengths of a presolving turn,
OF_CUTOFF = (0.0002, 0.001, 0.004, 0.016)  # and those in a scenario
GAIN = 0.002  # the share of the gap that a turn must add, unless it is insurance
PREMIUM, SCENARIO_PREMIUM = 0.05, 0.005  # the share that such a turn may cost


def proposals(replay: Simulation, leads: int) -> tuple[list[Hedge], list[Hedge]]:
    """Those for strange instances, the broad one first, and then the narrow ones.

    The broad one backs the single best with as many partners as fit: which partner suits the
    training instances best is decided by a family or two, and says little about the next.
    The wide ones are one team, led by each member with twice the share of another. The narrow
    ones each back one of `leads` choices, and insure it with those that suit it best.
    """
    costs = replay.costs
    useful = complementary(costs, max(PARTNERS, leads))
    if len(useful) < 2 or not leads:
        return [], []
    team = _grown(replay, useful[0], useful[:PARTNERS], None).arms
    wide = [_hedge(replay, [lead, *(arm for arm in team if arm != lead)], None) for lead in team]
    safe = [_hedge(replay, useful[:MOST_ARMS], NARROW), *wide]
    return safe, [_grown(replay, lead, useful[:PARTNERS], NARROW) for lead in useful[:leads]]


def _grown(replay: Simulation, lead: int, partners: Sequence[int], share: float | None) -> Hedge:
    """The lead with its best partner, and with more as long as each lowers the estimated cost."""
    arms, hedges = [lead], list[Hedge]()
    while len(arms) < MOST_ARMS and (left := [arm for arm in partners if arm not in arms]):
        hedges.append(min((_hedge(replay, [*arms, x], share) for x in left), key=replay.estimate))
        arms = list(hedges[-1].arms)
    return min(hedges, key=replay.estimate)


def _hedge(replay: Simulation, arms: Sequence[int], share: float | None) -> Hedge:
    task, others = replay.task, len(arms) - 1
    share = share or 2 / (others + 2)
    shares = np.round([share, *[(1 - share) / others] * others], 4)
    if task.choices.scenario:
        return Hedge(arms, shares.tolist(), task.price.ceiling, GROWTH)
    return Hedge(arms, shares.tolist(), FIRST, GROWTH, SHORT, OPENING)


def presolving(
    replay: Simulation, then: Totals, count: int, gap: float, insure: bool
) -> list[Turn]:
    """Adds up to `count` turns, each time the one that lowers the cost most.

    The training suite shows only some of the instances that are easy for a choice and not for what
    is picked. To `insure` the others, the best choices first get the longest turns that cost next
    to nothing. Our own search must set up each choice, so there only one does: the best by its
    geometric mean, in which easy instances count as much as hard ones.
    """
    task, lengths, premium = replay.task, list[float](NODES), PREMIUM
    insured = [int(np.log(task.costs + task.price.grain).mean(axis=0).argmin())][:count]
    if task.choices.scenario:
        lengths, premium = [x * task.price.ceiling for x in OF_CUTOFF], SCENARIO_PREMIUM
        insured = complementary(task.costs, count)
    families = np.unique([one.facts.family for one in task.instances], return_inverse=True)[1]
    turns: list[Turn] = []

    def costs(*more: Turn) -> Floats:
        return np.asarray(replay.presolved([*turns, *more], then)["cost"].mean(axis=1))

    def gains(arms: Sequence[int]) -> dict[Turn, float]:
        before, tried = costs(), (Turn(*one) for one in product(arms, lengths))
        return {turn: _gain(families, before - costs(turn)) for turn in tried}

    for arm in insured if insure else ():
        tried = gains([arm])
        least = max(0, *tried.values()) - premium * gap
        turns += [turn for turn in tried if tried[turn] >= least][-1:]
    for _ in range(count):
        tried = gains([at for at in task.ranking if all(at != one.arm for one in turns)])
        if max(tried.values(), default=0) <= GAIN * gap:
            break
        turns.append(max(tried, key=tried.__getitem__))
    return turns


def _gain(families: Ints, saved: Floats) -> float:
    """The mean of what each instance saves. Among many families, the one that saves most is left
    out: some turn always suits one of them. What the others save counts half, since the best of
    many turns was also lucky, whereas the time that it wastes is certain."""
    totals = np.bincount(families, saved)
    if len(totals) >= ENOUGH_FAMILIES:
        totals[totals.argmax()] = min(totals.max(), 0)
        totals = np.minimum(totals, totals / 2)
    return float(totals.sum()) / len(saved)
