"""A user's file, compiled against the engine: once for each content, into the cache."""

import fcntl
import os
import pickle
import subprocess
import sys
from hashlib import sha256
from importlib import import_module
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import NamedTuple

from solvers.configuration.local_modules import LocalModules
from solvers.errors import InputError
from solvers.support import build
from solvers.support.cache import cache_folder

PREFIX = "arena_compiled_"
MAIN = "arena_main"


class Unit(NamedTuple):
    """A file with the modules beside it. Compiled, they are one package, whose name no other
    content has."""

    file: str
    source: str
    modules: LocalModules

    @property
    def path(self) -> Path:
        return self.modules.folder / Path(self.file).name

    @property
    def texts(self) -> dict[str, str]:
        return {f"{MAIN}.py": self.source, **self.modules.texts}

    @property
    def package(self) -> str:
        place = self.path if any("__file__" in text for text in self.texts.values()) else None
        return PREFIX + sha256(ascii((self.texts, place)).encode()).hexdigest()[:16]


def compiled_module(unit: Unit) -> ModuleType:
    if not build.INTERFACE.exists():
        raise InputError(f"{build.INTERFACE} is missing: install csp-arena again")
    engine = f"{build.fingerprint()} {build.digest([build.INTERFACE])} {EXTENSION_SUFFIXES[0]}"
    folder = cache_folder("classes").absolute() / sha256(engine.encode()).hexdigest()[:16]
    target = folder / unit.package
    if not target.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # a machine's slots all ask at once
            if not target.exists():
                _compile(unit, target)
    if target.name not in sys.modules:
        spec = ModuleSpec(target.name, None, is_package=True)
        spec.submodule_search_locations = [str(target)]
        sys.modules[target.name] = module_from_spec(spec)
    return import_module(f"{target.name}.{MAIN}")


def _compile(unit: Unit, target: Path) -> None:
    for package in ("mypyc", "setuptools"):
        if find_spec(package) is None:
            advice = "install it with: pip install 'csp-arena[compile]'"
            raise InputError(f"compile=true needs {package}; {advice}")
    if sys.stderr.isatty():
        print(f"Compiling {unit.file}", file=sys.stderr)
    paths = filter(None, [str(build.PACKAGE.parent), os.environ.get("PYTHONPATH")])
    with TemporaryDirectory(dir=target.parent) as scratch:
        run = subprocess.run(
            [sys.executable, "-P", "-m", "solvers.configuration.building", scratch],
            input=pickle.dumps(unit),
            env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
            capture_output=True,
            check=False,
        )
        if run.returncode != 0:
            refusal = Path(scratch, "refusal")
            said = refusal.read_bytes() if refusal.exists() else run.stderr[-2000:]
            cause = said.decode(errors="replace").strip()
            raise InputError(f"{unit.file} cannot be compiled:\n{cause}")
        Path(scratch, "built", target.name).rename(target)
