"""The ways to train. A new one is a subclass of `Method`, and a line here."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from harness.training.methods.auto import AutoMethod
from harness.training.methods.base import Method
from harness.training.methods.evolution import Evolution
from harness.training.methods.grid import GridMethod
from harness.training.methods.lvq import Lvq
from harness.training.methods.matrix import MatrixMethod
from harness.training.methods.mlp import MlpMethod
from harness.training.methods.uniform import RandomMethod
from solvers.errors import InputError, unknown

METHODS: dict[str, type[Method]] = {
    kind.name: kind
    for kind in (RandomMethod, GridMethod, MatrixMethod, Evolution, Lvq, MlpMethod, AutoMethod)
}


def method_named(name: str, settings: Mapping[str, Any]) -> Method:
    if name not in METHODS:
        raise InputError(unknown("method", name, METHODS))
    known = METHODS[name].model_fields
    for key in settings:
        if key not in known:
            cause = unknown(f"setting of {name},", key, known)
            raise InputError(cause if known else f"{name} has no settings")
    try:
        return METHODS[name].model_validate(settings)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        cause = first["msg"].removeprefix("Value error, ").replace("Input should", "should")
        raise InputError(f"the setting {first['loc'][0]}: {cause}") from invalid
