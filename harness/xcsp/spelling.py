"""How variables and expressions are spelt in the XCSP3 that we write."""

import re
from collections.abc import Sequence

from harness.xcsp.syntax import ARITIES, REAL_AND_SET_OPERATORS
from solvers.model.expressions import Call, Expr, Param, Var
from solvers.model.problem import Problem

# Other solvers want a variable in many places where XCSP 2 allows a number: we declare one.
FIXED_VARIABLE = re.compile(r"fixed_[0-9]+_")
_VALID = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
_RESERVED = frozenset([*ARITIES, *REAL_AND_SET_OPERATORS, "true", "false", "others", "PI", "E"])


def fixed_variable(number: int) -> str:
    return f"fixed_{number}_"


def identifiers(problem: Problem) -> Sequence[str]:
    """The variables' names, except that one which is no XCSP3 id gets a free id like it."""
    in_array = bytearray(len(problem.names))
    for cells in problem.arrays.values():
        for index in cells[cells >= 0].tolist():
            in_array[index] = True
    names = list(problem.names)
    taken = {*names, *problem.arrays, *problem.symbols}
    for index, name in enumerate(names):
        if in_array[index] or _is_valid(name):
            continue
        names[index] = f"v{index}_{re.sub('[^A-Za-z0-9]', '_', name)}"
        while names[index] in taken:
            names[index] += "_"
    return names


def _is_valid(name: str) -> bool:
    return bool(_VALID.fullmatch(name)) and name not in _RESERVED


def spell(term: Expr, names: Sequence[str]) -> str:
    if isinstance(term, Var):
        return names[term.index]
    if isinstance(term, Param):
        return f"%{term.column}"
    if not isinstance(term, Call):
        return str(term)
    args = [spell(arg, names) for arg in term.args]
    if term.op in ("in", "notin"):
        return f"{term.op}({args[0]},set({','.join(args[1:])}))"
    return f"{term.op}({','.join(args)})"
