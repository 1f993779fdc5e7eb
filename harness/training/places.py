"""Where a training may write."""

from pathlib import Path

from harness.training.task import descriptions, lab
from solvers.errors import InputError
from solvers.trained import load

FIGURES = "figures"
REPORTS = {"held-out.md": "md", "held-out.tex": "latex", "held-out.json": "json"}
_SIGNS = {lab.RUNS, lab.CANDIDATES, descriptions.FOLDER, *REPORTS}


def require_free(out: Path, work: Path | str | None, method: str, *, force: bool) -> Path:
    """Returns the work folder. Only a file that the same method trained is replaced unasked."""
    if out.suffix.lower() != ".json" or out.is_dir():
        raise InputError(f"{out}: name a file that ends in .json")
    if out.exists() and not force and _method_of(out) != method:
        raise InputError(f"{out}: already exists; name another place, or pass --force")
    folder = Path(work) if work else out.with_suffix(".training")
    for above in (*out.absolute().parents, folder, *folder.absolute().parents):
        if above.is_file():
            raise InputError(f"{above}: is a file, not a folder")
    names = {path.name for path in folder.glob("[!.]*")}
    if names and not names & _SIGNS:
        raise InputError(f"{folder}: holds other files and no training; choose an empty folder")
    return folder


def _method_of(path: Path) -> str | None:
    try:
        return load(path).method
    except InputError:
        return None
