"""Every number of every table is followed in a browser, and compared with a count by hand."""

import math
import operator
from collections import Counter
from itertools import combinations
from statistics import correlation
from typing import NamedTuple

import pytest

from harness.report import Report, Selection
from harness.report.contents.registry import TABLES
from harness.store.records import Ending, Run
from solvers.outcome import Status

LIMIT = 10
INSTANCES = ["f-0", "f-1", "f-2", "g-3", "g-4", "g-5", "g-6"]
OPTIMISED = ("g-5", "g-6")
KNOWN = {"g-5": 5, "g-6": 8}
A, B, C = "s[k=a]", "s[k=b]", "c"
SEEDS = {A: (0, 1), B: (0, 1), C: (0, 0)}  # C has one, which faces both of the others'


def sat(time, **more):
    return Run(Status.SAT, Ending.SOLVED, verified=True, cpu_s=time, nodes=int(99 * time), **more)


def unsat(time):
    return Run(Status.UNSAT, Ending.SOLVED, cpu_s=time)


def ended(outcome, time=LIMIT, **more):
    return Run(Status.UNKNOWN, outcome, cpu_s=time, **more)


def bound(value, proved_at=None):
    how = (Status.OPTIMUM, Ending.SOLVED) if proved_at else (Status.SAT, Ending.TIMEOUT)
    return Run(*how, value, True, proved_at or LIMIT, kind="min", bounds=[(0.1 * value, value)])


OUT, CRASH = ended(Ending.TIMEOUT), ended(Ending.CRASHED, 0.3)
WRONG = Run(Status.SAT, Ending.WRONG, cpu_s=0.2, message="violates c1")
NO_BOUND = ended(Ending.TIMEOUT, kind="min")
RUNS = {
    (A, 0): [sat(1, plays={"x": 1, "y": 3}), unsat(2), OUT, OUT, sat(7), bound(5, 3), bound(8)],
    (A, 1): [sat(1.5, plays={"x": 4}), OUT, OUT, sat(9), sat(6), bound(5), bound(9)],
    (B, 0): [sat(0.5, violated=0), unsat(4), OUT, sat(2.2), CRASH, bound(5), bound(7)],
    (B, 1): [sat(3, violated=0), unsat(1.1), CRASH, sat(0.6), CRASH, bound(6), NO_BOUND],
    (C, 0): [
        *(ended(Ending.TIMEOUT, violated=2), unsat(0.4), OUT, WRONG, sat(8)),
        *(bound(5, 4.5), bound(7)),
    ],
}

# Follows each link of each table, and reads what is then shown.
FOLLOW_ALL = """async () => {
  const go = async (address) => {
    const drawn = new Promise((done) => new MutationObserver((_, observer) => {
      if (document.body.dataset.drawn) done(observer.disconnect());
    }).observe(document.body, { attributes: true }));
    location.hash = address;
    await drawn;
    document.querySelector("dialog").close();
  };
  const rowsOf = (table) => [...table.querySelectorAll("tbody tr:not(:has(.dt-empty))")];
  const named = (row) => Object.fromEntries([...row.cells].map((cell, at) =>
    [row.closest("table").tHead.rows[0].cells[at].textContent, cell.textContent]));
  document.querySelector("main").hidden = true; // laying it out would take most of the time
  await go("#tables");
  const found = [];
  for (const section of document.querySelectorAll("[data-table]")) {
    const labels = [...section.querySelector("thead tr").cells].map((one) => one.textContent);
    for (const row of rowsOf(section)) {
      for (const cell of row.querySelectorAll(".number, :has(> a)")) {
        if (["-", ""].includes(cell.textContent)) continue;
        const link = cell.querySelector("a");
        if (link) await go(link.hash);
        found.push({
          table: section.dataset.table,
          key: link && new URLSearchParams(link.hash).get("column"),
          label: labels[cell.cellIndex],
          row: named(row),
          text: cell.textContent,
          shown: link && rowsOf(document.getElementById("runs")).map(named),
        });
      }
    }
  }
  return found;
}"""


class One(NamedTuple):
    entrant: str
    seed: int
    instance: str

    @property
    def run(self):
        return RUNS[self.entrant, self.seed][INSTANCES.index(self.instance)]

    def solved(self, limit=LIMIT):
        return self.run.outcome == Ending.SOLVED and self.run.cpu_s <= limit

    def cost(self, penalty):
        return self.run.cpu_s if self.solved() else penalty * LIMIT

    @property
    def field(self):
        """Itself, and the runs that it faces."""
        return [One(name, seeds[self.seed], self.instance) for name, seeds in SEEDS.items()]

    @property
    def has_best_bound(self):
        bounds = [one.run.objective for one in self.field if one.run.objective]
        return bool(bounds) and self.run.objective == min(bounds)

    @property
    def bound(self):
        return self.run.objective or math.inf

    @property
    def gap(self):
        best = min(one.bound for one in ALL if one.instance == self.instance)
        return 1 - best / self.bound

    @property
    def points(self):
        rivals = any(one.solved() for one in self.field)
        return 1 if self.solved() else self.has_best_bound * (0.5 if rivals else 1)


ALL = [One(*key, instance) for key in RUNS for instance in INSTANCES]
SCORED = {one.instance for one in ALL if one.solved()}


def in_set(one):
    return one.instance in SCORED


def every(_):
    return True


def assigned(one):
    return one.run.violated is not None


# By column: which of a row's runs it counts, and what each adds to the number, if it is a sum.
COLUMNS = {
    "solved": (One.solved, 1),
    "sat": (lambda one: one.solved() and one.run.status != Status.UNSAT, 1),
    "unsat": (lambda one: one.solved() and one.run.status == Status.UNSAT, 1),
    "alone": (lambda one: one.solved() and sum(other.solved() for other in one.field) == 1, 1),
    "unconfirmed": (lambda one: one.solved() and one.run.status != Status.SAT, 1),
    "wrong": (lambda one: one.run.outcome == Ending.WRONG, 1),
    "time": (in_set, None),
    "par2": (in_set, lambda one: one.cost(2)),
    "rank": (every, None),
    "total": (One.solved, lambda one: one.run.cpu_s),
    "points": (lambda one: one.points, lambda one: one.points),
    "best_bounds": (lambda one: one.has_best_bound, 1),
    "gap": (every, None),
    "p": (One.solved, None),
    "mean_rank": (every, None),
    "violated": (lambda one: one.instance == "f-0", None),
    "best": (lambda one: one.instance == "f-0" and one.entrant == B, 1),
    "reached": (lambda one: one.bound <= KNOWN.get(one.instance, 0), 1),
    "records": (lambda one: one.bound < KNOWN.get(one.instance, 0), 1),
    "proofs": (lambda one: one.instance in KNOWN and one.solved(), 1),
    "contradictions": (lambda one: False, 1),
    "missing": (lambda one: not assigned(one), 1),
}
PAIRS = {
    "solved_a": lambda a, b: a,
    "solved_b": lambda a, b: b,
    "only_a": lambda a, b: a and not b,
    "only_b": lambda a, b: b and not a,
    "together": lambda a, b: a or b,
    "p": lambda a, b: a or b,
    "solved_difference": lambda a, b: a != b,
    "solved_p_holm": lambda a, b: a != b,
}
BOUND_PAIRS = {"p": operator.ne, "better_a": operator.lt, "better_b": operator.gt}


def value(text):
    return float(text.split(" ±")[0].replace(",", ""))


def check_pair(table, key, row, text, shown):
    limit = value(key.removesuffix(" s")) if table == "limits" else LIMIT
    keep = PAIRS["p"] if table == "limits" else PAIRS.get(key, lambda a, b: True)
    of_bounds = table.startswith(("anytime", "bound"))
    lined = [
        tuple(One(row[side], SEEDS[row[side]][seed], instance) for side in "AB")
        for seed in (0, 1)
        for instance in (OPTIMISED if of_bounds else SCORED)
    ]
    expected = [(a, b) for a, b in lined if keep(a.solved(limit), b.solved(limit))]
    if of_bounds:
        keep = BOUND_PAIRS.get(key, lambda a, b: True)
        expected = [(a, b) for a, b in lined if keep(a.bound, b.bound)]
        bounds = [(one["A: Objective"], one["B: Objective"]) for one in shown]
        assert sorted(bounds) == sorted(
            tuple(str(o.run.objective or "") for o in two) for two in expected
        )
    if key.endswith(("_a", "_b", "together")) and not key.startswith(("time", "gap")):
        assert len(expected) / 2 == value(text)
    if key == "solved_b" and row["B"] == C:  # its one run is listed once
        expected = [(a, b) for a, b in expected if a.seed == 0]
    times = [(one["Instance"], value(one["A: CPU (s)"]), value(one["B: CPU (s)"])) for one in shown]
    assert Counter(times) == Counter((a.instance, a.run.cpu_s, b.run.cpu_s) for a, b in expected)


def runs_of(table, entrant, row):
    if entrant == "virtual best":
        starts = [one for one in ALL if one.entrant == A]
        runs = [min(one.field, key=lambda other: other.cost(2)) for one in starts]
    else:
        runs = [one for one in ALL if entrant in (None, one.entrant)]
    if table in ("csp-ranking", "cop-ranking", "anytime"):
        runs = [one for one in runs if (one.instance in OPTIMISED) == (table != "csp-ranking")]
    return [
        one for one in runs if one.instance.startswith(row.get("Instance", row.get("Family", "")))
    ]


def check_runs(table, key, label, row, text, shown):
    listed = [One(one["Entrant"], int(one["Seed"]), one["Instance"]) for one in shown]
    entrant = label if label in SEEDS else row.get("Entrant")
    entrant = f"s[k={row['Value']}]" if table == "options" else entrant
    runs, seeds = runs_of(table, entrant, row), len(set(SEEDS.get(entrant, (0, 1))))
    if (table, key) == ("anytime", "wrong"):  # as in the scores, of all its runs
        runs = runs_of("scores", entrant, row)
    if key == "instances":
        names = {one.instance for one in runs_of(table, None, row)}
        names &= SCORED if table == "family-scores" else names
        assert sorted(one.instance for one in listed) == sorted(names)
        assert len(listed) == value(text)
        return
    if table == "outcomes":
        counts, adds, seeds = lambda one: one.run.outcome == key, 1, 1
    elif table == "unconfirmed":
        counts, adds, seeds = lambda one: one.run.status == row["Claim"], 1, 1
    elif table == "plays":
        counts, seeds = lambda one: row["Arm"] in one.run.plays, 1
        adds = (lambda one: one.run.plays[row["Arm"]]) if key == "plays" else None
    elif table == "instances":
        counts, adds = every, None
        if any(one.solved() for one in runs) and row["Instance"] not in OPTIMISED:
            mean = sum(one.cost(1) for one in runs) / seeds
            assert value(text.split()[0]) == pytest.approx(mean, abs=0.006)
        elif bounds := [one.run.objective for one in runs if one.run.objective]:
            assert value(text.split()[0]) == min(bounds)
    elif table == "anytime" and key != "wrong":
        counts, adds = every, None
    elif table == "options" and key not in COLUMNS:
        counts, adds = in_set, None
    else:
        counts, adds = COLUMNS["solved" if table == "families" else key]
    expected = list(filter(counts, runs))
    if entrant == "virtual best":  # where no run solves an instance, any one may stand for it
        listed, expected = (
            [o if o.solved() else o.instance for o in r] for r in (listed, expected)
        )
        amounts = [adds if adds in (1, None) else adds(one) for one in filter(counts, runs)]
    else:
        amounts = [adds if adds in (1, None) else adds(one) for one in listed]
    assert Counter(listed) == Counter(expected)
    if adds and not text.startswith("["):
        assert sum(amounts) / seeds == pytest.approx(value(text), abs=0.051)
    if table == "anytime" and key != "wrong" and not text.startswith("["):
        amounts = [value(one["Counts as"]) for one in shown]
        among = seeds if key.startswith("borda") else len(amounts)
        assert sum(amounts) / among == pytest.approx(value(text), abs=0.006)
        assert key != "gap" or amounts == pytest.approx([one.gap for one in listed], abs=0.001)
    if key in ("points", "plays"):
        assert [value(one["Counts as"]) for one in shown] == amounts


def pairs_ranked(instances):
    def p(a, b, seed):
        mine, theirs = (
            {i for i in instances if One(n, SEEDS[n][seed], i).solved()} for n in (a, b)
        )
        return min(len(mine - theirs), len(theirs - mine)) / max(len(mine), len(theirs), 1)

    values = [round(p(*pair, 0) + p(*pair, 1), 9) for pair in combinations(SEEDS, 2)]
    return [sum((other < one) + (other == one) / 2 for other in values) for one in values]


def check_sample(rho, row, shown):
    instances = {one["Instance"] for one in shown}
    assert len(instances) == len(shown) == value(row["Sample"])
    ranks = pairs_ranked(instances)
    own = correlation(ranks, pairs_ranked(INSTANCES)) if len(set(ranks)) > 1 else 0
    assert own == pytest.approx(value(rho), abs=0.001)


@pytest.mark.slow
def test_every_number_leads_to_exactly_what_it_counts(results, read, page_of, tmp_path):
    known = tmp_path / "known.csv"
    known.write_text("instance,objective\n" + "".join(f"{k},{v}\n" for k, v in KNOWN.items()))
    report = Report(results(RUNS, instances=INSTANCES), selection=Selection(best_known=known))
    cells = read(page_of(report, ["all"])).page.evaluate(FOLLOW_ALL)
    assert {cell["table"] for cell in cells} == set(TABLES)
    for cell in cells:
        table, key, label, row, text, shown = cell.values()
        if (table, label) == ("options", "Settings"):  # these are entrants, and no runs
            assert key is None
            continue
        try:
            key = key.removesuffix("-interval")
            if table in ("wrong", "records"):
                (run,) = shown
                assert all(run[name] == row[name] for name in ("Run", "Entrant", "Instance"))
            elif table == "samples":
                check_sample(row["Median"] if key == "size" else text, row, shown)
            elif "A" in row:
                check_pair(table, key, row, text, shown)
            else:
                check_runs(table, key, label, row, text, shown)
        except Exception as error:
            error.add_note(f"in {table}, under {label}: {row}")
            raise
