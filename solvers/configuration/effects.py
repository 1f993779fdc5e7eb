"""Finds the policies and options that can have no effect, so that no run bears a false name."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from solvers.configuration.options import OPTIONS, Options
from solvers.configuration.parts import Part
from solvers.configuration.registry import REGISTRY

_NEEDS_RESTARTS = "there are no restarts: set `restarts`, or take the profile luby or tuned"
_COUNTING = "a search for all solutions has no restarts and no bound on the objective"
_SETTLED = "its text settles that"
_OF_RESTARTS = ("restart_on", "cutoff", "growth", "cycle", "rewind", "scout_after")
_OF_POLICIES = ("reward", "reward_cap")
_LEVERS = ("neighbourhood", "around", "probing", "cores", "relaxation", "head_start")
_AT_RESTARTS = ("nogoods", "flush", "flush_every", *_OF_POLICIES, *_LEVERS, "learning")
_OF_BOUNDS = ("saving", "greedy", "leap", "restart_on_solution")


class Setting(NamedTuple):
    root: Part
    options: Options
    counting: bool = False  # it lists all solutions

    def has(self, test: Callable[[Part], object]) -> bool:
        return any(map(test, self.root.walk()))

    def honours(self, option: str) -> bool:
        return self.has(lambda part: part.file or option in _honoured(part))


def idle_policies(setting: Setting) -> Iterator[tuple[str, str]]:
    """Each policy that the user wrote and that would never choose, with the cause."""
    for part in _written(setting.root):
        if part.kind != "policy":
            continue
        if setting.counting:
            yield part.text, _COUNTING
        elif setting.options.restarts == "none":
            yield part.text, f"it chooses at each restart, and {_NEEDS_RESTARTS}"
        elif len(part.arms) == 1 and not part.file:
            yield part.text, "it has one arm to choose from"


def why_idle(option: str, setting: Setting) -> str:
    """Why this option can have no effect; nothing if it can, or if it turns something off."""
    options = setting.options
    if option == "clauses" and not options.clauses and all(setting.root.learns(False)):
        return _SETTLED
    if option not in OPTIONS or getattr(options, option) in (0, "none"):
        return ""
    if setting.root.kind in ("selector", "move"):
        return "local search has no options but the parameters of its selector and moves"
    if setting.counting and option in ("restarts", *_OF_RESTARTS, *_AT_RESTARTS, *_OF_BOUNDS):
        return _COUNTING
    if options.restarts == "none":
        scheduled = setting.has(lambda part: part.trained and part.kind == "policy")
        if option == "nogoods":
            scheduled = scheduled or options.restart_on_solution
        elif option == "learning":
            scheduled = setting.has(lambda part: part.trained)
        if option in _OF_RESTARTS or (option in _AT_RESTARTS and not scheduled):
            return _NEEDS_RESTARTS
    works, cause = _needs(setting).get(option, (True, ""))
    return "" if works else cause


def _needs(setting: Setting) -> dict[str, tuple[bool, str]]:
    options = setting.options
    learns = set(setting.root.learns(options.clauses))
    chronological = False in learns, "every round learns clauses, and jumps back by them"
    unlearnt = "it learns no clauses"
    forgets = setting.honours("flush"), "none of its orders forgets"
    return {
        "growth": (options.restarts not in ("luby", "glucose"), "that series has no factor"),
        "cycle": (
            options.restarts == "geometric" or ":" in options.restarts,
            "only geometric cutoffs start again",
        ),
        "restarts": (options.restarts != "glucose" or True in learns, unlearnt),
        "clause_mb": (options.nogoods or True in learns, unlearnt),
        "clauses": (True in learns, _SETTLED),
        "restart_on": (
            options.restarts != "glucose" or options.restart_on == "fails" or False in learns,
            "Glucose's restarts count fails",
        ),
        "around": (options.neighbourhood > 0, "`neighbourhood` is 0"),
        "head_start": (options.has_levers, "nothing waits for it"),
        "backjumping": chronological,
        "branching": chronological,
        "flush": forgets,
        "flush_every": forgets if options.flush else (False, "`flush` is 0"),
        "ties": (setting.honours("ties"), "none of its orders breaks ties by it"),
        "learning": (setting.has(lambda part: part.arms), "it has no arms to learn from another"),
        **dict.fromkeys(
            _OF_POLICIES, (setting.has(lambda part: part.kind == "policy"), "it has no policy")
        ),
        "trace": (setting.has(lambda part: part.trained), "it has no trained file"),
        "compile": (setting.has(lambda part: part.file), "it has no class of yours"),
    }


def _honoured(part: Part) -> tuple[str, ...]:
    entry = REGISTRY[part.kind].get(part.name)
    honoured = entry.honours if entry else ()
    return tuple(one for one in honoured if one != "flush" or part.parameters.get("forget", True))


def _written(part: Part) -> Iterator[Part]:
    """Leaves out the choices of trained files, and what a profile's `default` stands for."""
    if part.named and not part.trained:
        yield part
        for arm in part.arms:
            yield from _written(arm)
    if part.value and part.value.named:
        yield from _written(part.value)
