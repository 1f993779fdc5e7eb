"""Sorts the study's arguments into CSP instances, for the runner, and those of other domains."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from harness.domains import ProblemDomain, read
from harness.domains.files import is_domain_file
from harness.suites.files import find
from harness.suites.generators import PREFIX
from harness.suites.sources import hash_of
from harness.terminal import say
from harness.xcsp import is_instance_file, open_instance
from solvers.configuration.local_modules import LocalModules, read_source
from solvers.configuration.users import blaming, user_class
from solvers.errors import InputError

_CLASS = re.compile(r"(.+\.py):(\w+)")


class Instance(NamedTuple):
    name: str
    domain: ProblemDomain
    identity: str = ""  # changes with its file, and with a user's code
    sources: Mapping[str, str] = {}  # of that code


def sort_out(arguments: Sequence[str]) -> tuple[list[str], list[Instance]]:
    """After a user's class, as FILE.py:NAME, come the files that it reads."""
    patterns: list[str] = []
    files: dict[Path, Path] = {}
    own = [at for at, argument in enumerate(arguments) if _CLASS.fullmatch(argument)]
    for argument in arguments[: min(own, default=None)]:
        found = [] if argument.startswith(PREFIX) else find(argument, Path(), _is_wanted)
        others = [path for path in found if not _is_csp(path)]
        files |= {path.resolve(): path for path in others}
        if len(others) < len(found) or not found:
            patterns.append(argument)
    instances = _instances(list(files.values()), read, "", {})
    for at, end in zip(own, [*own[1:], None], strict=False):
        instances += _users(arguments[at], arguments[at + 1 : end])
    for name, count in Counter(one.name for one in instances).most_common(1):
        if count > 1:
            raise InputError(f"two instances are named {name}")
    return patterns, instances


def _is_wanted(path: Path) -> bool:
    return is_instance_file(path) or is_domain_file(path)


def _is_csp(path: Path) -> bool:
    """XML that is named outright may have any extension."""
    if is_instance_file(path):
        return True
    with suppress(InputError), open_instance(path) as file:
        return file.read(1024).lstrip(b"\xef\xbb\xbf\xfe\xff\0 \t\r\n").startswith(b"<")
    return False


def _users(text: str, patterns: Sequence[str]) -> list[Instance]:
    file, name = text.rsplit(":", 1)
    source, modules = read_source(Path(file)), LocalModules.of(Path(file))
    make = user_class(file, source, modules, name)
    if not issubclass(make, ProblemDomain):
        raise InputError(f"{file}: {name} must derive from harness.domains.ProblemDomain")
    if not patterns:
        raise InputError(f"after {text}, name the files that it reads")
    paths = [path for pattern in patterns for path in find(pattern, Path(), Path.is_file)]

    def reader(path: Path) -> list[ProblemDomain]:
        try:
            with blaming({file: source}):
                return [make(path)]  # type: ignore[call-arg]
        except InputError as error:
            raise InputError(f"reading {path}: {error}") from error

    code = repr((name, source, modules.texts))
    return _instances(list(dict.fromkeys(paths)), reader, code, {file: source})


def _instances(
    paths: Sequence[Path],
    reader: Callable[[Path], list[ProblemDomain]],
    code: str,
    sources: Mapping[str, str],
) -> list[Instance]:
    stems = Counter(path.stem for path in paths)
    found, first = [], dict[str, Path]()
    for path in paths:
        if (original := first.setdefault(content := hash_of(path), path)) != path:
            say(f"{path}: left out, as a copy of {original}")
            continue
        name, domains = path.stem if stems[path.stem] == 1 else str(path), reader(path)
        for number, domain in enumerate(domains, 1):
            whole = f"{name} #{number}" if domains[1:] else name
            found.append(Instance(whole, domain, f"{content} {number} {code}", sources))
    return found
