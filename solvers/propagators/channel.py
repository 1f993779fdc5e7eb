"""Two lists, each the inverse of the other."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from solvers.engine.bits import lowest
from solvers.engine.network import Network
from solvers.engine.propagator import AT_ONCE, DOMAIN, FIXED
from solvers.engine.reason import Reason
from solvers.engine.trail import ReversibleWords
from solvers.engine.universe import Universe
from solvers.engine.variable import Variable
from solvers.propagators.lazy import Deferrable, Deferral, Lazy
from solvers.propagators.views import view


@final
class Inverse(Deferrable):
    """`left[i] = j` implies `right[j] = i`; the converse too if the lists are of one length.

    Positions are the values of the two universes, to which posting has confined the terms that
    must point somewhere. Domain consistency on each implication. A check is one word of a domain
    compared with what it was, or one lost value passed on.

    It cites the one fact on the other side: the value that a term had taken, or had lost.
    """

    def __init__(
        self,
        network: Network,
        left: list[Variable],
        right: list[Variable],
        left_places: Universe,
        right_places: Universe,
    ) -> None:
        super().__init__(network, left + right, AT_ONCE)
        self.split: Final[i64] = len(left)
        self.square: Final = len(left) == len(right)
        self.left_places: Final = left_places
        self.right_places: Final = right_places
        self.width: Final[i64] = len(left_places.words)
        width = self.width
        known = vec[u64]([0] * (len(self.scope) * width))
        for at in range(len(known)):
            known[at] = left_places.words[at % width]
        self.known: Final = ReversibleWords(network.trail, known)
        for at in range(len(self.scope)):
            self.scope[at].watch(self, DOMAIN if self.square or at >= self.split else FIXED, at)

    def propagate(self) -> bool:
        tag: i64 = 0
        while tag < len(self.scope) and self.react(tag):
            tag += 1
        return tag == len(self.scope)

    def react(self, tag: i64) -> bool:
        if self.sleeps():
            return True
        x = self.scope[tag]
        if tag < self.split:
            places, others, own = self.right_places, self.split, self.left_places.base + tag
        else:
            places, others, own = self.left_places, 0, self.right_places.base + tag - self.split
        if x.size == 1 and (self.square or tag < self.split):
            partner = others + x.lo - places.base
            self.queue.hint = -1 - tag
            if not self.scope[partner].assign(own):
                return False
        if not self.square and tag < self.split:
            return True
        checks = self.width
        for k in range(self.width):
            at = tag * self.width + k
            now = view(x, 0, places, k)
            gone = self.known.values[at] & ~now
            if gone != 0:
                self.known.put(at, now)
            while gone != 0:
                partner = others + (k << 6) + lowest(gone)
                gone &= gone - 1
                checks += 1
                self.queue.hint = (tag << 28) | partner
                if not self.scope[partner].remove(own):
                    return False
        self.meter.spend(checks)
        return True

    def explains(self) -> bool:
        return True

    def explain(self, why: Reason, x: Variable, low: i64, high: i64) -> None:
        why.covers_all = True
        if why.hint < 0:
            why.equals(self.scope[-1 - why.hint])
            return
        source, partner = self.scope[why.hint >> 28], why.hint & 0xFFFFFFF
        if partner < self.split:
            why.differs(source, self.left_places.base + partner)
        else:
            why.differs(source, self.right_places.base + partner - self.split)


@final
class Pointers(Lazy):
    """The relation of `Inverse`, on long lists. A fixed term fixes the one that it points to, and a
    term is barred from one that cannot point back. It cites that other term; the hint is the first.
    """

    def __init__(
        self,
        network: Network,
        deferral: Deferral,
        left: list[Variable],
        right: list[Variable],
        left_start: i64,
        right_start: i64,
    ) -> None:
        self.split: Final[i64] = len(left)
        self.left_start: Final = left_start
        self.right_start: Final = right_start
        if len(left) == len(right):
            super().__init__(network, deferral, left + right, [])
        else:
            super().__init__(network, deferral, left, right)

    def place(self, term: i64) -> bool:
        self.queue.hint = -1 - term
        return self._partner(term, self.scope[term].lo).assign(self._own(term))

    def bars(self, term: i64, value: i64) -> bool:
        self.queue.hint = term
        return not self._partner(term, value).has(self._own(term))

    def explains(self) -> bool:
        return True

    def explain(self, why: Reason, x: Variable, low: i64, high: i64) -> None:
        if why.hint < 0:
            why.equals(self.scope[-1 - why.hint])
        else:
            why.differs(self._partner(why.hint, low), self._own(why.hint))

    def _partner(self, term: i64, value: i64) -> Variable:
        at = self.split + value - self.right_start if term < self.split else value - self.left_start
        return self.scope[at]

    def _own(self, term: i64) -> i64:
        return self.left_start + term if term < self.split else self.right_start + term - self.split
