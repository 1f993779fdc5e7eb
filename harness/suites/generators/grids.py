"""From lists and ranges of parameters to a suite of specs."""

from collections.abc import Iterable
from itertools import product
from math import floor, prod

from harness.suites.generators.base import at_most, require
from harness.suites.generators.spec import Spec, Value, model_named, number, recipe, typed, whole
from solvers.errors import InputError

MAX_INSTANCES = 1_000_000


def specs(model: str, /, count: object = 1, seed: object = 0, **parameters: object) -> list[Spec]:
    """`count` instances at every combination of the parameters' values.

    A parameter takes a value, a list, text such as "0.2,0.4" or "0.1:0.9:0.1" (first, last, step),
    or the name of another parameter, to equal it. `kappa` may stand in for the tightness.
    """
    model, size, series = model_named(model), whole("count", count), whole("seed", seed)
    require(size > 0, "count = 0: ask for at least 1 instance")
    copies = {k: v for k, v in parameters.items() if isinstance(v, str) and v in parameters}
    axes = {
        key: list(dict.fromkeys(typed(model, key, one) for one in _values(key, value)))
        for key, value in parameters.items()
        if key not in copies
    }
    for key, other in copies.items():
        require(other in axes, f"{key} = {other!r}: name a parameter that has values of its own")
    at_most(prod(map(len, axes.values())) * size, MAX_INSTANCES, "instances")
    recipes = []
    for point in product(*axes.values()):
        values: dict[str, Value] = dict(zip(axes, point, strict=True))
        values |= {key: typed(model, key, values[other]) for key, other in copies.items()}
        try:
            recipes.append(recipe(model, values))
        except InputError as error:
            varied = [f"{key} = {values[key]:g}" for key in axes if len(axes[key]) > 1]
            if not varied:
                raise
            raise InputError(f"at {', '.join(varied)}: {error}") from error
    return [Spec(model, one, series, k) for one in dict.fromkeys(recipes) for k in range(size)]


def _values(key: str, given: object) -> list[object]:
    if isinstance(given, str):
        return [value for part in given.split(",") for value in _range(key, part.strip())]
    if not isinstance(given, Iterable) or isinstance(given, dict):
        return [given]
    values = [value for one in given for value in _values(key, one)]
    require(bool(values), f"{key} has no values")
    return values


def _range(key: str, text: str) -> list[object]:
    if ":" not in text:
        return [text]
    ends = [number(key, part) for part in text.split(":")]
    first, last, step = [*ends, 1.0][:3]
    proper = len(ends) <= 3 and step > 0 and first <= last
    stepped = len(ends) == 3 or (first.is_integer() and last.is_integer())
    require(proper and stepped, f"{key} = {text!r}: a range is first:last:step, going up")
    at_most((last - first) / step, MAX_INSTANCES, "instances")
    return [first + k * step for k in range(floor((last - first) / step + 1e-9) + 1)]
