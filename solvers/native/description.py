"""Describes an instance by numbers, at the root after propagation."""

from collections import Counter
from collections.abc import Callable, Collection
from functools import partial
from math import log2

import numpy as np

from solvers.classic.features import Features
from solvers.engine.state import State
from solvers.heuristics.dives import Dive
from solvers.model.constraint import Extension, Group, Intension
from solvers.model.problem import Problem
from solvers.trained.features import NODE_FEATURES, PROBING_FEATURES, STATIC_FEATURES

DIVES = 4


def describe(problem: Problem, state: State, names: Collection[str]) -> dict[str, float]:
    """Computes only the groups of features that these belong to."""
    groups: dict[tuple[str, ...], Callable[[State], dict[str, float]]] = {
        STATIC_FEATURES: partial(_static, problem),
        NODE_FEATURES: _node,
        PROBING_FEATURES: _probing,
    }
    found: dict[str, float] = {}
    for group, measure in groups.items():
        if any(name in names for name in group):
            found |= measure(state)
    return {name: float(found[name]) for name in names}


def _node(state: State) -> dict[str, float]:
    features = Features(state)
    features.measure()
    return dict(zip(NODE_FEATURES, list(features.values), strict=True))


def _static(problem: Problem, state: State) -> dict[str, float]:
    network, incidence = state.network, state.incidence()
    sizes = np.array([x.size for x in network.variables], dtype=np.float64)
    free = np.flatnonzero(sizes[: network.declared] > 1)
    unfixed = int(np.count_nonzero(sizes > 1))
    domains = sizes[free] if len(free) else np.ones(1)
    degrees = np.array(list(incidence.degrees))[free] if len(free) else np.zeros(1)
    arities = np.diff(list(incidence.starts))
    constraints = int(np.count_nonzero(arities))
    arities = arities[arities > 0] if constraints else np.ones(1)
    declared = sum(log2(domain.size) * n for domain, n in Counter(problem.domains).items())
    kinds: Counter[type] = Counter()
    for one in problem.constraints:
        template, count = (one.template, len(one.arguments)) if isinstance(one, Group) else (one, 1)
        kinds[type(template)] += count
    return {
        "log_variables": log2(1 + len(free)),
        "log_constraints": log2(1 + constraints),
        "log_ratio": log2((1 + constraints) / (1 + len(free))),
        "log_domain_mean": log2(domains.mean()),
        "log_domain_max": log2(domains.max()),
        "boolean_share": np.mean(domains == 2),
        "auxiliary_share": _ratio(unfixed - len(free), unfixed),
        "root_pruning": max(0.0, _ratio(declared - np.log2(domains).sum(), declared)),
        "log_degree_mean": log2(1 + degrees.mean()),
        "degree_spread": _ratio(degrees.std(), degrees.mean()),
        "log_degree_peak": log2((1 + degrees.max()) / (1 + degrees.mean())),
        "log_arity_mean": log2(arities.mean()),
        "log_arity_max": log2(arities.max()),
        "binary_share": np.mean(arities == 2),
        "table_share": _ratio(kinds[Extension], kinds.total()),
        "intension_share": _ratio(kinds[Intension], kinds.total()),
        "optimises": problem.objective is not None,
    }


def _dives(state: State) -> list[Dive]:
    """The search must not see them: a failure would end lazy filtering, and `phase` would start
    from their random values."""
    dives, culprit, phases = [], state.queue.culprit, [x.phase for x in state.variables]
    for seed in range(DIVES):
        dives.append(Dive(state, seed))
        state.queue.culprit = culprit
    for x, phase in zip(state.variables, phases, strict=True):
        x.phase = phase
    return dives


def _probing(state: State) -> dict[str, float]:
    free = sum(x.size > 1 for x in state.network.variables)
    dives = _dives(state)
    depths = [int(dive.depth) for dive in dives]
    depth = sum(depths) / DIVES
    checks, changes = sum(int(d.checks) for d in dives), sum(int(d.changes) for d in dives)
    return {
        "dive_depth": log2(1 + depth),
        "dive_depth_spread": _ratio(float(np.std(depths)), depth),
        "dive_fixed": _ratio(sum(int(dive.fixed) for dive in dives) / DIVES, free),
        "dive_solved": sum(dive.solved for dive in dives) / DIVES,
        "dive_log_tree": log2(1 + sum(dive.space for dive in dives) / DIVES),
        "dive_log_checks": log2(1 + _ratio(checks, sum(depths))),
        "dive_log_changes": log2(1 + _ratio(changes, sum(depths))),
        "dive_culprits": len({dive.culprit for dive in dives} - {-1}) / DIVES,
    }


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0
