"""Words for a terminal."""

import re
import sys
from contextlib import suppress

# A colour or other control sequence; or the choice of character set that `tput sgr0` prints.
ESCAPE = r"\x1b(?:\[[0-9:;?]*[A-Za-z]|\(B)"


def harmless(text: str) -> str:
    """Names and logs must not steer the terminal."""
    return re.sub(rf"{ESCAPE}|[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)


def say(text: str) -> None:
    """On standard error, which may be gone."""
    with suppress(OSError):
        print(harmless(text), file=sys.stderr, flush=True)


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes:02} min" if hours else f"{minutes} min"
