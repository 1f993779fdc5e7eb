"""The global constraints.

Any term may be a constant, a repeated variable or an expression. A constraint with an undefined
term or operand does not hold, even where its value would not matter. A field typed `int` is a
number even in a group's template: only an `Expr` can be a `Param`.

Other XCSP3 forms arrive as these: `ordered`, `clause`, `instantiation` and `channel` with a value
as intension; `mdd` as `Regular`; `knapsack` and `flow` as `Sum`; matrices by row and column;
`element` without index as `Count`; hybrid tables as tables or intension.
"""

from solvers.model.globals.comparison import (
    AllDifferent,
    AllDifferentLists,
    AllEqual,
    Lex,
    Precedence,
)
from solvers.model.globals.connection import (
    Channel,
    Circuit,
    Element,
    ElementMatrix,
    Extremum,
    ExtremumArg,
)
from solvers.model.globals.counting import Cardinality, Count, NValues, Sum
from solvers.model.globals.language import Automaton, Regular
from solvers.model.globals.logic import Formula
from solvers.model.globals.packing import BinLoads, BinPacking, Cumulative, NoOverlap

__all__ = [
    "AllDifferent",
    "AllDifferentLists",
    "AllEqual",
    "Automaton",
    "BinLoads",
    "BinPacking",
    "Cardinality",
    "Channel",
    "Circuit",
    "Count",
    "Cumulative",
    "Element",
    "ElementMatrix",
    "Extremum",
    "ExtremumArg",
    "Formula",
    "Lex",
    "NValues",
    "NoOverlap",
    "Precedence",
    "Regular",
    "Sum",
]
