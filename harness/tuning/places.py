"""What a tuning writes, and where."""

import os
from collections.abc import Sequence
from hashlib import sha256
from itertools import count
from pathlib import Path

import tomli_w

from harness.experiment import EntrantTable, Experiment
from harness.store.database.hashes import digest
from harness.tuning.record import load_record
from solvers.errors import InputError

RACE, HELD_OUT, RECORD = "race", "held-out", "race.json"


def require_free(experiment: Experiment, out: Path, work: Path | None, *, force: bool) -> Path:
    """Returns the work folder. Only the file that this tuning last wrote is replaced unasked."""
    if out.suffix.lower() != ".toml" or out.is_dir():
        raise InputError(f"{out}: name a file that ends in .toml")
    folder = work or out.with_suffix(".tuning")
    for above in (*out.absolute().parents, folder, *folder.absolute().parents):
        if above.is_file():
            raise InputError(f"{above}: is a file, not a folder")
    names = {path.name for path in folder.glob("[!.]*")}
    if names and RACE not in names:
        raise InputError(f"{folder}: holds other files and no tuning; choose an empty folder")
    if out.exists() and experiment.text and out.samefile(experiment.source):
        raise InputError(f"{out}: is the experiment itself; name another file")
    if out.exists() and not force and digest(out) != load_record(folder / RECORD).written:
        raise InputError(f"{out}: already exists; name another place, or pass --force")
    return folder


def free_name(experiment: Experiment) -> str:
    names = ("tuned" if number == 1 else f"tuned-{number}" for number in count(1))
    return next(one for one in names if one not in {*experiment.entrant, *experiment.entrants})


def write_experiment(
    experiment: Experiment, original: str, table: EntrantTable, seen: Sequence[str], out: Path
) -> str:
    """The experiment with one more entrant, which was tuned on `seen`. Returns the file's hash."""
    name = free_name(experiment)
    keys = experiment.model_dump(mode="json", exclude_unset=True, exclude_none=True)
    keys.pop("base", None)
    if (base := os.path.relpath(experiment.base.resolve(), out.parent.resolve())) != ".":
        keys = {"base": base} | keys
    if experiment.entrants:
        keys["entrants"] = list(dict.fromkeys([*experiment.entrants, original, name]))
    for one in keys["entrant"].values():
        if space := one.get("tune"):
            one["tune"] = {
                k: p["choices"] if list(p) == ["choices"] else p for k, p in space.items()
            }
    tuned = table.model_dump(exclude_unset=True, exclude_none=True)
    tuned["tuned_on"] = sorted({*table.tuned_on, *seen})
    keys["entrant"] = keys.pop("entrant") | {name: tuned}
    comment = (
        f"# From `arena tune`, which added [entrant.{name}]. Reports leave out the instances that\n"
        "# it was tuned on, whose hashes are under `tuned_on`.\n"
    )
    content = (comment + tomli_w.dumps(keys)).encode()
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_bytes(content)
    return sha256(content).hexdigest()
