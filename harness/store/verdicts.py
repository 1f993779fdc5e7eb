"""The words that other tools use for how a run ended."""

from functools import cache

from harness.store.records import Ending
from solvers.outcome import Status

_MEANINGS = {
    (Status.SAT, Ending.SOLVED): "sat, satisfiable, s satisfiable, feasible",
    (Status.UNSAT, Ending.SOLVED): "unsat, unsatisfiable, s unsatisfiable, infeasible",
    (Status.OPTIMUM, Ending.SOLVED): "optimum, optimal, opt, optimum found, s optimum found",
    (
        Status.UNSUPPORTED,
        Ending.UNSUPPORTED,
    ): "unsupported, s unsupported, not applicable, unknown ns",
    (Status.UNKNOWN, Ending.SOLVED): "ok",
    (Status.UNKNOWN, Ending.TIMEOUT): "time out, timed out, to, unknown to",
    (Status.UNKNOWN, Ending.MEMORY): "memout, mo, oom, unknown mo",
    (Status.UNKNOWN, Ending.CRASHED): "crash, error, signal, unknown excode",
    (Status.UNKNOWN, Ending.GAVE_UP): "unknown, s unknown, unsolved, other",
    (Status.UNKNOWN, Ending.WRONG): "err unsat, err wrongcert",
}
VERDICTS = {ending.value: (Status.UNKNOWN, ending) for ending in Ending} | {
    word: meaning for meaning, words in _MEANINGS.items() for word in words.split(", ")
}
TRUTHS = dict.fromkeys(["1", "1.0", "true", "yes"], True) | dict.fromkeys(
    ["0", "0.0", "false", "no", ""], False
)
SENSES = {f"{kind}{end}": kind for kind in ("min", "max") for end in ("", "imise", "imize")}
_GRAVITY = dict.fromkeys(Ending, 2) | {Ending.SOLVED: 0, Ending.GAVE_UP: 1, Ending.WRONG: 3}


@cache
def verdict(status: str, outcome: str, solved: bool) -> tuple[Status, Ending]:
    """From the words of three columns. A run is solved only if none of them says otherwise."""
    if (status, outcome) == ("unknown", "solved"):  # as we export a run that came from ASlib
        status = ""
    said = [VERDICTS[word] for word in (status, outcome) if word]
    claim = next((one for one, _ in said if one != Status.UNKNOWN), Status.UNKNOWN)
    endings = [*(ending for _, ending in said[::-1]), Ending.SOLVED if solved else Ending.GAVE_UP]
    return claim, max(endings, key=_GRAVITY.__getitem__)
