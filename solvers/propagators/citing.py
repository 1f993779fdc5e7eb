"""What explanations share: scratch words, bounds under a sign, and the choice of enough facts."""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64, u64

from solvers.engine.bits import bit
from solvers.engine.meter import Meter
from solvers.engine.propagator import Propagator
from solvers.engine.reason import Reason
from solvers.engine.universe import Universe
from solvers.engine.variable import Variable
from solvers.propagators.views import view_then

SHED_IN_ORDER: Final[i64] = 8  # each of these costs a pass


def keeps_witnesses(propagator: Propagator) -> bool:
    """Whether it may be asked about the changes that it makes now."""
    history = propagator.queue.history
    return history is not None and history.explained and propagator.trail.level > 0


def view_at_root(why: Reason, x: Variable, universe: Universe, k: i64) -> u64:
    if x.small and x.universe is universe:
        return why.root_word(x) if k == 0 else u64(0)
    time = why.time
    why.time = 0
    word = view_then(why, x, 0, universe, k)
    why.time = time
    return word


def blank_words(why: Reason, count: i64) -> vec[u64]:
    """The scratch words, of which the first `count` are 0."""
    why.words.size = 0
    why.words.claim(count)
    words = why.words.items
    for k in range(count):
        words[k] = 0
    return words


def floor_of(why: Reason, x: Variable, sign: i64) -> i64:
    """The least value of sign × x."""
    return why.lo(x) if sign > 0 else -why.hi(x)


def ceiling_of(why: Reason, x: Variable, sign: i64) -> i64:
    return why.hi(x) if sign > 0 else -why.lo(x)


def cite_floor(why: Reason, x: Variable, sign: i64, floor: i64) -> None:
    if sign > 0:
        why.at_least(x, floor)
    else:
        why.at_most(x, -floor)


def cite_ceiling(why: Reason, x: Variable, sign: i64, ceiling: i64) -> None:
    cite_floor(why, x, -sign, -ceiling)


def offer(why: Reason, item: i64, weight: i64, age: i64) -> None:
    """Lists a fact in `why.numbers`, for `shed`. One of the root has the age -1."""
    why.numbers.push_pair(item, weight)
    why.numbers.push(age)


def shed(why: Reason, slack: i64, meter: Meter, in_order: i64 = SHED_IN_ORDER) -> i64:
    """Drops offered facts that weigh `slack` at most in all: the latest `in_order`, then those of
    the level in conflict, then others. Leaves the items of the rest in `why.numbers`, and returns
    the slack that is left."""
    items, size = why.numbers.items, why.numbers.size
    passes: i64 = 0
    while slack > 0 and passes < in_order:
        passes += 1
        latest: i64 = -1
        age: i64 = -1
        for at in range(i64(0), size, 3):
            if items[at + 2] > age and 0 < items[at + 1] <= slack:
                latest, age = at, items[at + 2]
        if latest < 0:
            break
        slack -= items[latest + 1]
        items[latest + 1] = 0
    meter.spend((size * passes) >> 4)
    for turn in range(i64(2)):
        since = why.recent if turn == 0 else i64(0)
        for at in range(size - 3, i64(-1), -3):
            if items[at + 1] <= slack and items[at + 2] >= since:
                slack -= items[at + 1]
                items[at + 1] = 0
    kept: i64 = 0
    for at in range(i64(0), size, 3):
        if items[at + 1] > 0 or items[at + 2] < 0:
            items[kept] = items[at]
            kept += 1
    why.numbers.size = kept
    return slack


def settled(why: Reason, x: Variable, value: i64, equal: bool) -> bool:
    """Whether x had taken the value, or had lost it if not `equal`."""
    return why.fixed(x) and x.lo == value if equal else not why.has(x, value)


def age_of_settled(why: Reason, x: Variable, value: i64) -> i64:
    """For `offer`: -1 if x lacked the value at the root."""
    index = x.universe.index(value)
    never = index < 0 or (x.small and why.root_word(x) & bit(index) == 0)
    return i64(-1) if never else why.age(x)


def cite_settled(why: Reason, x: Variable, value: i64, equal: bool) -> None:
    if equal:
        why.equals(x)
    else:
        why.differs(x, value)


def cite_quota(
    why: Reason, owner: Propagator, count: i64, value: i64, equal: bool, needed: i64
) -> None:
    """`needed` of the first `count` variables of the scope were `settled`."""
    why.numbers.size = 0
    for term in range(count):
        x = owner.scope[term]
        if settled(why, x, value, equal):
            needed -= 1
            age = age_of_settled(why, x, value)
            if age >= 0:
                offer(why, term, 1, age)
    if needed > 0:
        raise RuntimeError("an explanation counts more terms than there were")
    shed(why, -needed, owner.meter, 0)
    for at in range(why.numbers.size):
        cite_settled(why, owner.scope[why.numbers.items[at]], value, equal)
