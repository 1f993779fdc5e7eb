"""Compiles the engine with mypyc. Everything else is in pyproject.toml."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from setuptools import setup
from setuptools.command.build_ext import build_ext

sys.path.insert(0, str(Path(__file__).parent))

from solvers.support import build, compiler

BUILT_FROM = build.digest(build.compiled_sources())

# pip runs this file twice for metadata before it builds, and a source archive holds no C.
compiling = {"egg_info", "dist_info", "sdist"}.isdisjoint(sys.argv)
EXTENSIONS, INTERFACE = compiler.engine() if compiling else ([], b"")


class BuildAndStamp(build_ext):
    def run(self) -> None:
        in_place = self.inplace or self.editable_mode
        package = build.PACKAGE if in_place else Path(self.build_lib, "solvers")
        (package / build.STAMP.name).unlink(missing_ok=True)
        super().run()
        (package / build.INTERFACE.name).write_bytes(INTERFACE)
        (package / build.STAMP.name).write_text(BUILT_FROM)


# In a lasting folder, deleted modules and half-written files would reach the next build.
with TemporaryDirectory() as folder:
    setup(
        ext_modules=EXTENSIONS,
        cmdclass={"build_ext": BuildAndStamp},
        options={"build": {"build_base": folder}},
    )
