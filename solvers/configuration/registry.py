"""The built-in orders and policies. Listing them imports none of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from solvers.errors import InputError
from solvers.support.numbers import require_number

Kind = Literal[
    "heuristic",
    "value order",
    "policy",
    "selector",
    "move",
    "neighbourhood",
    "restart series",
    "reward",
]
# Of the parameters of compiled classes. Policies check their own.
_RANGES = {"states": (1, 32), "noise": (0, 1), "explore": (0, 1), "step": (1e-9, 1e9)}
_RANGES |= dict.fromkeys(["window", "period", "size", "tenure", "steps", "horizon"], (1, 10**6))
_RANGES |= {"searches": (1, 64), "blocks": (0, 1024)}


@dataclass(frozen=True)
class Entry:
    """`target` is `module:Class`. `choices` lists all that a parameter may be, and `honours` the
    options that only some orders follow."""

    target: str
    about: str
    parameters: Mapping[str, Any] = field(default_factory=dict)
    choices: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    honours: tuple[str, ...] = ()
    needs_clauses: bool = False
    value: str = ""  # its value order, where the user names none

    def check(self, name: str, parameters: Mapping[str, Any]) -> None:
        for key, value in parameters.items():
            wanted = type(self.parameters[key])
            if key in self.choices:
                if repr(value) not in map(repr, self.choices[key]):
                    allowed = " or ".join(str(choice).lower() for choice in self.choices[key])
                    raise InputError(f"{name}: {key} is {allowed}, not {value!r}")
            elif wanted is bool or key in _RANGES:
                if wanted is not bool:
                    require_number(f"{name}: {key}", value, *_RANGES[key])
                if wanted is not float and type(value) is not wanted:
                    hint = "true or false" if wanted is bool else "a whole number"
                    raise InputError(f"{name}: {key} is {hint}, not {value!r}")


_H = "solvers.heuristics."
_C = "solvers.classic."
_P = "solvers.policies:"
_S = "solvers.local.selectors:"
_M = "solvers.local.moves:"
_N = "solvers.neighbourhoods."
NEIGHBOURHOODS = "thompson(rand,graph,repair,propagation,costly,slice,values,window,rins)"
PHASES = "rotate(target,phase,target,rand)"
_WEIGHTED = ("ties", "flush")
_HMM = {"states": 3, "window": 200, "period": 25, "noise": 0.01, "explore": 0.1, "noisy": "all"}
_NOISY = {"noisy": ("all", "transitions")}
_ACCEPT = {"accept": "all", "horizon": 1000}
_RULES = {"accept": ("all", "no-worse", "annealing", "late")}

REGISTRY: dict[Kind, dict[str, Entry]] = {
    "heuristic": {
        "dom": Entry(_H + "structural:Dom", "smallest domain"),
        "dom/deg": Entry(_H + "structural:DomDeg", "domain size over degree"),
        "dom/ddeg": Entry(_H + "structural:DomDdeg", "domain size over live constraints"),
        "dom/wdeg": Entry(
            _H + "wdeg:DomWdeg", "domain size over failures of live constraints", honours=_WEIGHTED
        ),
        "cacd": Entry(
            _H + "wdeg:Cacd", "dom/wdeg, weighted by current arity and domain", honours=_WEIGHTED
        ),
        "wdeg": Entry(
            _H + "wdeg:Wdeg", "the weights of cacd alone, as in ACE and cosoco", honours=_WEIGHTED
        ),
        "chs": Entry(
            _H + "wdeg:Chs", "conflict history: constraints that failed recently", honours=("ties",)
        ),
        "activity": Entry(
            _H + "activity:Activity",
            "variables that decisions often shrink",
            {"sampling": True},
            {"sampling": (True, False)},
            ("ties",),
        ),
        "pick/dom": Entry(
            _H + "pick:PickDom",
            "variables that took part in failed propagations",
            {"variant": "choco5"},
            {"variant": ("choco5", 0, 1, 2, 3)},
            _WEIGHTED,
        ),
        "frba": Entry(
            _H + "frba:Frba",
            "failure rate and recency of decisions",
            {"forget": False},
            {"forget": (True, False)},
            _WEIGHTED,
        ),
        "cos": Entry(
            _H + "conflicts:ConflictOrdering",
            "conflict ordering: the variable whose decision failed last",
            {"forget": False},
            honours=("ties",),
        ),
        "impact": Entry(
            _H + "impact:Impact",
            "impact-based search: decisions that shrink the search space most",
            {"blocks": 4},
            honours=("ties",),
            value="impact",
        ),
        "vsids": Entry(
            _H + "vsids:Vsids",
            "variables in recent conflicts; it learns clauses",
            honours=("ties",),
            needs_clauses=True,
            value=PHASES,
        ),
        "rand": Entry(_H + "structural:Rand", "any free variable"),
        "mrv": Entry(_H + "structural:Dom", "minimum remaining values: the same as dom"),
        "rho": Entry(_C + "orders:Rho", "leaves the highest solution density"),
        "ens": Entry(_C + "orders:Ens", "leaves the highest expected number of solutions"),
        "kappa": Entry(_C + "orders:Kappa", "leaves the least constrained subproblem"),
        "mxc": Entry(_C + "orders:MaxConflicts", "most forbidden tuples"),
        "mfd": Entry(_C + "orders:ForwardDegree", "most free neighbours"),
        "mbd": Entry(_C + "orders:BackwardDegree", "most fixed neighbours"),
        "fbz": Entry(_C + "orders:ForwardBrelaz", "domain size over free neighbours"),
        "bbz": Entry(_C + "orders:BackwardBrelaz", "domain size over fixed neighbours"),
    },
    "value order": {
        "min": Entry(_H + "values:Smallest", "smallest value"),
        "max": Entry(_H + "values:Largest", "largest value"),
        "phase": Entry(_H + "values:Phase", "the value that the variable last had"),
        "target": Entry(
            _H + "values:Target", "its value on the longest branch", honours=("flush",)
        ),
        "rand": Entry(_H + "values:RandomValue", "any value"),
        "activity": Entry(_H + "activity:LeastActive", "the value that shrank fewest domains"),
        "impact": Entry(_H + "impact:LeastImpact", "the value that leaves the most search space"),
        "mnc": Entry(_C + "values:FewestConflicts", "the value in fewest forbidden tuples"),
        "mpc": Entry(_C + "values:MinProduct", "least product of conflicts by constraint"),
        "freq": Entry(_C + "values:Frequency", "the value that propagation removed least"),
    },
    "policy": {
        "uniform": Entry(_P + "Uniform", "a random arm at each restart"),
        "ucb1": Entry(_P + "Ucb1", "upper confidence bound"),
        "moss": Entry(_P + "Moss", "upper confidence bound, minimax optimal"),
        "static": Entry(_P + "Static", "arms drawn with fixed weights", {"weights": None}),
        "egreedy": Entry(_P + "EpsilonGreedy", "the best arm, or at times any", {"epsilon": 0.1}),
        "exp3": Entry(_P + "Exp3", "exponential weights"),
        "thompson": Entry(_P + "Thompson", "Thompson sampling from Beta distributions"),
        "tournament": Entry(_P + "Tournament", "adaptive single tournament", {"repeats": 1}),
        "rotate": Entry(_P + "Rotate", "each arm in turn", {"every": 1}),
        "share": Entry(
            _P + "Share", "shares work by what each arm yields", {"least": 0.15, "most": 3.0}
        ),
        "hmm": Entry(
            _P + "Hmm", "hidden Markov model of the rewards", _HMM | {"period": 10}, _NOISY
        ),
    },
    "neighbourhood": {
        "rand": Entry(_N + "regions:Scattered", "any variables"),
        "graph": Entry(_N + "regions:Graph", "variables that short constraints link"),
        "repair": Entry(
            _N + "regions:Repair", "those, and any that stand in a better solution's way"
        ),
        "propagation": Entry(_N + "regions:Propagation", "variables that narrow one another"),
        "costly": Entry(_N + "regions:Costly", "around the terms of the objective that cost most"),
        "slice": Entry(_N + "regions:Slice", "some rows, columns or a block of the arrays"),
        "values": Entry(_N + "regions:Values", "variables that share a few values"),
        "window": Entry(_N + "windows:Window", "a time window; other tasks keep their order"),
        "rins": Entry(_N + "regions:Relaxed", "where the linear relaxation disagrees"),
    },
    "selector": {
        "uniform": Entry(_S + "UniformChoice", "a random move", _ACCEPT, _RULES),
        "vector": Entry(
            _S + "ProbabilityVector",
            "roulette that rewards a better cost and punishes a worse one",
            {"step": 0.05, "conditional": False, "update": "constant"} | _ACCEPT,
            {"update": ("constant", "proportional", "multiplicative", "impatient"), **_RULES},
        ),
        "hmm": Entry(
            _S + "HiddenMarkov",
            "hidden Markov model of the moves' outcomes",
            _HMM | {"searches": 1} | _ACCEPT,
            _NOISY | _RULES,
        ),
        "ils": Entry(
            _S + "IteratedLocalSearch",
            "iterated local search: a mutation or ruin, then a climber",
            _ACCEPT | {"step": 0.05, "accept": "no-worse"},
            _RULES,
        ),
    },
    "move": {
        "min-conflicts": Entry(_M + "MinConflicts", "climb: each variable takes its best value"),
        "first": Entry(_M + "FirstImprovement", "climb by the first change that improves"),
        "best": Entry(_M + "BestImprovement", "climb by the change that improves most"),
        "mutate": Entry(_M + "Mutation", "random values", {"size": 2, "conflicts": False}),
        "ruin": Entry(_M + "RuinAndRecreate", "scramble a region, then repair it", {"size": 6}),
        "tabu": Entry(_M + "Tabu", "tabu search", {"tenure": 10, "steps": 100}),
    },
}
