"""PyCSP3 models as instances: each is compiled once, in a subprocess, and cached."""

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
from solvers.configuration.beside import sources_of
from solvers.errors import InputError

Data: TypeAlias = int | str | Path | Sequence[int | str | Path] | None

_CACHE_FORMAT = "1"
_SHOWN_LINES = 20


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
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        # PyCSP3 writes at exit, even what a failed model had posted so far.
        if run.returncode != 0 or not output.exists():
            lines = harmless(run.stdout).strip().splitlines()[-_SHOWN_LINES:]
            said = "\n".join(lines) or "it wrote no instance: is it a PyCSP3 model?"
            raise InputError(f"{model}: the model failed to make {target.stem}:\n{said}")
        output.replace(target)
