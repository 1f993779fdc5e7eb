"""Instance files, plain or compressed."""

import io
import zlib
from functools import partial
from importlib import import_module
from lzma import LZMAError
from pathlib import Path
from typing import Any, BinaryIO

from harness.xcsp.limits import MAX_BYTES
from solvers.errors import InputError

_MODULES = {".lzma": "lzma", ".xz": "lzma", ".gz": "gzip", ".bz2": "bz2"}
_SUFFIXES = (".xml", ".xcsp", ".xcsp3", ".cnf")
_CHUNK_BYTES = 1 << 20
_READ_AHEAD = 1 << 14  # by a decompressor


def is_instance_file(path: Path | str) -> bool:
    """By its name alone. Hidden files, such as the `._` twins that macOS leaves, are not."""
    return plain_suffix(path) in _SUFFIXES and not Path(path).name.startswith(".")


def plain_suffix(path: Path | str) -> str:
    """In lower case, and less any suffix of compression."""
    name = Path(Path(path).name.lower())
    return (name.with_suffix("") if name.suffix in _MODULES else name).suffix


def open_instance(path: Path | str) -> BinaryIO:
    """The XML as bytes. Reading raises InputError if the archive is damaged or too large."""
    path = Path(path)
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    return io.BufferedReader(_Content(path, file))


def occurrences(path: Path, text: bytes) -> int:
    """About how often the XML has this text; 0 for a pipe, which can be read only once."""
    if not path.is_file():
        return 0
    with open_instance(path) as stream:
        return sum(chunk.count(text) for chunk in iter(partial(stream.read, _CHUNK_BYTES), b""))


class _Content(io.RawIOBase):
    def __init__(self, path: Path, file: BinaryIO) -> None:
        self._path = path
        self._file = file
        self._stream = self._decompressed(file)
        self._size = 0
        self._measured = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count: int = self._stream.readinto(buffer)
            self._size += count
            sampled = self._size % _CHUNK_BYTES < count and not self._measured
            too_large = self._size > MAX_BYTES or (sampled and self._will_be_too_large())
        except (EOFError, LZMAError, zlib.error, OSError) as error:
            raise InputError(f"{self._path}: damaged or truncated: {error}") from error
        if too_large:
            raise InputError(f"{self._path}: more than the limit of {MAX_BYTES:,} bytes of XML")
        return count

    def close(self) -> None:
        self._stream.close()
        self._file.close()
        super().close()

    def _decompressed(self, file: BinaryIO) -> Any:
        module = _MODULES.get(self._path.suffix.lower())
        return import_module(module).open(file) if module else file

    def _will_be_too_large(self) -> bool:
        """Measures a suspect archive ahead of the parser, which would fill the memory first."""
        stored = self._path.stat().st_size
        if self._stream is self._file:
            return stored > MAX_BYTES
        if not stored or self._size * stored <= MAX_BYTES * (self._file.tell() - _READ_AHEAD):
            return False
        size, self._measured = 0, True
        with self._path.open("rb") as file, self._decompressed(file) as stream:
            while size <= MAX_BYTES and (chunk := stream.read(_CHUNK_BYTES)):
                size += len(chunk)
        return size > MAX_BYTES
