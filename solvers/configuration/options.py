"""The options of the native search, and the profiles that set them all at once."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from solvers.configuration.registry import NEIGHBOURHOODS, PHASES, Kind
from solvers.errors import InputError, unknown
from solvers.support.numbers import require_number


def _option(default: Any, about: str, *choices: str, least: float = 0) -> Any:
    return field(default=default, metadata={"about": about, "choices": choices, "least": least})


@dataclass(frozen=True)
class Options:
    """The defaults are the `plain` profile."""

    default: str = _option("dom", "what the configuration `default` stands for")
    value: str = _option("min", "the value order, where the configuration names none")
    branching: str = _option("2-way", "what follows a failed decision", "2-way", "d-way")
    propagation: str = _option(
        "gac", "how binary constraints are propagated and counted", "gac", "ac3", "fc"
    )
    patience: int = _option(
        0, "optional filtering rests after this many checks in vain; 0 is never"
    )
    congruences: bool = _option(False, "parity and counting arguments on sums, at the root")
    backjumping: bool = _option(False, "conflict-directed backjumping")
    split: int = _option(65536, "halve a domain with more values than this", least=2)
    ties: str = _option("random", "how adaptive orders break ties", "random", "first")
    shuffle: bool = _option(False, "shuffle the variables by the seed, for ties that go first")
    auxiliary: str = _option(
        "none", "which auxiliary variables an order may choose", "none", "binary", "all"
    )
    last_conflict: int = _option(0, "variables of this many failed decisions go first")
    restarts: str = _option(
        "none", "the series of cutoffs", "none", "luby", "geometric", "inner-outer", "glucose"
    )
    restart_on: str = _option("nodes", "what a cutoff counts", "nodes", "fails")
    cutoff: int = _option(100, "the first cutoff", least=1)
    growth: float = _option(1.1, "the factor of geometric and inner-outer cutoffs", least=1.001)
    cycle: int = _option(0, "geometric cutoffs start again, 5 higher, after this many rounds")
    nogoods: bool = _option(False, "learn nogoods at restarts")
    clauses: bool = _option(False, "learn a clause from each failure, and jump back by it")
    clause_mb: int = _option(64, "the megabytes of learnt clauses and nogoods to keep", least=1)
    flush: int = _option(20, "the restart at which weights are first forgotten; 0 is never")
    flush_every: int = _option(20, "the restarts between later flushes", least=1)
    learning: str = _option("shared", "whether idle arms learn from failures", "shared", "isolated")
    reward: str = _option("esb", "what a policy is told of each round", "esb")
    reward_cap: bool = _option(False, "cap the ESB reward's denominator at 709.78, as Choco does")
    saving: bool = _option(False, "try each variable's value in the best solution first")
    greedy: float = _option(
        0.0, "the share of rounds in which the objective's terms try their best"
    )
    neighbourhood: int = _option(0, "the fails of each search around the best solution; 0 is none")
    around: str = _option(NEIGHBOURHOODS, "the neighbourhood, or a policy over several")
    probing: bool = _option(False, "probe the objective from its best side")
    cores: bool = _option(False, "bound an objective that is a sum by unsatisfiable cores")
    relaxation: bool = _option(False, "rounds that a linear relaxation prunes and leads")
    head_start: float = _option(1.0, "how long each lever waits, in what setting it up costs")
    scout_after: int = _option(
        0, "local search and greedy schedules join in after this many checks; 0 is never"
    )
    branch_objective: bool = _option(True, "an order may choose the objective's variable")
    leap: int = _option(64, "after this many improvements in a row, double the step; 0 is never")
    restart_on_solution: bool = _option(False, "return to the root after each improvement")
    rewind: bool = _option(False, "the cutoffs start again after a round that improved")
    trace: int = _option(0, "a trained file reports its regions, and this many nodes' features")
    compile: bool = _option(False, "compile users' files with mypyc")

    @property
    def has_levers(self) -> bool:
        """Whether anything takes turns with the rounds of an optimisation."""
        wanted = self.neighbourhood or self.probing or self.cores or self.relaxation
        return bool(wanted) and self.restarts != "none"


@dataclass(frozen=True)
class Profile:
    about: str
    options: Options


ROTATION = "rotate(pick/dom(variant=0),dom/wdeg,frba(forget=true),wdeg)"
ROTATED_VALUES = "rotate(min,phase,max,phase,rand)"
PROFILES = {
    "tuned": Profile(
        "whatever solves most: rotating orders, clause learning, restarts, neighbourhoods",
        Options(
            default=f"share({ROTATION},vsids+{PHASES})+{ROTATED_VALUES}",
            patience=5000,
            congruences=True,
            split=4096,
            ties="first",
            last_conflict=1,
            restarts="geometric",
            restart_on="fails",
            cutoff=30,
            growth=1.08,
            cycle=90,
            nogoods=True,
            flush=30,
            flush_every=30,
            learning="isolated",
            saving=True,
            greedy=0.5,
            neighbourhood=50,
            probing=True,
            cores=True,
            relaxation=True,
            scout_after=10_000_000,
            branch_objective=False,
            leap=3,
            rewind=True,
        ),
    ),
    "luby": Profile(
        "the p-complementarity paper: 2-way, Luby × 100 nodes, smallest value, nothing else",
        Options(default="dom/wdeg", restarts="luby", reward_cap=True),
    ),
    "classic": Profile(
        "the hyper-heuristics thesis: d-way, textbook AC3 counts, backjumping, no restarts",
        Options(branching="d-way", propagation="ac3", backjumping=True, ties="first"),
    ),
    "plain": Profile("2-way, smallest value, no restarts, nogoods or last-conflict", Options()),
}
OPTIONS = {option.name: option for option in fields(Options)}
CLASS_OPTIONS: dict[str, Kind] = {"restarts": "restart series", "reward": "reward"}  # FILE:CLASS


def resolve_options(profile: str, changes: Mapping[str, Any]) -> Options:
    if profile not in PROFILES:
        raise InputError(unknown("profile", profile, PROFILES))
    checked = {name: _checked(name, value) for name, value in changes.items()}
    return replace(PROFILES[profile].options, **checked)


def names_file(value: str) -> bool:
    return ":" in value or value.endswith(".py")


def describe(name: str) -> str:
    facts = OPTIONS[name].metadata
    choices = [*facts["choices"], *["FILE:CLASS"] * (name in CLASS_OPTIONS)]
    return f"{facts['about']}: {', '.join(choices)}".removesuffix(": ")


def _checked(name: str, value: Any) -> Any:
    kind, facts = type(OPTIONS[name].default), OPTIONS[name].metadata
    if kind is float and type(value) is int:
        require_number(f"the option {name}", value, facts["least"])
        return float(value)
    if type(value) is not kind:
        wanted = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
        hint = " or ".join(facts["choices"]) or wanted[kind]
        raise InputError(f"the option {name} takes {hint}, not {value!r}")
    if name in CLASS_OPTIONS and names_file(str(value)):
        return value
    if facts["choices"] and value not in facts["choices"]:
        raise InputError(unknown(f"value of the option {name},", str(value), facts["choices"]))
    if kind in (int, float):
        require_number(f"the option {name}", value, facts["least"])
    return value
