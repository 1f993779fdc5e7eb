"""What is run: a native configuration or an external command, each with its identity."""

from harness.entrants.external import External
from harness.entrants.native import Native, native_version

__all__ = ["Entrant", "External", "Native", "native_version"]

Entrant = Native | External
