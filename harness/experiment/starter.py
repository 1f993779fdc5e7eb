"""The experiment file that `arena init` writes."""

import json
from importlib.resources import files
from pathlib import Path

from solvers.errors import InputError


def write_starter(path: Path) -> Path:
    """It runs as it is, on the demo's instances. `path` may be a folder."""
    path = path / "experiment.toml" if path.is_dir() else path
    demo = json.dumps(str(files("instances") / "demo"), ensure_ascii=False)
    text = (files(__package__) / "starter.toml").read_text(encoding="utf-8")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text.replace('"DEMO"', demo))
    except FileExistsError:
        raise InputError(f"{path} exists already; give another name") from None
    return path
