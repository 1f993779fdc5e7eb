"""Drives mypyc: for the engine, and for further modules that call it natively.

mypyc either optimises a whole program, or compiles groups that can call each other. The engine gets
both: its code is generated as a whole program, with the table of exports of a group. Its
declarations are saved as its interface, and a further group is compiled against them. That is sound
as long as the group derives only from classes that allow interpreted subclasses, since mypyc
assumes nothing about the subclasses of those.
"""

import gzip
import json
import platform
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from mypy.build import BuildResult
from mypy.build import build as type_check
from mypy.errors import CompileError
from mypy.nodes import ClassDef, MypyFile
from mypy.version import __version__ as MYPY
from mypyc.analysis.attrdefined import detect_undefined_bitmap
from mypyc.build import get_mypy_config, mypycify
from mypyc.codegen.emitmodule import GroupGenerator, compile_scc_to_ir
from mypyc.errors import Errors
from mypyc.ir.class_ir import ClassIR
from mypyc.ir.module_ir import ModuleIRs, deserialize_modules
from mypyc.ir.ops import DeserMaps
from mypyc.irbuild.mapper import Mapper
from mypyc.irbuild.prepare import load_type_map
from mypyc.namegen import NameGenerator
from mypyc.options import CompilerOptions
from setuptools import Extension

from solvers.errors import InputError
from solvers.support import build
from solvers.support.compiler import mixing

ENGINE = "solvers.compiled"
HEADER = "solvers/__native_compiled.h"
FLAGS = [
    "-fvisibility=hidden",
    "-finline-limit=120",  # error paths make small accessors look large
    "--param=inline-unit-growth=200",
    "-ffp-contract=off",  # the same scores, and so the same tree, on every processor
    *(["-march=x86-64-v2"] if platform.machine() == "x86_64" else []),
]


def engine() -> tuple[list[Extension], bytes]:
    """Its extensions and its interface. It is one C file, so that calls across modules inline."""
    paths = [str(source.relative_to(build.PACKAGE.parent)) for source in build.compiled_sources()]
    built_from = build.digest(build.compiled_sources())
    whole = CompilerOptions()
    sources, _, options = get_mypy_config(["--config-file=", *paths], None, whole, None)
    checked = _without_errors(type_check(sources, options))
    names = {source.module: str(source.path) for source in sources}
    mapper = Mapper(dict.fromkeys(names, ENGINE))
    modules = _lower(checked, names, mapper, whole, Errors(options))
    files = _generate(modules, names, ENGINE, mapper)
    interface = {
        "built_from": built_from,
        "mypy": MYPY,
        "header": dict(files)[HEADER],
        "modules": {name: module.serialize() for name, module in modules.items()},
    }
    return _extensions(paths, files, ENGINE), gzip.compress(json.dumps(interface).encode(), mtime=0)


@mixing.allowed()
def further(texts: Mapping[str, str], group: str, cache: Path) -> list[Extension]:
    """Extensions for these modules, which lie in the current folder. `texts` are by their paths.
    Raises CompileError."""
    interface = _interface()
    apart = CompilerOptions(separate=True)
    words = ["--config-file=", f"--cache-dir={cache}", "--follow-imports=silent"]
    words += ["--ignore-missing-imports", "--disallow-untyped-defs", "--hide-error-codes"]
    words += ["--shadow-file", *mixing.shadow(cache)]
    sources, _, options = get_mypy_config([*words, *texts], None, apart, None)
    for source in sources:
        source.text = texts[str(source.path)]  # and so it is never taken from the cache
    for name in interface["modules"]:
        options.per_module_options[name] = {"mypyc": True}
    checked = _without_errors(type_check(sources, options))
    names = {source.module: str(source.path) for source in sources}
    mapper = Mapper({**dict.fromkeys(interface["modules"], ENGINE), **dict.fromkeys(names, group)})
    _declare(interface["modules"], checked, mapper)
    errors = Errors(options)
    for tree in (checked.files[name] for name in names):
        for line, base in _closed_bases(tree, mapper):
            errors.error(f"no class can derive from {base.name}", tree.path, line)
    modules = _lower(checked, names, mapper, apart, errors)
    names |= {name: f"{name.replace('.', '/')}.py" for name in interface["modules"]}
    files = [*_generate(modules, names, group, mapper), (HEADER, interface["header"])]
    return _extensions(list(texts), files, group)


def _interface() -> Any:
    interface = json.loads(gzip.decompress(build.INTERFACE.read_bytes()))
    if interface["built_from"] != build.STAMP.read_text():
        raise InputError(f"{build.INTERFACE} is of another build: install csp-arena again")
    if interface["mypy"] != MYPY:
        raise InputError(
            f"the engine was compiled by mypy {interface['mypy']}, and this is {MYPY}; "
            f"install that one with: pip install mypy=={interface['mypy']}"
        )
    return interface


def _declare(saved: dict[str, Any], checked: BuildResult, mapper: Mapper) -> None:
    known = DeserMaps({}, {})
    deserialize_modules(saved, known)
    seen: set[ClassIR] = set()
    for one in known.classes.values():
        detect_undefined_bitmap(one, seen)  # part of the layout, which mypyc does not save
    trees = [checked.graph[name].tree for name in saved if name in checked.graph]
    load_type_map(mapper, [tree for tree in trees if tree], known)


def _closed_bases(tree: MypyFile, mapper: Mapper) -> Iterator[tuple[int, ClassIR]]:
    """The engine calls the methods of these directly, so it would pass over an override."""
    for node in tree.defs:
        for base in node.info.bases if isinstance(node, ClassDef) else ():
            found = mapper.type_to_ir.get(base.type)
            if found and not found.allow_interpreted_subclasses:
                yield node.line, found


def _without_errors(checked: BuildResult) -> BuildResult:
    if any(": error: " in message for message in checked.errors):
        raise CompileError(checked.errors)
    return checked


def _lower(
    checked: BuildResult,
    names: Mapping[str, str],
    mapper: Mapper,
    options: CompilerOptions,
    errors: Errors,
) -> ModuleIRs:
    checked.manager.errors.set_file("<mypyc>", None, options=checked.manager.options)
    trees = [checked.files[name] for name in sorted(names)]
    modules = compile_scc_to_ir(trees, checked, mapper, options, errors)
    if errors.num_errors:
        raise CompileError(errors.new_messages())
    return modules


def _generate(
    modules: ModuleIRs, paths: dict[str, str], group: str, mapper: Mapper
) -> list[tuple[str, str]]:
    names = NameGenerator([list(mapper.group_map)], separate=True)
    exporting = CompilerOptions(separate=True)
    generator = GroupGenerator(modules, paths, group, mapper.group_map, names, exporting)
    return generator.generate_c_for_modules()


def _extensions(paths: list[str], files: list[tuple[str, str]], group: str) -> list[Extension]:
    extensions = mypycify(
        ["--config-file=", *paths],
        opt_level="2",
        debug_level="0",
        group_name=group,
        skip_cgen_input=([files], []),
    )
    for extension in extensions:
        extension.extra_compile_args = [*extension.extra_compile_args, *FLAGS]
    return extensions
