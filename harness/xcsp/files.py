"""Instance files, plain or compressed."""

import io
import zlib
from importlib import import_module
from lzma import LZMAError
from pathlib import Path
from typing import Any, BinaryIO

from harness.xcsp.limits import MAX_BYTES
from solvers.errors import InputError

_MODULES = {".lzma": "lzma", ".xz": "lzma", ".gz": "gzip", ".bz2": "bz2"}
_SUFFIXES = (".xml", ".xcsp", ".xcsp3", ".cnf")
_SAMPLE_BYTES = 1 << 24
_SUSPECT_RATIO = 1000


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


class _Content(io.RawIOBase):
    def __init__(self, path: Path, file: BinaryIO) -> None:
        self._path = path
        self._file = file
        self._stream = self._decompressed(file)
        self._size = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count: int = self._stream.readinto(buffer)
            self._size += count
            sampled = self._size - count < _SAMPLE_BYTES <= self._size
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
        ratio = self._size / self._file.tell()
        if ratio < _SUSPECT_RATIO and ratio * stored <= MAX_BYTES:
            return False
        size = 0
        with self._path.open("rb") as file, self._decompressed(file) as stream:
            while size <= MAX_BYTES and (chunk := stream.read(1 << 20)):
                size += len(chunk)
        return size > MAX_BYTES
