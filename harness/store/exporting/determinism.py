"""Which entrants a seed does not change."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from harness.analysis.grid import Grid
from harness.store.evidence.replicates import is_told_the_seed
from harness.store.records import EntrantFacts

# Built-in parts that draw no random number. Whatever is not listed counts as stochastic.
_FIXED = {
    *("dom", "mrv", "dom/deg", "dom/ddeg", "rotate", "ucb1", "moss"),
    *("min", "max", "phase", "mnc", "mpc", "freq"),
}
_FIXED_BUT_FOR_TIES = {
    *("dom/wdeg", "cacd", "wdeg", "chs", "pick/dom", "frba", "cos", "impact"),
    *("rho", "ens", "kappa", "mxc", "mfd", "mbd", "fbz", "bbz"),
}
_DRAWING = ("greedy", "neighbourhood", "probing", "cores", "relaxation")  # of optimisation


def deterministic(grid: Grid, entrants: Mapping[str, EntrantFacts]) -> dict[str, bool]:
    """By the runs, where an instance was solved on two seeds. Otherwise by the definition."""
    repeated = ((np.isfinite(grid.cost) & grid.own[:, :, None]).sum(axis=1) > 1).any(axis=1)
    optimises = bool(grid.runs["kind"].ne("csp").any())
    changed, found = replace(grid, facts=entrants).replicated, {}
    for at, name in enumerate(grid.entrants):
        facts = entrants[name]
        known = repeated[at] or not is_told_the_seed(facts)
        found[name] = not changed[at] and bool(known or never_draws(facts.definition, optimises))
    return found


def never_draws(definition: Mapping[str, Any], optimises: bool) -> bool:
    """Whether this is a native search that makes no use of its seed."""
    if "search" not in definition or set(definition.get("classes", ())) - {"around"}:
        return False
    options = definition["options"]
    if options["shuffle"] or (optimises and any(map(options.get, _DRAWING))):
        return False
    fixed = _FIXED | (_FIXED_BUT_FOR_TIES if options["ties"] == "first" else set())

    def is_fixed(part: Mapping[str, Any]) -> bool:
        inner = [*part.get("arms", ()), *filter(None, [part.get("value")])]
        return part["name"] in fixed and "model" not in part and all(map(is_fixed, inner))

    return is_fixed(definition["search"])
