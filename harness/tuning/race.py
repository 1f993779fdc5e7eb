"""The race: which run comes next, at what it is capped, and who is the incumbent.

A *case* is an instance with a seed. The incumbent has run the first few cases, and runs more as the
race goes on. A challenger runs those same cases in a random order. Its *lag* is the sum, over them,
of the log of its cost over the incumbent's. It is dropped once that exceeds an allowance, as in a
sequential probability ratio test, and each of its runs is capped where it would be dropped anyway.
"""

from collections.abc import Callable, Sequence
from math import exp, inf, log, sqrt
from random import Random
from statistics import fmean, median
from typing import NamedTuple

from harness.tuning.costs import Costs, Seen
from harness.tuning.proposals import Proposals
from harness.tuning.record import DEFAULT, Candidate, Record
from harness.tuning.space import Space, Values, drawn

FIRST_CASES, MORE_CASES = 3, 1.25  # the incumbent has 3 + 1.25·√runs
# In units of one comparison's noise: the allowance, and how each of N cases lowers it, times √N.
ALLOWANCE, DRIFT = 1.0, 0.5
BEYOND_CAP = 0.8  # how far past its cap a run would have gone, in that unit
FOR_GOOD = 2.5  # standard errors, past which being proposed again gives no further chance
FIRST_NOISE = 0.3
KEPT = 0.4  # the chance that a proposal keeps a parameter as the incumbent has it
ASKS, DRAWS = 3, 300  # in search of something that is still worth a run
MOST_LEADS = 200
_WORST = 5.0  # a standing, for what is invalid or wrong


class Request(NamedTuple):
    """A run to do. It is capped at `cap` on the clock, and at its share of the budget, `cpu_s`."""

    candidate: Candidate
    case: int
    instance: int
    seed: int
    cap: float
    cpu_s: float


class Task(NamedTuple):
    space: Space
    default: Values  # as far as they are known
    identify: Callable[[Values], str | None]  # a candidate's key; None if the values are invalid
    instances: int
    seeds: Sequence[int]
    limit: float  # on the clock
    held_out: int = 0  # the cases of the final test, for which some of the budget is kept
    workers: int = 1
    cpu_s: float = inf  # the limit of a run


class Race:
    """Ask for `next` runs, as many at a time as there are workers, and `hear` of each. It is over
    when there is no next one while none is running."""

    def __init__(self, task: Task, budget: float, seed: int, record: Record) -> None:
        self.task, self.budget, self.record = task, budget, record
        if not record.candidates:
            record.candidates.append(Candidate(DEFAULT, task.default, {}, "incumbent", 0.0))
            record.reigns.append((0.0, 0))
        self._random = Random(f"{seed} {record.runs}")
        self._proposals = Proposals(task.space, self._random.getrandbits(31))
        self.costs = Costs(task.limit)
        self._known = {one.key: one for one in record.candidates}
        self._racing = [one for one in record.candidates if one.state == "racing"]
        self._running: dict[tuple[str, int], float] = {}  # the CPU time that each may take
        self._cases = 0  # the incumbent's, once there is nothing new to try
        for one in record.candidates:
            for case, seen in one.runs.items():
                self.costs.note(case % task.instances, seen)
            if one.standing is not None:
                self._proposals.tell(one.values, one.standing)
        self._measure()

    @property
    def incumbent(self) -> Candidate:
        return self.record.candidates[self.record.reigns[-1][1]]

    @property
    def test_case_s(self) -> float:
        """What the final test should cost for each case."""
        return sum(map(_mean_charge, (self.record.candidates[0], self.incumbent)))

    @property
    def left_s(self) -> float:
        kept = min(self.task.held_out * self.test_case_s, self.budget / 2)
        return self.budget - kept - self.record.spent_s

    def costs_of(self, one: Candidate) -> dict[int, float]:
        """By case, without the capped runs."""
        return {case: self._least(one, case) for case, seen in one.runs.items() if not seen.capped}

    def next(self) -> Request | None:
        left_s = self.left_s - len(self._running) * _mean_charge(self.incumbent)
        if left_s <= 0 or self.budget <= self.record.closed_at:
            return None
        if not (found := self._incumbents_run(left_s) or self._challengers_run()):
            return None
        one, case, cap = found
        cpu_s = self._share(one, case)
        most = min(cpu_s, self.task.cpu_s)
        if sum(self._running.values()) + most > self.left_s:
            return None  # until a run ends
        self._running[one.key, case] = most
        turn, instance = divmod(case, self.task.instances)
        return Request(one, case, instance, self.task.seeds[turn], cap, cpu_s)

    def hear(self, request: Request, seen: Seen) -> None:
        one, case, record = request.candidate, request.case, self.record
        del self._running[one.key, case]
        one.runs[case] = seen
        record.spent_s += seen.charge
        record.runs += 1
        record.capped += seen.capped
        news = self.costs.note(request.instance, seen)
        self._expel(request.instance, record.candidates if news else [one])
        self._measure()
        if one is not self.incumbent and case in self._bar and not seen.capped:
            if (lead := -self._difference(one, case)) > 0:
                record.leads = [*record.leads[-MOST_LEADS:], lead]
            self._measure()
        for challenger in list(self._racing) if one is self.incumbent else [one]:
            self._judge(challenger)

    def close(self) -> None:
        """The budget is spent. A challenger that is far ahead need not have run every case."""
        for one in sorted(self._racing, key=self._lag)[: self.budget > self.record.closed_at]:
            count = len(self._shared(one))
            ahead = self._lag(one) < -self._noise * sqrt(count)
            if ahead and 2 * count >= len(self._bar) and self._is_cheaper(one):
                self._crown(one)
        self.budget = self.record.closed_at = max(self.budget, self.record.closed_at)

    def _share(self, one: Candidate, case: int) -> float:
        """Of what is left. It is small enough for all workers to have one while that shrinks, and
        doubles for a run that it has stopped."""
        known = [who.runs[case].cpu_s for who in (one, self.incumbent) if case in who.runs]
        needed = 2 * max([*known, 2 * _mean_charge(self.incumbent)])
        return min(max(self.left_s / (2 * self.task.workers - 1), needed), self.left_s)

    def _incumbents_run(self, left_s: float) -> tuple[Candidate, int, float] | None:
        one, task = self.incumbent, self.task
        wanted = FIRST_CASES + int(MORE_CASES * sqrt(self.record.runs))
        if self._bar and left_s < 2 * len(self._bar) * _mean_charge(one):
            wanted = 0  # the last challengers need what is left
        for case in range(min(max(wanted, self._cases), task.instances * len(task.seeds))):
            if case not in self._bar and (one.key, case) not in self._running:
                return one, case, inf
        return None

    def _challengers_run(self) -> tuple[Candidate, int, float] | None:
        if not self._bar:
            return None
        for one in sorted(self._racing, key=lambda one: -len(one.runs)):
            if found := self._advance(one):
                return found
        if new := self._recruit():
            return self._advance(new)
        every = self.task.instances * len(self.task.seeds)
        if self._running or len(self._bar) == every:
            self.record.exhausted = not self._running
            return None
        self._cases = len(self._bar) * 2  # more cases may tell the known candidates apart
        return self._incumbents_run(inf)

    def _advance(self, one: Candidate) -> tuple[Candidate, int, float] | None:
        """Its next run, unless as many are running as it has done."""
        lacking = self._lacking(one)
        idle = [case for case in lacking if (one.key, case) not in self._running]
        if not idle or len(lacking) - len(idle) >= max(len(self._bar) - len(lacking), 1):
            return None
        case = self._random.choice([case for case in idle if case in one.runs] or idle)
        others = [other for other in self._shared(one) if other != case]
        lag = sum(self._difference(one, other) for other in others)
        room = max(self._allowance(one, len(others) + 1) - lag, 0)
        cap = (self._bar[case] + self._shift) * exp(min(room, 50)) - self._shift
        return one, case, 1.001 * cap + 1e-6

    def _recruit(self) -> Candidate | None:
        """A new candidate, or one that is proposed again and has not yet been beaten for good."""
        record, task = self.record, self.task
        for attempt in range(DRAWS):
            if asked := attempt < ASKS:
                kept = self.incumbent.values.items()
                values = self._proposals.ask(
                    {k: v for k, v in kept if self._random.random() < KEPT}
                )
            else:
                values = drawn(task.space, self._random)
            if (key := task.identify(values)) is None:
                record.refused += asked
                standing = _WORST
            elif (one := self._known.get(key)) is None:
                one = self._known[key] = Candidate(key, values)
                record.candidates.append(one)
                self._racing.append(one)
                return one
            else:
                standing = self._standing(one) if one.standing is None else one.standing
            if asked:
                self._proposals.tell(values, standing)
            if key is not None and one and self._revive(one):
                return one
        return None

    def _revive(self, one: Candidate) -> bool:
        while one.state == "beaten" and self._lacking(one):
            if not self._is_behind(one):
                one.state = "racing"
                self._racing.append(one)
                return True
            if one.chances > FOR_GOOD * sqrt(len(self._shared(one))):
                break
            one.chances *= 2
        return False

    def _judge(self, one: Candidate) -> None:
        if one.state != "racing" or not self._bar:
            return
        finished = not self._lacking(one)
        if finished and self._lag(one) < 0 and self._is_cheaper(one):
            self._crown(one)
        elif finished or self._is_behind(one):
            self._retire(one)
            one.state = "beaten"

    def _crown(self, one: Candidate) -> None:
        self._retire(one)
        one.standing = (self.incumbent.standing or 0) + self._lag(one) / len(self._shared(one))
        self.incumbent.state, one.state = "beaten", "incumbent"
        self.record.reigns.append((self.record.spent_s, self.record.candidates.index(one)))
        self._measure()
        for other in list(self._racing):
            self._judge(other)

    def _retire(self, one: Candidate) -> None:
        if one in self._racing:
            self._racing.remove(one)
        if one.standing is None:
            one.standing = self._standing(one)
            self._proposals.tell(one.values, one.standing)

    def _expel(self, instance: int, suspects: Sequence[Candidate]) -> None:
        """One wrong answer is enough. The default only pays for it, being what we fall back on."""
        record = self.record
        cases = range(instance, self.task.instances * len(self.task.seeds), self.task.instances)
        for one in suspects:
            runs = (one.runs[case] for case in cases if case in one.runs)
            if one.key != DEFAULT and any(self.costs.is_wrong(instance, seen) for seen in runs):
                self._retire(one)
                one.state, one.standing = "wrong", _WORST
        record.reigns = [r for r in record.reigns if record.candidates[r[1]].state != "wrong"]
        self.incumbent.state = "incumbent"

    def _measure(self) -> None:
        """The incumbent's costs are the bar. Costs are shifted before the log, so that instances
        far easier than the usual one count for little."""
        self._bar = self.costs_of(self.incumbent)
        self._shift = (median(self._bar.values()) if self._bar else 0) / 2 or 1.0
        leads = self.record.leads  # unlike the runs that lag, those that lead are never censored
        self._noise = sqrt(fmean(lead**2 for lead in leads)) if leads else FIRST_NOISE

    def _least(self, one: Candidate, case: int) -> float:
        return self.costs.least(case % self.task.instances, one.runs[case])

    def _difference(self, one: Candidate, case: int) -> float:
        return log((self._least(one, case) + self._shift) / (self._bar[case] + self._shift))

    def _shared(self, one: Candidate) -> list[int]:
        return [case for case in one.runs if case in self._bar]

    def _lacking(self, one: Candidate) -> list[int]:
        return [case for case in self._bar if case not in one.runs or one.runs[case].capped]

    def _lag(self, one: Candidate) -> float:
        """With capped runs, the least that it can be."""
        return sum(self._difference(one, case) for case in self._shared(one))

    def _allowance(self, one: Candidate, count: int) -> float:
        most = min(ALLOWANCE * one.chances, FOR_GOOD * sqrt(count))
        return self._noise * (most - DRIFT * count / sqrt(len(self._bar)))

    def _is_behind(self, one: Candidate) -> bool:
        return self._lag(one) > self._allowance(one, len(self._shared(one)))

    def _is_cheaper(self, one: Candidate) -> bool:
        """By the sum itself, and with no capped run in it."""
        cases = self._shared(one)
        known = not any(one.runs[case].capped for case in cases)
        return known and sum(self._least(one, case) - self._bar[case] for case in cases) < 0

    def _standing(self, one: Candidate) -> float:
        """Few runs say little, so one more is imagined that is as bad as most challengers'."""
        cases = self._shared(one)
        unseen = 1 + BEYOND_CAP * sum(one.runs[case].capped for case in cases)
        mean = (self._lag(one) + unseen * self._noise) / (len(cases) + 1)
        return (self.incumbent.standing or 0) + mean


def _mean_charge(one: Candidate) -> float:
    return fmean(seen.charge for seen in one.runs.values()) if one.runs else 0.0
