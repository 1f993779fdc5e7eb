"""From values for the tuned parameters to an entrant that can run."""

import json
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

from harness.entrants import Entrant, Native, commands
from harness.experiment import EntrantTable, Experiment
from harness.experiment.entrants import is_external, resolve_entrant
from harness.experiment.file import blaming
from harness.store.records import Limits
from harness.tuning.record import DEFAULT
from harness.tuning.space import Values, conditions_of
from solvers.errors import InputError, unknown


def tuned_name(experiment: Experiment, wanted: str | None) -> str:
    """The entrant to tune."""
    names = [name for name, table in experiment.entrant.items() if table.tune]
    if not names:
        raise InputError(
            f"{experiment.source}: nothing to tune; add a table such as [entrant.NAME.tune] "
            "with a line such as cutoff = { low = 10, high = 1000, log = true }"
        )
    if wanted is None and len(names) > 1:
        raise InputError(f"{experiment.source}: pick one of {', '.join(names)} with --entrant")
    if wanted is not None and wanted not in names:
        raise InputError(f"{experiment.source}: {unknown('entrant to tune', wanted, names)}")
    return wanted or names[0]


class Candidates:
    """Making one checks every parameter, so that a typo is found before any run."""

    def __init__(self, experiment: Experiment, name: str, limits: Limits) -> None:
        self.name, self._limits = name, limits
        self._table = table = experiment.entrant[name]
        self.space, self.external = table.tune, is_external(name, table)
        self._experiment, self._common = experiment, {} if self.external else experiment.options
        self._fixed = self._common | table.options
        self._resolved = lru_cache(maxsize=256)(self._resolve)
        self._settled = lru_cache(maxsize=4096)(self._settle)
        for key in (key for key, value in self._fixed.items() if isinstance(value, list)):
            with blaming(experiment, *("entrant", name) * (key in table.options), "options", key):
                raise InputError(f"{name} cannot be tuned while it sweeps {key}: give it one value")
        with blaming(experiment, "entrant", name):
            self.default = self._defaults(self.entrant({}))
        used = commands.fields(table.command or table.args)
        for key in (key for key in self.space if self.external and key not in used):
            with blaming(experiment, "entrant", name, "tune", key):
                raise InputError(f"the parameter {key!r} is unused: write {{{key}}} in an argument")
        # What an external solver starts from where the file gives it no value.
        self.assumed = [key for key in self.space if self.external and key not in self._fixed]
        for key in self.space:
            with blaming(experiment, "entrant", name, "tune", key):
                self._require_sound(key)

    def settings(self, values: Values) -> Values:
        """Those of the values that can have an effect. Raises InputError."""
        return self._settled(json.dumps(values))[0]

    def identify(self, values: Values) -> str | None:
        try:
            settings = self.settings(values)
        except InputError:
            return None
        same = all(self.default.get(key) == value for key, value in settings.items())
        return DEFAULT if same else json.dumps(settings)

    def table(self, values: Values) -> EntrantTable:
        """With all its options, none of them idle. No values make the default."""
        return self._with(self._settled(json.dumps(values))[1])

    def entrant(self, values: Values) -> Entrant:
        return self._resolved(json.dumps(values))

    def _with(self, options: dict[str, Any], **more: Any) -> EntrantTable:
        table = self._table
        keys = table.model_dump(exclude_unset=True, exclude={"tune", "options"})
        keys |= {} if table.command else {"config": table.config or self.name}
        return EntrantTable.model_validate(keys | more | ({"options": options} if options else {}))

    def _settle(self, text: str) -> tuple[Values, dict[str, Any]]:
        values = json.loads(text)
        if self.external:
            usual = {key: one.usual for key, one in self.space.items() if key not in self._fixed}
            written = {key: commands.literal(value) for key, value in (usual | values).items()}
            return values, self._fixed | written
        # A parameter that does not apply may not even exist.
        dropped = {key for key, one in self.space.items() if values and one.when} - {*self._common}
        options = {key: value for key, value in self._fixed.items() if key not in dropped} | values
        idle = self._native(options).configuration.idle(options)
        options = {key: value for key, value in options.items() if key not in idle}
        return {key: value for key, value in values.items() if key not in idle}, options

    def _native(self, options: dict[str, Any]) -> Native:
        """As options of the experiment, these may be idle."""
        entrant = self._entrant(self._with({}), options)
        assert isinstance(entrant, Native)
        return entrant

    def _entrant(self, table: EntrantTable, common: dict[str, Any]) -> Entrant:
        changes = {"entrant": {self.name: table}, "options": common}
        alone = self._experiment.model_copy(update=changes)
        (entrant,) = resolve_entrant(self.name, alone, self._limits)
        return entrant

    def _resolve(self, text: str) -> Entrant:
        settings, options = self._settled(text)
        table = self._with(options)
        if self.external:  # it is told the full limits, or a cap would change its search
            told = {key: getattr(self._limits, key) for key in ("cpu_s", "wall_s")}
            told = {key: value for key, value in told.items() if value}
            key = "command" if table.command else "args"
            words = commands.fill(getattr(table, key), options, final=False)
            table = self._with({}, **{key: commands.fill(words, told, final=False)})
        entrant = self._entrant(table, {})
        name = f"{self.name}[{described(settings, ',')}]" if settings else self.name
        return replace(entrant, facts=replace(entrant.facts, name=name))

    def _defaults(self, entrant: Entrant) -> Values:
        if not isinstance(entrant, Native):
            return {key: self._fixed.get(key, one.usual) for key, one in self.space.items()}
        from solvers.configuration.users import inspect_class

        configuration, known = entrant.configuration, dict[str, Any]()
        for part in configuration.parts():
            if part.file:
                as_written = part.load(configuration.sources, False)  # compiled, it shows none
                known |= inspect_class(part.file, as_written).defaults
            known |= part.parameters
        known |= vars(configuration.options)
        if configuration.root.value:
            known["value"] = configuration.root.value.text
        return {
            key: known[key] for key in self.space if isinstance(known.get(key), str | int | float)
        }

    def _require_sound(self, key: str) -> None:
        """Each choice and each end of a range must be valid, and one must have an effect."""
        parameter, needed = self.space[key], conditions_of(self.space, key)
        ends = [parameter.low, parameter.high]
        values = parameter.choices or (ends if parameter.whole else list(map(float, ends)))
        effects = [self._has_effect(key, value, needed) for value in values]
        if not any(effects):
            idle = self._native(self._fixed | needed | {key: values[0]}).configuration.idle([key])
            raise InputError(f"tuning {key} can have no effect: {idle[key]}")

    def _has_effect(self, key: str, value: Any, needed: Values) -> bool:
        """As the other parameters are by default, or else under some one of their choices."""
        try:
            if key in self.settings(needed | {key: value}):
                return True
        except InputError as error:
            hint = "; if only some choices have it, say which with `when`"
            hint *= "unknown option" in str(error) and len(self.space) > 1 and not needed
            raise InputError(f"{key} = {json.dumps(value)}: {error}{hint}") from error
        for other, parameter in self.space.items():
            for choice in parameter.choices:
                with suppress(InputError):
                    if key in self.settings(needed | {other: choice, key: value}):
                        return True
        return False


def described(values: Values, separator: str = ", ") -> str:
    return separator.join(f"{key}={commands.show(value)}" for key, value in values.items())
