"""Results folders. `load` reads one; `harness.store.writer.Writer` fills one."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from harness.store.results import Results


def load(folder: Path | str, *, stale: bool = False) -> "Results":
    """The runs of the folder's current experiment; with `stale`, its earlier runs as well."""
    from harness.store.loading import load_results  # the runner must not pay for pandas

    return load_results(Path(folder), stale)
