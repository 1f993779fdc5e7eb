#!/usr/bin/env python3
"""Runs `arena` from this checkout, setting up what is missing first.

python3 run.py              the demo
python3 run.py test [...]   the tests; further arguments go to pytest
python3 run.py ARGUMENTS    any `arena` command
"""

import sys

if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit("arena needs Python 3.11 or later")

import fcntl
import hashlib
import os
import shlex
import shutil
import subprocess
import sysconfig
import tomllib
from pathlib import Path

from solvers import build

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
PROJECT = ROOT / "pyproject.toml"


def require_compiler() -> None:
    compiler = shlex.split(os.environ.get("CC") or sysconfig.get_config_var("CC") or "cc")[0]
    if shutil.which(compiler) is None:
        missing = f"a C compiler ({compiler} was not found)"
    elif not Path(sysconfig.get_path("include"), "Python.h").exists():
        missing = "Python's C headers"
    else:
        return
    sys.exit(
        f"arena compiles its engine, which needs {missing}. Install them with:\n"
        "  Debian, Ubuntu: sudo apt install build-essential python3-dev python3-venv\n"
        "  Fedora:         sudo dnf install gcc python3-devel\n"
        "  macOS:          xcode-select --install"
    )


def step(what: str, *command: str | Path) -> None:
    print(f"arena: {what}", file=sys.stderr, flush=True)
    if subprocess.run(command, cwd=ROOT, stdout=sys.stderr, check=False).returncode != 0:
        sys.exit(f"arena: failed while {what}; run this again to continue from there")


def marker(name: str) -> Path:
    """Exists once that step has finished for this place and this pyproject.toml."""
    state = hashlib.sha256(bytes(ROOT) + PROJECT.read_bytes()).hexdigest()[:12]
    return VENV / f"{name}-{state}"


def set_up(testing: bool) -> None:
    project = tomllib.loads(PROJECT.read_text(encoding="utf-8"))
    pip = (PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check")
    if not marker("ready").exists() or not build.is_current():
        require_compiler()
        marker("ready").unlink(missing_ok=True)
        if not marker("libraries").exists():
            step("making .venv", sys.executable, "-m", "venv", VENV)
            libraries = project["build-system"]["requires"] + project["project"]["dependencies"]
            step("installing the libraries", *pip, *libraries)
            marker("libraries").touch()
        in_place = ("--no-build-isolation", "--config-settings=editable_mode=compat", "-e", ".")
        step("compiling the engine, which takes a few minutes", *pip, "--no-deps", *in_place)
        step("caching bytecode", PYTHON, "-m", "compileall", "-q", "harness", "solvers")
        marker("ready").touch()
    if testing and not marker("extras").exists():
        extras = project["project"]["optional-dependencies"].values()
        step("installing the test tools", *pip, *(name for extra in extras for name in extra))
        marker("extras").touch()


def main() -> None:
    arguments = sys.argv[1:] or ["run"]
    testing = arguments[0] == "test"
    with PROJECT.open("rb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # a second run.py waits for the first one's set-up
        set_up(testing)
    if testing:
        os.chdir(ROOT)
        os.execv(PYTHON, [str(PYTHON), "-m", "pytest", *arguments[1:]])
    os.execv(PYTHON, [str(PYTHON), "-P", "-m", "harness", *arguments])


if __name__ == "__main__":
    main()
