from pathlib import Path
from typing import ClassVar

from solvers.external.peer import JavaPeer, bundled_jar, java


class Ace(JavaPeer):
    description = "ACE, from pycsp3's jar (needs Java)"
    defaults = ("-npc", "-seed={seed}")
    patterns: ClassVar = {"fails": r"^d WRONG DECISIONS +(\d[\d,]*)"}

    def find(self) -> Path:
        return bundled_jar("ace")

    def launcher(self) -> list[str]:
        return [*java(), "-jar", str(self.program)]
