"""Large neighbourhood search."""

from collections import Counter, defaultdict, deque
from statistics import median_high

from solvers.native.optimisation.goal import LARGEST_COPY, Goal
from solvers.native.optimisation.lever import Lever
from solvers.native.optimisation.pools import pools
from solvers.native.portfolio import Choices, descend
from solvers.native.searcher import Searcher, unless_settled
from solvers.neighbourhoods import Around, Neighbourhood
from solvers.neighbourhoods.regions import Scattered
from solvers.policies import Policy, Round, Thompson
from solvers.search.tree import CUT_OFF, EXHAUSTED, Arm

FIRST_SIZE, LEAST_STEP = 10.0, 0.1
SIDEWAYS = 0.25  # the share of the steps on a copy that need not improve
COPY_AFTER = 2  # the work after which it makes that copy, in what that costs
STALE = 20_000_000  # the work in vain at which a search gets just `neighbourhood` fails
HEIGHT = 0.6  # the largest tolerance, in all gains so far
SPELL, SPELL_GROWTH = 20, 20  # sideways steps, and one more for so many steps taken
MOST_DRAWS = 50


class Surroundings(Lever):
    """Searches the neighbourhood that the policy chooses, for `neighbourhood` fails.

    The root of the main search admits only better solutions. So it soon moves to a copy of the
    network, where it can walk from one solution to an equal one.
    """

    LEAST, MOST = 0.3, 4.0

    def __init__(self, goal: Goal) -> None:
        super().__init__(goal, 0)
        self._followed: int | None = None  # the best cost when the copy last took that solution
        self._sizes: dict[tuple[int, int], float] = defaultdict(lambda: FIRST_SIZE)
        self._tries: Counter[tuple[int, int]] = Counter()
        self._height, self._spell, self._left = 0.0, 0, 0
        self._policies: dict[int, Policy] = {}
        self._gains: deque[int] = deque([0], 9)

    def is_ready(self) -> bool:
        return self.goal.best is not None

    def set_up(self) -> None:
        self._first = self.goal.best or 0
        self._move_to(self.goal.main)

    def step(self) -> None:
        goal, searcher = self.goal, self._searcher
        if self._followed != goal.best:
            self._follow()
        due = self.spent > COPY_AFTER * goal.copy_work * goal.options.head_start
        if searcher is goal.main and due and goal.copy_work < LARGEST_COPY:
            searcher = self._move_to(goal.searcher_of(goal.copy_network(), goal.configuration))
        if searcher is goal.main:
            self._search(searcher, goal.random.choice(list(goal.arms.values())), False)
            unless_settled(searcher.search.settle())
            return
        with goal.using(searcher):
            self._walk(searcher)

    def _move_to(self, searcher: Searcher) -> Searcher:
        goal, problem = self.goal, self.goal.structure.problem
        self._searcher, weights = searcher, goal.slopes
        self._followed = None
        self._follow()
        searcher.search.use(searcher.scratch, 0)
        found = pools(problem, searcher.state, list(searcher.search.solution), weights)
        searcher.search.use(searcher.memory, 0)
        # Where most variables are 0/1, it is the few that are 1 that make the solution.
        variables = searcher.network.variables
        self._pools = [(pool, False) for pool in found or [[goal.improver.objective.id]]]
        self._pools += [(p, True) for p in found[:1] if all(variables[n].size == 2 for n in p)]
        self._by_pool = Thompson(len(self._pools), goal.random)
        self._sizes.clear()
        self._tries.clear()
        self._around = Around(searcher.search, searcher.arcs, problem.arrays, weights, goal.relaxed)
        self._live: dict[int, Neighbourhood] = {}
        for part in goal.configuration.classes["around"].walk():
            make = goal.configuration.load(part)
            if part.kind != "policy":
                self._live[id(part)] = make(self._around, goal.random, **part.parameters)
            elif id(part) not in self._policies:
                self._policies[id(part)] = make(len(part.arms), goal.random, **part.parameters)
        return searcher

    def _follow(self) -> None:
        """Goes on from the best solution, which is new."""
        goal, searcher = self.goal, self._searcher
        assert searcher.improver and goal.best is not None
        if self._followed is not None:
            self._gains.append(self._followed - goal.best)
        searcher.search.adopt(goal.main.search.solution)
        searcher.improver.cost = self._followed = goal.best

    def _walk(self, copy: Searcher) -> None:
        goal, state = self.goal, copy.state
        began, nodes, best = copy.work(), state.nodes, goal.best
        self._search(copy, copy.portfolio.choose(), goal.random.random() < SIDEWAYS)
        work, improved = copy.work() - began, int(goal.best != best)
        played = Round(work, state.nodes - nodes, solutions=improved, work=work)
        copy.portfolio.reward(float(played.solutions), played)
        for order in copy.portfolio.orders:
            order.restarted()

    def _search(self, searcher: Searcher, arm: Arm, sideways: bool) -> None:
        search, improver, trail = searcher.search, searcher.improver, searcher.state.trail
        assert improver and improver.cost is not None
        number = self._by_pool.choose()
        self._use_pool(number)
        neighbourhood, choices = self._choose()
        key, cost, most = (id(neighbourhood), number), improver.cost, len(self._around.pool)
        size = self._sizes[key] = max(1.0, min(self._sizes[key], most))
        search.use(searcher.scratch, 0)
        trail.push()
        improver.require(max(cost, self._tolerated()) if sideways else cost - 1)
        end, self._around.refuted = EXHAUSTED, not search.settle()
        if not self._around.refuted:
            neighbourhood.enter(int(size))
        consistent = not self._around.refuted and search.settle()
        if consistent and (not sideways or self._differ(searcher)):
            search.use(searcher.scratch, trail.level)
            if search.begin(arm):
                end = searcher.play_for(arm, self._fails())
        self._leave(searcher)
        if not sideways:
            self._tries[key] += 1
            factor = 1 + max(LEAST_STEP, self._tries[key] ** -0.5)
            self._sizes[key] *= 1 / factor if end == CUT_OFF else factor
        for policy, choice in (*choices, (self._by_pool, number)):
            policy.reward(choice, float(improver.cost < cost))

    def _tolerated(self) -> int:
        """How much worse than the best a walk may get. That falls to nothing in each spell, from a
        height that is drawn anew: from the latest gains up to a part of all gains so far."""
        goal = self.goal
        assert goal.best is not None
        if self._left <= 0:
            low, high = max(1, median_high(self._gains)), HEIGHT * (self._first - goal.best)
            self._height = low * max(1.0, high / low) ** goal.random.random()
            self._spell = self._left = SPELL + self.steps // SPELL_GROWTH
        self._left -= 1
        return goal.best + int(self._height * self._left / self._spell * goal.random.random())

    def _fails(self) -> int:
        """Short searches descend faster, and long ones get further."""
        factor = min(8.0, max(0.4, ((self.spent - self.luck) / STALE) ** 0.5))
        return max(1, int(factor * self.goal.options.neighbourhood))

    def _use_pool(self, number: int) -> None:
        (pool, raised), around = self._pools[number], self._around
        if raised:
            self.goal.meter.note(4 * len(pool))
            solution, variables = list(around.solution), around.variables
            pool = [n for n in pool if solution[n] > variables[n].universe.base] or pool
        around.use(pool)

    def _choose(self) -> tuple[Neighbourhood, Choices]:
        """One that does not apply earns nothing, and the policy is asked again."""
        for _ in range(MOST_DRAWS):
            path, choices = descend(self.goal.configuration.classes["around"], self._policies)
            if (neighbourhood := self._live[id(path[-1])]).applies():
                return neighbourhood, choices
            for policy, choice in choices:
                policy.reward(choice, 0.0)
        return self._live.setdefault(0, Scattered(self._around, self.goal.random)), []

    def _differ(self, searcher: Searcher) -> bool:
        """Takes its value from one of the free variables, so that the solution is another."""
        around = self._around
        free = [x for n in around.pool if (x := around.variables[n]).size > 1]
        self.goal.meter.note(4 * len(around.pool))
        if not free:
            return False
        x = self.goal.random.choice(free)
        return x.remove(around.solution[x.id]) and searcher.search.settle()

    def _leave(self, searcher: Searcher) -> None:
        search = searcher.search
        search.queue.discard()
        search.brancher.unwind()
        search.use(searcher.memory, 0)
        search.brancher.unwind()
        search.conflicts.clear()
        search.explored_space()
        searcher.scratch.store.clear()
        searcher.arcs.clear()
        if searcher is not self.goal.main:
            search.release()
