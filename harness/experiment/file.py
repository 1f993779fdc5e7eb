"""Reading an experiment file, and saying on which line it is wrong."""

import os
import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pydantic import ValidationError

from harness.experiment.schema import Experiment
from harness.xcsp import is_instance_file
from solvers.errors import InputError

LARGEST = 16 << 20  # bytes


def load_experiment(path: Path | str) -> Experiment:
    path = Path(path)
    if path.is_dir() or is_instance_file(path):
        raise InputError(f"{path}: not an experiment file; `arena init` writes one to name it in")
    try:
        if path.stat().st_size > LARGEST:
            raise InputError(f"{path}: an experiment file has at most {LARGEST >> 20} MB")
        text = path.read_text(encoding="utf-8-sig")
        data = tomllib.loads(text)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from error
    base = data.pop("base", ".")
    if not isinstance(base, str) or not os.path.isdir(path.parent / base):  # noqa: PTH112 (too long)
        raise InputError(f"{_place(str(path), text, ['base'])}: base: {base!r} is not a folder")
    origin = {"base": (path.parent / base).resolve(), "source": str(path), "text": text}
    for key in origin.keys() & data.keys():
        raise InputError(f"{_place(str(path), text, [key])}: unknown key {key!r}")
    try:
        return Experiment.model_validate(data | origin)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        keys = [key for key in first["loc"] if isinstance(key, str)]
        cause = first["msg"].removeprefix("Value error, ").replace("Input should", "should")
        if first["type"] == "at_key":
            keys.append(first["ctx"]["key"])
        elif keys:
            cause = f"{'.'.join(keys)}: {cause}"
        raise InputError(f"{_place(str(path), text, keys)}: {cause}") from invalid


@contextmanager
def blaming(experiment: Experiment, *keys: str) -> Iterator[None]:
    """Puts the file and the line of these keys or values before any InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{_place(experiment.source, experiment.text, keys)}: {error}") from error


def _place(source: str, text: str, keys: Sequence[str]) -> str:
    """tomllib keeps no positions, so this looks for each key after the one before."""
    position = None
    code = re.sub(r"(?m)(^|\s)#.*$", r"\1", text)
    for key in keys:
        pattern = re.compile(rf"(?<![\w/-]){re.escape(key)}(?=[\"']|\s*[=.\]])")
        if found := pattern.search(code, position or 0):
            position = found.start()
    if position is None:
        return source
    return f"{source}, line {len(code[: position + 1].splitlines())}"
