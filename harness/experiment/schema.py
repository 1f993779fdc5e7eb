"""The keys of an experiment file."""

import os
from collections import Counter
from graphlib import CycleError, TopologicalSorter
from math import inf, isfinite, sqrt
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    field_validator,
    model_validator,
)
from pydantic_core import PydanticCustomError

from solvers.errors import unknown


def _listed(value: Any) -> Any:
    values = value if isinstance(value, list | tuple | range) else [value]
    return [os.fspath(one) if isinstance(one, Path) else one for one in values]


def _distinct(values: list[Any]) -> list[Any]:
    for value, uses in Counter(values).items():
        if uses > 1:
            raise ValueError(f"{value!r} is listed twice")
    return values


def _words(value: Any) -> Any:
    if isinstance(value, str):
        raise ValueError('write a list of arguments, such as ["./solver", "{instance}"]')
    words = [str(word) if type(word) in (int, float) else word for word in _listed(value)]
    if any(isinstance(word, str) and "\0" in word for word in words):
        raise ValueError("an argument cannot hold a NUL character")
    return words


def _options(options: dict[str, Any]) -> dict[str, Any]:
    for key, value in options.items():
        if not _listed(value) or not all(isinstance(v, str | int | float) for v in _listed(value)):
            raise ValueError(f"{key} takes a value, or a list of values to sweep")
        _distinct(_listed(value))
    return options


def _end(value: Any) -> Any:
    if type(value) not in (int, float) or not abs(value) <= 1e15:
        raise ValueError(f"should be a number within ±10^15, not {value!r}")
    return value


def _values(values: list[Any]) -> list[Any]:
    for value in values:
        if not isinstance(value, str | int | float) or (
            isinstance(value, float) and not isfinite(value)
        ):
            raise ValueError(f"a choice is text, a number, true or false, not {value!r}")
    _words(values)
    return _distinct(values)


def _choices_alone(value: Any) -> Any:
    if not isinstance(value, list | tuple | range | dict | ParameterTable):
        raise ValueError(
            "write a list of choices, or a range such as { low = 1, high = 10 }; "
            "one fixed value belongs under `options`"
        )
    return value if isinstance(value, dict | ParameterTable) else {"choices": value}


def _fault_at(key: str, words: str) -> PydanticCustomError:
    """An error whose place is this key of the table."""
    return PydanticCustomError("at_key", "{words}", {"words": words, "key": key})


Value = str | int | float
Values = Annotated[list[Any], BeforeValidator(_listed), AfterValidator(_values)]
End = Annotated[Any, AfterValidator(_end)]
Texts = Annotated[list[str], BeforeValidator(_listed)]
Words = Annotated[list[str], BeforeValidator(_words)]
Options = Annotated[dict[str, Any], AfterValidator(_options)]
Seconds = Annotated[float, Field(gt=0, le=1e9, strict=True)]
Count = Annotated[int, Field(gt=0, lt=2**63), BeforeValidator(lambda n: None if n is True else n)]
Seed = Annotated[int, Field(ge=0, lt=2**31, strict=True)]


class TomlTable(BaseModel):
    model_config = ConfigDict(frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                words = unknown("key", key, cls.model_fields.keys() - {"base", "source", "text"})
                if key in Experiment.model_fields:
                    words = f"the key {key!r} belongs above the first [table]"
                raise _fault_at(key, words)
        return data


class LimitsTable(TomlTable):
    cpu_s: Seconds | None = None
    wall_s: Seconds | None = None
    memory_mb: Count | None = None
    checks: Count | None = None
    nodes: Count | None = None
    cores: Annotated[Count, Field(le=1 << 16)] = 1

    @model_validator(mode="after")
    def _parallel_on_the_wall_clock(self) -> Self:
        if self.cores > 1 and self.cpu_s and not self.wall_s:
            raise ValueError("runs on several cores are ranked on the wall clock: give wall_s")
        return self


class ParameterTable(TomlTable):
    """What `arena tune` may give an option: `choices`, or a number from `low` to `high`. It applies
    only `when` each of those other parameters has one of the listed values."""

    choices: Values = []
    low: End = None
    high: End = None
    log: Annotated[bool, Field(strict=True)] = False
    when: dict[str, Values] = {}

    @property
    def whole(self) -> bool:
        return type(self.low) is type(self.high) is int

    @property
    def usual(self) -> Any:
        """The first choice, or the middle of the range."""
        if self.choices:
            return self.choices[0]
        return self.rounded(sqrt(self.low * self.high) if self.log else (self.low + self.high) / 2)

    def rounded(self, number: float) -> int | float:
        """To as few digits as still tell a hundred places in the range apart."""
        if self.whole:
            return int(min(max(round(number), self.low), self.high))
        more = len(str(int(max(abs(self.low), abs(self.high)) / (self.high - self.low)))) - 1
        return float(min(max(float(f"{number:.{3 + more}g}"), self.low), self.high))

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if "choices" in self.model_fields_set:
            if self.model_fields_set & {"low", "high", "log"}:
                raise ValueError("give either `choices`, or `low` and `high`")
            if len(self.choices) < 2:
                raise ValueError("give two or more choices; one value belongs under `options`")
        elif self.low is None or self.high is None:
            raise ValueError("give both `low` and `high`, or else `choices`")
        elif self.low >= self.high:
            raise ValueError(f"low = {self.low} must lie below high = {self.high}")
        elif self.log and self.low <= 0:
            raise ValueError(f"with log = true, low must lie above 0, unlike {self.low}")
        return self


def _conditions_first(space: dict[str, ParameterTable]) -> dict[str, ParameterTable]:
    for name, parameter in space.items():
        for other, values in parameter.when.items():
            if other not in space:
                raise _fault_at(name, f"{name}: `when` has an {unknown('parameter', other, space)}")
            if not (choices := space[other].choices):
                raise _fault_at(name, f"{name}: `when` takes a choice, and {other} is a range")
            if not values or any(value not in choices for value in values):
                raise _fault_at(name, f"{name}: `when` takes values of {other}, out of {choices}")
    try:
        order = list(TopologicalSorter({n: one.when for n, one in space.items()}).static_order())
    except CycleError as error:
        circle = error.args[1]
        raise _fault_at(circle[0], f"`when` goes in a circle: {', '.join(circle)}") from None
    return {name: space[name] for name in order}


Space = Annotated[
    dict[str, Annotated[ParameterTable, BeforeValidator(_choices_alone)]],
    AfterValidator(_conditions_first),
]


class EntrantTable(TomlTable):
    """A `command`, or else a `config`: native, or a peer. `config` defaults to the table's name."""

    config: str | None = None
    command: Annotated[Words, Field(min_length=1)] | None = None
    profile: str | None = None
    options: Options = {}  # a list sweeps
    args: Words = []
    program: str | None = None
    files: Texts = []
    input: Literal["xcsp3", "original"] = "xcsp3"
    tune: Space = {}
    tuned_on: Texts = []  # the hashes of instances, which reports then leave out

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.command and (self.config or self.args or self.program):
            raise ValueError("`command` is the whole command: drop `config`, `args` and `program`")
        return self


class ModelTable(TomlTable):
    """A PyCSP3 model, compiled for each of its variants and data."""

    file: str
    data: Annotated[list[Any], BeforeValidator(_listed)] = []
    variants: Annotated[Texts, AfterValidator(_distinct)] = []
    parser: str | None = None
    options: Texts = []  # PyCSP3's


class GenerateTable(BaseModel):
    """Generated instances. The further keys are `count`, `seed` and the model's parameters."""

    model_config = ConfigDict(frozen=True, extra="allow")

    model: str
    family: str | None = None


class Cluster(TomlTable):
    """Batch jobs for dask-jobqueue to submit. Each holds `cores` runs at a time."""

    kind: Literal["slurm", "pbs"]
    jobs: Count
    cores: Count = 1
    walltime: Annotated[str, Field(pattern=r"^(\d+-)?\d+:\d\d:\d\d$")] = "12:00:00"
    queue: str | None = None
    account: str | None = None
    options: dict[str, Any] = {}  # further arguments of SLURMCluster or PBSCluster

    @property
    def walltime_s(self) -> float:
        """To Slurm, zero is no limit."""
        days, _, clock = self.walltime.rpartition("-")
        hours, minutes, seconds = map(int, clock.split(":"))
        return ((int(days or 0) * 24 + hours) * 60 + minutes) * 60 + seconds or inf


class Experiment(TomlTable):
    """Relative paths start from `base`. Where a list is expected, one value will do."""

    instances: Texts = []
    model: list[ModelTable] = []
    generate: Annotated[list[GenerateTable], BeforeValidator(_listed)] = []
    sample: int | float | None = None
    sample_seed: int = 0
    families: Literal["prefix", "folder"] | dict[str, Texts] = "prefix"
    entrants: Annotated[Texts, AfterValidator(_distinct)] = []
    entrant: dict[str, EntrantTable] = {}
    profile: str = "tuned"
    options: Options = {}
    shuffle: bool = False
    batches: bool = True
    seeds: Annotated[
        list[Seed], BeforeValidator(_listed), AfterValidator(_distinct), Field(min_length=1)
    ] = [0]
    limits: LimitsTable = LimitsTable()
    cluster: Cluster | None = None

    base: Annotated[Path, AfterValidator(Path.absolute)] = Field(default_factory=Path.cwd)
    source: str = Field("experiment", exclude=True)  # the file's name and text, for messages
    text: str = Field("", exclude=True)

    @property
    def unlisted(self) -> list[str]:
        """The entrant tables that `entrants` leaves out."""
        return [name for name in self.entrant if self.entrants and name not in self.entrants]

    @field_validator("sample", mode="before")
    @classmethod
    def _count_or_share(cls, size: Any) -> Any:
        if (
            size is None
            or (type(size) is int and size > 0)
            or (type(size) is float and 0 < size <= 1)
        ):
            return size
        raise ValueError("give a number of instances, or a share such as 0.2")

    @field_validator("families", mode="before")
    @classmethod
    def _known_rule(cls, rule: Any) -> Any:
        if not isinstance(rule, dict) and rule not in ("prefix", "folder"):
            raise ValueError('write "prefix", "folder" or a table of patterns')
        return rule

    @model_validator(mode="after")
    def _something_to_run(self) -> Self:
        if not self.instances and not self.model and not self.generate:
            raise ValueError('there are no instances: add a line such as instances = ["suite/"]')
        if not self.entrants and not self.entrant:
            raise ValueError('there are no entrants: add a line such as entrants = ["default"]')
        return self
