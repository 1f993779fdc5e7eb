"""The entrants of an experiment, resolved and given an identity."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import product
from typing import Any

from harness.entrants import Entrant, External, Native, commands, native_version
from harness.experiment.file import blaming
from harness.experiment.schema import EntrantTable, Experiment
from harness.store.database.hashes import digest, stamp
from harness.store.records import EntrantFacts, Limits
from solvers.errors import InputError, unknown
from solvers.external import PEERS


def resolve_entrants(experiment: Experiment, limits: Limits) -> list[Entrant]:
    entrants: dict[str, Entrant] = {}
    for name in experiment.entrants or experiment.entrant:
        keys = ("entrant", name) if name in experiment.entrant else ("entrants", name)
        with blaming(experiment, *keys):
            for entrant in resolve_entrant(name, experiment, limits):
                if entrants.setdefault(entrant.facts.name, entrant) is not entrant:
                    raise InputError(f"two entrants are called {entrant.facts.name!r}")
    natives = [one for one in entrants.values() if isinstance(one, Native)]
    with blaming(experiment, "options"):
        _require_effects(experiment.options, natives)
    return list(entrants.values())


def _require_effects(options: Mapping[str, Any], natives: Sequence[Native]) -> None:
    """An option for several entrants must be able to affect one of them."""
    for key in options:
        causes = [one.configuration.idle([key]).get(key) for one in natives]
        if all(causes):
            cause = causes[0] if causes else "there is no native entrant"
            raise InputError(f"the option {key} can have no effect: {cause}")


def resolve_entrant(name: str, experiment: Experiment, limits: Limits) -> Iterator[Entrant]:
    """One of the listed names, which a sweep makes several entrants."""
    table = experiment.entrant.get(name, EntrantTable())
    try:
        if is_external(name, table):
            usual = {key: commands.literal(one.usual) for key, one in table.tune.items()}
            for label, options in _sweep(name, usual | table.options):
                one = _external(label, table.config or name, table, options, experiment, limits)
                yield _tuned_on(one, table)
        else:
            shuffle = {"shuffle": True} if experiment.shuffle else {}
            natives = [
                _native(label, table.config or name, table, options, experiment)
                for label, options in _sweep(name, shuffle | experiment.options | table.options)
            ]
            _require_effects(table.options, natives)
            yield from (_tuned_on(one, table) for one in natives)
    except InputError as error:
        others = {*PEERS, *experiment.entrant}
        if name not in others and get_close_matches(name, others, cutoff=0.7):
            raise InputError(unknown("entrant", name, others)) from error
        raise InputError(f"entrant {name!r}: {error}") from error


def is_external(name: str, table: EntrantTable) -> bool:
    return bool(table.command) or (table.config or name) in PEERS


def _tuned_on(entrant: Entrant, table: EntrantTable) -> Entrant:
    if not table.tuned_on:
        return entrant
    definition = entrant.facts.definition
    seen = {"trained_on": sorted({*table.tuned_on, *definition.get("trained_on", ())})}
    return replace(entrant, facts=replace(entrant.facts, definition=definition | seen))


def _sweep(name: str, options: Mapping[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    swept = {key: values for key, values in options.items() if isinstance(values, list)}
    for values in product(*swept.values()):
        chosen = dict(zip(swept, values, strict=True))
        label = ",".join(f"{key}={commands.show(value)}" for key, value in chosen.items())
        yield f"{name}[{label}]" if label else name, {**options, **chosen}


def _native(
    name: str, config: str, table: EntrantTable, options: dict[str, Any], experiment: Experiment
) -> Native:
    from harness.trained import trained_otherwise
    from solvers.configuration import configure
    from solvers.support.build import is_compiled, require_compiled

    if table.args or table.program or table.input != "xcsp3":
        raise InputError("`args`, `program` and `input` are for external solvers")
    require_compiled()
    profile, base = table.profile or experiment.profile, experiment.base
    configuration = configure(config, profile=profile, inherited=options, base=base)
    definition = configuration.definition()
    interpreted = configuration.interpreted or not is_compiled()
    stamps = {path: stamp(path) for path in commands.listed_files(table.files, base)}
    if search := trained_otherwise(configuration):
        named = table.profile or "profile" in experiment.model_fields_set
        if not named and (others := {model.profile for model in configuration.models} - {profile}):
            raise InputError(
                f'it was trained under {search}: set profile = "{min(others)}", '
                f'or profile = "{profile}" to run it otherwise'
            )
        definition["trained_under"] = search
    if stamps:
        definition["other files"] = list(map(digest, stamps))
    facts = EntrantFacts(name, "native", definition, native_version(), profile, interpreted)
    words = ["-c", config, "--profile", profile]
    idle = configuration.idle(options)
    for key, value in options.items():
        words += [] if key in idle else ["--set", f"{key}={commands.show(value)}"]
    return Native(facts, configuration, tuple(words), stamps)


def _external(
    name: str,
    solver: str,
    table: EntrantTable,
    options: dict[str, Any],
    experiment: Experiment,
    limits: Limits,
) -> External:
    if table.profile:
        raise InputError("`profile` is for native entrants")
    if limits.checks or limits.nodes:
        raise InputError("an external solver cannot be held to a limit of checks or nodes")
    words = table.command or table.args
    commands.require_known(words, options)
    for key in sorted(options.keys() - commands.fields(words)):
        raise InputError(f"the option {key!r} is unused: write {{{key}}} in an argument")
    if table.command and "instance" not in commands.fields(words):
        raise InputError('the command needs "{instance}" among its arguments')
    words = commands.fill(words, options, final=False)
    if "cpu_s" in commands.fields(words) and limits.cpu_s is None:
        raise InputError("{cpu_s} needs a cpu_s under [limits]")
    return External.define(
        name,
        solver,
        peer=None if table.command else solver,
        words=tuple(words),
        program=table.program,
        extras=tuple(table.files),
        converted=table.input == "xcsp3",
        base=experiment.base,
        parallel=bool(limits.cores),
    )
