"""Any configuration under any options."""

from solvers.configuration import catalogue, configure
from solvers.configuration.registry import REGISTRY

HEURISTICS = list(catalogue()["heuristics"])
NEIGHBOURHOODS = list(REGISTRY["neighbourhood"])
PROFILES = list(catalogue()["profiles"])
POLICIES = [f"{name}(activity+activity,cacd+max)" for name in catalogue()["policies"]]
# Short rounds make these arms alternate, which `default` does only on hard instances.
MIXED = ["rotate(vsids,dom/wdeg)", "rotate(pick/dom,vsids+rand,frba(clauses=true),dom)"]
CHOICES = {
    "branching": ["2-way", "d-way"],
    "propagation": ["gac", "ac3", "fc"],
    "backjumping": [True, False],
    "split": [2, 3, 100],
    "restarts": ["luby", "geometric", "inner-outer", "glucose"],
    "restart_on": ["nodes", "fails"],
    "cutoff": [1, 2],
    "last_conflict": [0, 1, 2],
    "flush": [0, 2],
    "leap": [0, 1, 2],
    "greedy": [0, 0.5, 1],
    "neighbourhood": [0, 1, 3],
    "around": [*NEIGHBOURHOODS, f"uniform({','.join(NEIGHBOURHOODS)})"],
    "head_start": [0],
    "scout_after": [0, 1, 1],
    "patience": [0, 1],
    "congruences": [True, False],
    "learning": ["shared", "isolated"],
    "value": list(catalogue()["value orders"]),
    "auxiliary": ["none", "all"],
    **dict.fromkeys(
        [
            "nogoods",
            "shuffle",
            "saving",
            "branch_objective",
            "restart_on_solution",
            "rewind",
            "clauses",
            "probing",
            "cores",
            "relaxation",
        ],
        (True, False),
    ),
}


def any_options(rng):
    return {name: rng.choice(choices) for name, choices in CHOICES.items()}


def any_configuration(rng):
    """A profile as it is, or else options drawn one by one."""
    if rng.random() < 0.3:
        return configure(rng.choice(["default", *HEURISTICS]), rng.choice(PROFILES))
    texts = rng.choice([["default", *HEURISTICS, *POLICIES], ["vsids", *MIXED]])
    return configure(rng.choice(texts), inherited=any_options(rng))
