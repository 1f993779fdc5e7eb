"""Records whose fields are checked against their annotations, whether code or a file gave them.

Solver processes load these, and importing pydantic would be charged to their runs.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import MISSING, dataclass, fields
from functools import cache
from math import isfinite
from types import NoneType, UnionType
from typing import Any, ClassVar, get_args, get_origin, get_type_hints

from solvers.errors import InputError, unknown

LARGEST = 1e100  # sums of products of such numbers stay finite
_WORDS = {float: "a finite number", int: "a whole number", bool: "true or false", str: "text"}


@dataclass(frozen=True)
class Record:
    """A sequence may be given as a list, a tuple or a numpy array, and is kept as a tuple.

    A class with a `kind` writes it into its JSON, which tells the members of a union apart.
    """

    kind: ClassVar[str] = ""

    def __post_init__(self) -> None:
        kind: type = type(self)
        for name, hint in _hints(kind).items():
            object.__setattr__(self, name, _convert(getattr(self, name), hint, name))
        self.check()

    def check(self) -> None:
        """Raises InputError if the fields do not fit together."""

    def plain(self) -> dict[str, Any]:
        own = {field.name: getattr(self, field.name) for field in fields(self)}
        return {"kind": self.kind, **own} if self.kind else own


def require(condition: object, cause: str) -> None:
    if not condition:
        raise InputError(cause)


def require_features(features: Sequence[str], known: Sequence[str]) -> None:
    for name in features:
        if name not in known:
            raise InputError(unknown("feature", name, known))
    require(len(set(features)) == len(features), "features: one is named twice")


def require_shape(name: str, rows: Sequence[Sequence[Any]], height: int, width: int) -> None:
    fits = len(rows) == height and all(len(row) == width for row in rows)
    require(fits, f"{name}: expected {height} rows of {width}")


def require_labels(name: str, labels: Iterable[int], count: int) -> None:
    require(all(0 <= label < count for label in labels), f"{name}: expected 0 to {count - 1}")


def record_from(data: Mapping[str, Any], kinds: Sequence[type[Record]]) -> Any:
    given = dict(data)
    chosen: Any = kinds[0]
    if chosen.kind:
        by_kind, kind = {one.kind: one for one in kinds}, str(given.pop("kind", ""))
        if kind not in by_kind:
            raise InputError(unknown("kind", kind, by_kind))
        chosen = by_kind[kind]
    for key in given:
        if key not in _hints(chosen):
            raise InputError(unknown("key", key, [*_hints(chosen), "kind"]))
    for field in fields(chosen):
        optional = field.default is not MISSING or field.default_factory is not MISSING
        require(optional or field.name in given, f"the key {field.name!r} is missing")
    return chosen(**given)


@cache
def _hints(kind: type) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {field.name: hints[field.name] for field in fields(kind)}


def _convert(value: Any, hint: Any, place: str) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if hint in _WORDS:
        fits = type(value) is hint or (hint is float and type(value) is int)
        if not fits or (hint is not str and not (abs(value) <= LARGEST and isfinite(value))):
            raise InputError(f"{place}: expected {_WORDS[hint]}, not {repr(value)[:40]}")
        return hint(value)
    origin = get_origin(hint)
    if origin is Sequence:
        require(isinstance(value, list | tuple), f"{place}: expected a list")
        inner = get_args(hint)[0]
        return tuple([_convert(item, inner, place) for item in value])
    kinds = get_args(hint) if origin is UnionType else (hint,)
    if origin is not Mapping and isinstance(value, kinds):
        return value
    require(isinstance(value, Mapping), f"{place}: expected an object")
    if origin is Mapping:
        return dict(value)
    try:
        return record_from(value, [kind for kind in kinds if kind is not NoneType])
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
