"""Several results folders as one table of runs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from harness.store.records import EntrantFacts
from harness.store.refutation import refute
from harness.store.results import Results
from harness.suites.names import stem


@dataclass(frozen=True, eq=False)
class Pool:
    """The columns of `Results.runs`, and `source`: the position of a run's folder."""

    runs: pd.DataFrame
    entrants: dict[str, EntrantFacts]


def instance_names(folders: Sequence[Results]) -> list[dict[str, str]]:
    """For each folder, the name that each of its instances goes by in a joint report.

    Instances are matched by content. Imported ones have none, and are matched by file name.
    """
    label_of: dict[tuple[str, int], str] = {}
    content_of: dict[str, str] = {}
    taken: set[str] = set()
    names: list[dict[str, str]] = [{} for _ in folders]
    for at in sorted(range(len(folders)), key=lambda at: folders[at].imported):
        known = folders[at].runs.drop_duplicates("instance")
        stems = [stem(name.rpartition("/")[2]) for name in known["instance"]]
        uses, copies = Counter(stems), Counter[str]()
        for name, content, base in zip(
            known["instance"], known["instance_hash"], stems, strict=True
        ):
            short = base if uses[base] == 1 else name
            if folders[at].imported:
                content = content_of.get(name, content_of.get(short, content))
            content_of.setdefault(short, content)
            content_of.setdefault(name, content)
            copies[content] += 1
            key = (content, copies[content])
            if key not in label_of:
                label_of[key] = f"{name} [{folders[at].folder}]" if name in taken else name
                taken.add(label_of[key])
            names[at][name] = label_of[key]
    return names


def pooled(folders: Sequence[Results]) -> Pool:
    """An entrant's runs in several folders are joined, unless it differs or they overlap."""
    if len(folders) == 1:
        return Pool(folders[0].runs.assign(source=0), folders[0].entrants)
    parts = [
        results.runs.assign(instance=results.runs["instance"].map(names), source=at)
        for at, (results, names) in enumerate(zip(folders, instance_names(folders), strict=True))
    ]
    runs = pd.concat(parts, ignore_index=True).astype({"entrant": str})
    apart = set(runs.loc[runs.duplicated(["entrant", "instance", "seed"]), "entrant"])
    first: dict[str, EntrantFacts] = {}
    for results in folders:
        apart |= {n for n, facts in results.entrants.items() if first.setdefault(n, facts) != facts}
    entrants: dict[str, EntrantFacts] = {}
    short = len({results.folder.name for results in folders}) == len(folders)
    for at, results in enumerate(folders):
        suffix = f" [{results.folder.name if short else results.folder}]"
        runs.loc[(runs["source"] == at) & runs["entrant"].isin(apart), "entrant"] += suffix
        entrants |= {n + suffix * (n in apart): facts for n, facts in results.entrants.items()}
    # What one folder knows of an instance holds in all.
    runs["kind"] = runs["kind"].astype(str).where(runs["kind"] != "csp")
    for column in ("instance_hash", "family", "kind"):
        runs[column] = runs.groupby("instance")[column].transform("first")
    texts = ["instance", "instance_hash", "family", "kind", "solver", "message", "hardware"]
    runs = runs.fillna({"kind": "csp"}).astype(dict.fromkeys(texts, "category"))
    runs["entrant"] = pd.Categorical(runs["entrant"], list(entrants))
    return Pool(refute(runs), entrants)
