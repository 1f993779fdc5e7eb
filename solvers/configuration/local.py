"""Gives meaning to `local`, `local(MOVE)` and `local(SELECTOR(MOVE, ...))`."""

from dataclasses import replace

from solvers.configuration.parts import Part, Resolver
from solvers.configuration.registry import REGISTRY, Kind
from solvers.configuration.syntax import Term, parse
from solvers.errors import InputError, unknown

CLIMBERS = ("min-conflicts", "first", "best")
MOVES = (*CLIMBERS, "mutate", "mutate(conflicts=true)", "ruin")


def resolve_local(term: Term, resolver: Resolver) -> Part:
    if term.parameters or term.value or len(term.arms) > 1:
        raise InputError("local takes one selector or one move, as in local(hmm) or local(tabu)")
    inner = term.arms[0] if term.arms else parse("hmm")
    if inner.name in REGISTRY["move"]:
        return _part(inner, "move", resolver)
    if inner.name not in REGISTRY["selector"]:
        known = [*REGISTRY["selector"], *REGISTRY["move"]]
        raise InputError(unknown("selector or move", inner.name, known))
    moves = [_part(arm, "move", resolver) for arm in inner.arms or map(parse, MOVES)]
    selector = _part(inner, "selector", resolver)
    rule = selector.parameters["accept"]
    if "horizon" in inner.parameters and rule in ("all", "no-worse"):
        raise InputError(f"{inner.name}: horizon can have no effect with accept={rule}")
    if inner.name == "ils" and len({move.name in CLIMBERS for move in moves}) < 2:
        raise InputError("ils needs a climber and another move, as in local(ils(first,mutate))")
    return replace(selector, arms=tuple(moves))


def _part(term: Term, kind: Kind, resolver: Resolver) -> Part:
    if term.name not in REGISTRY[kind]:
        raise InputError(unknown(kind, term.name, REGISTRY[kind]))
    if term.value or (term.arms and kind == "move"):
        raise InputError(f"the {kind} {term.name} takes no {'+' if term.value else 'arms'}")
    parameters = resolver.parameters(term, REGISTRY[kind][term.name].parameters)
    REGISTRY[kind][term.name].check(term.name, parameters)
    return Part(kind, term.name, term.text, parameters)
