"""The real instances that a user gives a study."""

from collections.abc import Iterator, Mapping, Sequence, Sized
from contextlib import suppress
from pathlib import Path

from harness.document.parts import counted
from harness.store.database.hashes import digest
from harness.studies.classic.notebook import FILE_CHECKS
from harness.studies.classic.suites import Suite
from harness.suites.content import content_hash
from harness.suites.files import find
from harness.suites.generators.spec import model_named
from harness.xcsp import read
from solvers.errors import InputError, UnsupportedError, unknown

KINDS = ("composed", "colouring", "radiolink")
_OTHER, _FILES = "other", " files"


def sets(arguments: Sequence[str]) -> dict[str, Suite]:
    """From files, folders, archives or patterns, each perhaps after a kind: `radiolink=subs/`.

    Every file is read now, so that a bad one does not end the study when it is nearly done.
    """
    found: dict[str, dict[str, Path]] = {}
    for argument in arguments:
        kind, paths = _found(argument)
        for path in paths:
            try:
                read(path)
            except UnsupportedError as error:
                raise InputError(f"{path}: unsupported: {error}") from error
            found.setdefault(kind + _FILES, {}).setdefault(content_hash(path, digest(path)), path)
    return {name: list(paths.values()) for name, paths in found.items()}  # a copy counts once


def _found(argument: str) -> tuple[str, list[Path]]:
    word, equals, pattern = argument.partition("=")
    if not equals or not word.replace("-", "").isalpha() or Path(argument).exists():
        return _OTHER, find(argument, Path.cwd())
    with suppress(InputError):
        word = model_named(word)
    if word not in KINDS:
        raise InputError(f"{argument}: {unknown('kind of instance', word, KINDS)}")
    if not pattern:
        raise InputError(f"{argument}: name a file, a folder or a pattern right after the =")
    return word, find(pattern, Path.cwd())


def kind_of(name: str) -> str:
    """The thesis's set that a set of ours, generated or given, is to be compared with."""
    return name.removesuffix(_FILES)


def listed(sets: Mapping[str, Sized]) -> str:
    """The scope of a table over generated sets, and given ones with their own limit."""
    words = ", ".join(f"{len(suite)} {name}" for name, suite in sets.items())
    return words + f" (limit on files {FILE_CHECKS:,})" * any(x.endswith(_FILES) for x in sets)


def notes(given: Mapping[str, Suite]) -> Iterator[str]:
    for name, suite in given.items():
        size = counted(len(suite), "instance")
        yield f"The set of {name} has {size}, and a limit of {FILE_CHECKS:,} checks."
