"""PyCSP3 models as instances: each is compiled once, in a subprocess, and cached."""

import ast
import fcntl
import hashlib
import json
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

from harness.terminal import harmless
from solvers.cache import cache_folder
from solvers.configuration.beside import read_source, sources_of
from solvers.errors import InputError, unknown

Data: TypeAlias = int | str | Path | Sequence[int | str | Path] | None

_CACHE_FORMAT = "1"


def compile_model(path: Path | str, data: Data = None, variant: str | None = None) -> Path:
    """The XCSP3 file of a model, named as in `Queens-v2-8.xml`.

    `data` is a number, a JSON file or a list of those, or text as after PyCSP3's `-data=`. The
    cache knows the model, the modules beside it that it imports, the data and PyCSP3's version.
    """
    model = Path(path).absolute()
    if not model.is_file():
        raise InputError(f"{path}: no such model")
    items = _items(data)
    files = {item: Path(item).absolute() for item in items if item.lower().endswith(".json")}
    contents = [_data_file(item, path) if item in files else item for item in items]
    sources = [source.read_bytes() for source in sources_of(model)]
    identity = _CACHE_FORMAT, version("pycsp3"), sources, contents, variant
    folder = cache_folder("models") / hashlib.sha256(repr(identity).encode()).hexdigest()[:32]
    labels = [files[item].stem if item in files else item for item in items]
    name = "-".join(filter(None, [model.stem, variant, *labels]))
    target = folder / (re.sub(r"[^\w.=-]+", "_", name)[:100] + ".xml")
    if not target.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not target.exists():
                if variant:
                    _require_variant(model, variant)
                for item in files:
                    _require_json(item)
                _compile(model, contents, variant, target)
    return target


def _data_file(name: str, model: Path | str) -> bytes:
    if not Path(name).is_file():
        raise InputError(f"{name}: no such data file for the model {model}")
    return Path(name).read_bytes()


def _items(data: Data) -> list[str]:
    if data is None:
        return []
    if isinstance(data, str) and Path(data[:1000]).suffix.lower() != ".json":
        inner = data[1:-1] if data[:1] + data[-1:] in ("[]", "()") else data
        return [item.strip() for item in inner.split(",")]
    return [str(data)] if isinstance(data, int | str | Path) else [str(item) for item in data]


def _require_json(name: str) -> None:
    """PyCSP3 would end in a traceback that names only our copy of the file."""
    try:
        json.loads(Path(name).read_text("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name}: not valid JSON in UTF-8: {error}") from error


def _require_variant(model: Path, variant: str) -> None:
    """PyCSP3 takes any name, and would make the model's last case under a misspelt one."""
    try:
        texts = [read_source(source) for source in sources_of(model, data=False)]
        code = "\n".join(ast.unparse(ast.parse(text)) for text in texts)
    except SyntaxError:
        return  # running it will show the error
    words = set(re.findall(r"\w+", "\n".join(texts)))
    for kind, name in zip(("variant", "subvariant"), variant.split("-", 1), strict=False):
        named = re.findall(rf"\b{kind}\('(.*?)'\)", code)
        computed = re.search(rf"(?<!not )\b{kind}\((?!')|\.variant\b(?!\()", code)
        if name and name not in {*words, *named} and not computed:
            cause = unknown(kind, name, set(named)) if named else f"it names no {kind} {name!r}"
            raise InputError(f"{model}: {cause}")


def _compile(model: Path, data: list[bytes | str], variant: str | None, target: Path) -> None:
    with TemporaryDirectory(dir=target.parent) as scratch:
        output = Path(scratch, "instance.xml")
        items = []
        for position, item in enumerate(data):
            if isinstance(item, bytes):  # a copy, as PyCSP3 misreads commas and `=` in a path
                copy = Path(scratch, f"data{position}.json")
                copy.write_bytes(item.removeprefix(b"\xef\xbb\xbf"))
            items.append(str(copy) if isinstance(item, bytes) else item)
        command = [sys.executable, "-B", str(model), f"-output={output}"]
        if items:
            alone = len(items) == 1 and "=" not in items[0]
            command.append(f"-data={items[0]}" if alone else f"-data=[{','.join(items)}]")
        if variant:
            command.append(f"-variant={variant}")
        run = subprocess.run(
            command,
            cwd=model.parent,
            env={**os.environ, "PYTHONHASHSEED": "0"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        # PyCSP3 writes at exit, even what a failed model had posted so far.
        if run.returncode != 0 or not output.exists():
            place, cause = _fault(model, harmless(run.stderr), harmless(run.stdout))
            error = InputError(f"{place}: the model failed to make {target.stem}: {cause}")
            error.add_note(harmless(run.stdout + run.stderr))  # shown with a traceback
            raise error
        output.replace(target)


def _fault(model: Path, errors: str, printed: str) -> tuple[str, str]:
    """The last of the user's lines in a traceback, and the exception; or else the last words."""
    frames = list(re.finditer(r'^  File "(.*)", line (\d+)', errors, re.MULTILINE))
    if not frames:
        said = (errors.strip() or printed.strip()).splitlines()
        return str(model), " ".join(map(str.strip, said[-3:])) or "is it a PyCSP3 model?"
    theirs = set(map(str, sources_of(model, data=False)))
    places = [f"{frame[1]}, line {frame[2]}" for frame in frames if frame[1] in theirs]
    after = errors[frames[-1].end() :].splitlines()[1:]
    cause = next((line for line in after if line[:1].strip()), "--debug shows why")
    return places[-1] if places else str(model), cause
