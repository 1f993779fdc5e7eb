#!/usr/bin/env python3
"""Runs `arena` from this checkout, setting up what is missing first.

python3 run.py              the demo
python3 run.py test [...]   the tests, in parallel; further arguments go to pytest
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

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
UNFINISHED = VENV / "unfinished"
PROJECT = ROOT / "pyproject.toml"
PIP = (PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check")
# Tests start processes of their own, so more workers gain little. `-n 0` turns them off.
PARALLEL = ("-n", "auto", "--maxprocesses=4", "--dist=loadfile")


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
    if subprocess.call(command, cwd=ROOT, stdout=subprocess.DEVNULL, close_fds=False) != 0:
        sys.exit(f"arena: failed while {what}; run this again to continue")


def marker(name: str) -> Path:
    """Exists once that step has finished for this place and these build files."""
    recipe = bytes(ROOT) + PROJECT.read_bytes() + (ROOT / "setup.py").read_bytes()
    return VENV / f"{name}-{hashlib.sha256(recipe).hexdigest()[:12]}"


def engine_is_current() -> bool:
    """Asks .venv's Python, which may be of another version than this one."""
    question = "from solvers.support.build import is_current; raise SystemExit(not is_current())"
    return PYTHON.exists() and subprocess.call([PYTHON, "-ESc", question], cwd=ROOT) == 0


def install(requirements: list[str]) -> None:
    if UNFINISHED.exists() or not PYTHON.exists():  # pip trusts a half-installed library
        step("making .venv", sys.executable, "-m", "venv", "--clear", "--without-pip", VENV)
        UNFINISHED.touch()
        step("installing pip", PYTHON, "-m", "ensurepip", "--default-pip")
    if not marker("libraries").exists():
        step("installing the libraries", *PIP, *requirements)
        marker("libraries").touch()
        UNFINISHED.unlink(missing_ok=True)


def compile_engine() -> None:
    in_place = ("--no-build-isolation", "--config-settings=editable_mode=compat", "-e", ".")
    step("compiling the engine, which takes a few minutes", *PIP, "--no-deps", *in_place)
    step("caching bytecode", PYTHON, "-m", "compileall", "-q", "harness", "solvers")


def set_up(testing: bool) -> None:
    project = tomllib.loads(PROJECT.read_text(encoding="utf-8"))
    if unready := not marker("ready").exists() or not engine_is_current():
        require_compiler()
        marker("ready").unlink(missing_ok=True)
        install(project["build-system"]["requires"] + project["project"]["dependencies"])
    if testing and not marker("extras").exists():
        extras = project["project"]["optional-dependencies"].values()
        step("installing the test tools", *PIP, *(name for extra in extras for name in extra))
        marker("extras").touch()
    if unready:
        compile_engine()
        marker("ready").touch()


def main() -> None:
    arguments = sys.argv[1:] or ["run"]
    testing = arguments[0] == "test"
    try:
        with PROJECT.open("rb") as lock:
            # A second run.py waits for the first one's set-up, and for a pip that outlives it.
            fcntl.flock(lock, fcntl.LOCK_EX)
            os.set_inheritable(lock.fileno(), True)
            set_up(testing)
    except KeyboardInterrupt:
        print("arena: the set-up was interrupted; run this again to continue", file=sys.stderr)
        sys.exit(130)
    if testing:
        os.chdir(ROOT)
        os.execv(PYTHON, [str(PYTHON), "-m", "pytest", *PARALLEL, *arguments[1:]])
    os.execv(PYTHON, [str(PYTHON), "-P", "-m", "harness", *arguments])


if __name__ == "__main__":
    main()
