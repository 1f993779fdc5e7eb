"""The words that other tools use for how a run ended."""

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
