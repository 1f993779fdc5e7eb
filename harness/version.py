"""Which arena this is."""

from importlib.metadata import PackageNotFoundError, version


def arena_version() -> str:
    try:
        return version("csp-arena")
    except PackageNotFoundError:
        return "from source"
