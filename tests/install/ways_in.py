"""Tries every way to a timing, or those named, and prints what each did as JSON."""

import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO

from harness.cli.main import main
from harness.studies import STUDIES
from solvers.errors import InputError

COMMANDS = [
    "solve a.xml",
    "solve a.xml -c local --json",
    "run e.toml --out out",
    "run",
    "train matrix e.toml --out hh.json",
    "landscape a.xml",
    *(f"study {name} --quick" for name in STUDIES),
]
CALLS = [
    "from harness.solve import solve; solve('a.xml')",
    "from solvers.native import solve",
    "from solvers.native import instance_features",
    "from harness.landscape import load, survey; survey(load('a.xml'))",
    "from harness.training import train; train('auto', 'e.toml', 'hh.json')",
    "from harness.experiment import load_experiment; from harness.runner import run_experiment; "
    "run_experiment(load_experiment('e.toml'), 'out')",
]


def attempt(way):
    output, code = StringIO(), 0
    with redirect_stdout(output), redirect_stderr(output):
        try:
            sys.argv = ["arena", *way.split()]
            exec(way, {}) if way in CALLS else main()
        except SystemExit as end:
            code = end.code
        except InputError as error:
            code = 2 if way in CALLS else "a traceback"
            print(error)
    return code, output.getvalue()


print(json.dumps({way: attempt(way) for way in sys.argv[1:] or COMMANDS + CALLS}))
