"""Values for the parameters of a `tune` table, in which conditions come before what they govern."""

from collections.abc import Callable, Mapping
from math import exp, log
from random import Random
from typing import Any

from harness.experiment import ParameterTable

Space = Mapping[str, ParameterTable]
Values = dict[str, Any]


def chosen(space: Space, choose: Callable[[str, ParameterTable], Any]) -> Values:
    """A value for each parameter that applies."""
    values: Values = {}
    for name, parameter in space.items():
        if all(other in values and values[other] in some for other, some in parameter.when.items()):
            values[name] = choose(name, parameter)
    return values


def drawn(space: Space, random: Random) -> Values:
    def draw(_: str, one: ParameterTable) -> Any:
        if one.choices:
            return random.choice(one.choices)
        low, high = one.low - one.whole / 2, one.high + one.whole / 2
        number = exp(random.uniform(log(low), log(high))) if one.log else random.uniform(low, high)
        return one.rounded(number)

    return chosen(space, draw)


def allows(parameter: ParameterTable, value: Any) -> bool:
    if parameter.choices:
        return value in parameter.choices
    kinds = (int,) if parameter.whole else (int, float)
    return type(value) in kinds and bool(parameter.low <= value <= parameter.high)


def conditions_of(space: Space, name: str) -> Values:
    """Choices under which this parameter applies."""
    needed: Values = {}
    for other, values in space[name].when.items():
        needed |= conditions_of(space, other) | {other: values[0]}
    return needed
