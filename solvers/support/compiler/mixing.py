"""Lets an `i64` mix with floats as an `int` does, so that a user may write `weight / x.size`.

mypy refuses that, and mypyc would box both numbers. Here the `i64` becomes an `int` first.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import mypy
from mypy.semanal_classprop import TYPE_PROMOTIONS
from mypyc.ir.ops import Value
from mypyc.ir.rtypes import RType, int_rprimitive, is_fixed_width_rtype, is_float_rprimitive
from mypyc.irbuild.ll_builder import LowLevelIRBuilder

STUB = Path(mypy.__file__).parent / "typeshed/stubs/mypy-extensions/mypy_extensions.pyi"
_AS_INT = """
from builtins import float as float
class i64:
    def __truediv__(self, x: float) -> float: ...
    def __rtruediv__(self, x: float) -> float: ...
    @overload
    def __pow__(self, x: int) -> Any: ...
    @overload
    def __pow__(self, x: float) -> float: ...
    def __int__(self) -> int: ...
    def __float__(self) -> float: ...
"""


def shadow(folder: Path) -> list[str]:
    """The stub that declares `i64`, and the one for mypy to read in its place."""
    ours = folder / STUB.name
    if not ours.exists():
        folder.mkdir(parents=True, exist_ok=True)
        ours.write_text(STUB.read_text().replace("\nclass i64:\n", _AS_INT))
    return [str(STUB), str(ours)]


@contextmanager
def allowed() -> Iterator[None]:
    operate, coerce = LowLevelIRBuilder.binary_op, LowLevelIRBuilder.coerce

    def as_int(builder: LowLevelIRBuilder, value: Value, line: int) -> Value:
        fixed = is_fixed_width_rtype(value.type)
        return coerce(builder, value, int_rprimitive, line) if fixed else value

    def operating(builder: LowLevelIRBuilder, a: Value, b: Value, op: str, line: int) -> Value:
        if op in ("/", "/=") or is_float_rprimitive(a.type) or is_float_rprimitive(b.type):
            a, b = as_int(builder, a, line), as_int(builder, b, line)
        return operate(builder, a, b, op, line)

    def coercing(
        builder: LowLevelIRBuilder, value: Value, to: RType, line: int, *rest: Any, **named: Any
    ) -> Value:
        value = as_int(builder, value, line) if is_float_rprimitive(to) else value
        return coerce(builder, value, to, line, *rest, **named)

    with (
        patch.dict(TYPE_PROMOTIONS, {"mypy_extensions.i64": "float"}),
        patch.multiple(LowLevelIRBuilder, binary_op=operating, coerce=coercing),
    ):
        yield
