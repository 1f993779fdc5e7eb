"""What every way of training has: its settings, and `fit`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from harness.training.task.task import Task
from solvers.trained import NODE_FEATURES, AnyModel
from solvers.trained.record import require_features


def _features(given: Any) -> Any:
    names = [name.strip() for name in given.split(",")] if isinstance(given, str) else given
    if isinstance(names, list | tuple):
        require_features([str(name) for name in names], NODE_FEATURES)
    return names


Features = Annotated[tuple[str, ...], BeforeValidator(_features), Field(min_length=1)]
TwoFeatures = Annotated[Features, Field(min_length=2, max_length=2)]
Count = Annotated[int, Field(gt=0, le=1_000_000, strict=True)]
Chance = Annotated[float, Field(ge=0, le=1)]
Step = Annotated[float, Field(ge=0.01, le=1)]


@dataclass(frozen=True)
class Fit:
    """`curve` has a (step, value) for each point of the learning curve. `remarks` are sentences
    for the user, and `notes` go into the trained file. `controls` join the held-out table."""

    model: AnyModel
    curve: Sequence[tuple[int, float]] = ()
    remarks: Sequence[str] = ()
    notes: Mapping[str, Any] = field(default_factory=dict)
    controls: Mapping[str, AnyModel] = field(default_factory=dict)


class Method(BaseModel):
    """The fields are the settings."""

    model_config = ConfigDict(frozen=True)

    name: ClassVar[str]
    axes: ClassVar[tuple[str, str]] = ("", "")  # of the learning curve
    learns: ClassVar[bool] = True
    at_nodes: ClassVar[bool] = True  # or else it chooses for a whole instance

    def fit(self, task: Task, random: np.random.Generator, repeat: int) -> Fit:
        raise NotImplementedError
