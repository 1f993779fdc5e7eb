"""One ARFF file of a scenario."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from harness.store.importing.formats import aslib
from solvers.errors import InputError, unknown

INSTANCE, REPETITION = "instance_id", "repetition"
MISSING = ("?", "", "na", "nan", "inf", "-inf", "infinity", "-infinity")


class Table:
    """Rows go by their line, and columns by their name in any letter case. No two rows have the
    same instance, repetition and further `keys`."""

    def __init__(self, path: Path, *keys: str) -> None:
        if not path.is_file():
            raise InputError(f"{path}: is missing, and training on a scenario needs it")
        self.path = path
        self.types, rows = aslib.table(path)
        self._frame = pd.DataFrame(list(rows.values()), list(rows), list(self.types), dtype=object)
        self._frame.columns = pd.Index([name.lower() for name in self.types])
        keys = (INSTANCE, REPETITION, *keys)
        repeated = pd.concat(map(self.texts, keys), axis=1).duplicated()
        for line in repeated.index[repeated]:
            raise InputError(f"{path}:{line}: an earlier row has the same {', '.join(keys)}")

    def has(self, name: str) -> bool:
        return name.lower() in self._frame

    def texts(self, name: str) -> pd.Series:
        if not self.has(name):
            raise InputError(f"{self.path}: no attribute {name} is declared")
        return self._frame[name.lower()]

    def numbers(self, name: str) -> pd.Series:
        """NaN where one is missing or infinite."""
        texts = self.texts(name)
        numbers = pd.to_numeric(texts, errors="coerce").astype(float)
        for line, text in texts[numbers.isna()].items():
            if text.lower() not in MISSING:
                raise InputError(f"{self.path}:{line}: {name} is {text[:80]!r}, not a number")
        return numbers.where(np.isfinite(numbers))

    def words(self, name: str, known: Sequence[str]) -> pd.Series:
        words = self.texts(name).str.lower()
        for line, word in words[~words.isin(known)].items():
            raise InputError(f"{self.path}:{line}: {unknown('status', word, known)}")
        return words

    def by_instance(self, columns: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
        """The mean over the repetitions: NaN for an instance that has no row."""
        if not self.texts(INSTANCE).isin(names).any():
            raise InputError(f"{self.path}: it has none of the instances of {aslib.RUNS}")
        return columns.astype(float).groupby(self.texts(INSTANCE)).mean().reindex(list(names))
