"""Compiles the pickled unit on standard input, in the folder that is its argument. There it leaves
`built/PACKAGE`, or else the cause in `refusal`."""

import os
import pickle
import re
import sys
from pathlib import Path

from mypy.errors import CompileError
from setuptools import setup

from solvers.configuration.compiling import MAIN, Unit
from solvers.configuration.compiling.rewriting import rewritten
from solvers.configuration.users import shown_name, user_module
from solvers.errors import InputError
from solvers.support.compiler import further

MOST_ERRORS = 8


def compile_in(scratch: Path, unit: Unit) -> None:
    unit.modules.install()
    main = user_module(unit, compiled=False)
    os.chdir(scratch)
    texts = {}
    for name, text in unit.texts.items():
        dotted = name.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        module = main if dotted == MAIN else sys.modules.get(dotted)
        place = unit.path if dotted == MAIN else unit.modules.folder / name
        path = Path(unit.package, name)
        texts[str(path)] = rewritten(text, module, place, unit)
        path.parent.mkdir(parents=True, exist_ok=True)
        for folder in path.parents[:-1]:
            (folder / "__init__.py").touch()
        path.touch()
    extensions = further(texts, f"{unit.package}.arena", scratch.parent / "types")
    setup(name="user", ext_modules=extensions, script_args=["-q", "build_ext", "-b", "built"])


def located(messages: list[str], unit: Unit) -> str:
    """mypy's and mypyc's errors, each with the user's own line."""
    lines = []
    for message in messages:
        if found := re.match(rf"{unit.package}/(.+?):(\d+): error: (.*)", message):
            name, number, cause = found[1], int(found[2]), found[3].replace(f"{unit.package}.", "")
            lines.append(f"{shown_name(name, unit.file)}, line {number}: {cause}")
            lines += [
                f"    {one.strip()}" for one in unit.texts[name].split("\n")[number - 1 :][:1]
            ]
    return "\n".join(lines[: 2 * MOST_ERRORS] or messages)


def main() -> None:
    scratch, unit = Path(sys.argv[1]), pickle.load(sys.stdin.buffer)
    try:
        compile_in(scratch, unit)
    except (CompileError, InputError) as error:
        cause = located(error.messages, unit) if isinstance(error, CompileError) else str(error)
        (scratch / "refusal").write_text(cause, encoding="utf-8")
        sys.exit(1)


if __name__ == "__main__":
    main()
