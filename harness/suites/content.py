"""What makes two instances the same one, for keeping training and test apart."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable
from functools import lru_cache, partial
from hashlib import sha256
from itertools import chain
from pathlib import Path
from string import whitespace

from harness.suites.generators import PREFIX, Spec
from harness.suites.generators.files import FORMATS, text_of
from harness.suites.sources import Location
from harness.xcsp import open_instance
from solvers.errors import InputError

_CHUNK_BYTES = 1 << 20
_GENERATED = re.compile(rf"\s*<!-- ({PREFIX}\S+) -->".encode())


def content_hash(location: Location, stored: str) -> str:
    """A hash that neither compression nor white space changes. A file that `arena generate` wrote
    has that of its spec. `stored` is the hash that a results folder knows it by."""
    return _of_file(location, stored) if isinstance(location, Path) else stored


@lru_cache(maxsize=1 << 16)
def _of_file(path: Path, stored: str) -> str:
    try:
        with open_instance(path) as file:
            head = file.read(_CHUNK_BYTES).removeprefix(BOM_UTF8)
            found = _squeezed(chain([head], iter(partial(file.read, _CHUNK_BYTES), b"")))
        if named := _GENERATED.match(head):
            spec = Spec.parse(named[1].decode(errors="replace"))
            if any(found == _squeezed([text_of(spec, form).encode()]) for form in FORMATS):
                return spec.hash
    except InputError:  # a run names what is wrong with a file
        return stored
    return found


def _squeezed(chunks: Iterable[bytes]) -> str:
    total = sha256()
    for chunk in chunks:
        total.update(chunk.translate(None, whitespace.encode()))
    return total.hexdigest()
