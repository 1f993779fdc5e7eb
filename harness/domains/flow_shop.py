"""The permutation flow shop, for the least makespan."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import pairwise

from harness.domains.base import ProblemDomain, require_each_once
from harness.domains.text import Line
from harness.xcsp.limits import MalformedError, within
from solvers.local import job_order

MAX_JOBS = 2_000
MAX_MACHINES = 100
Times = Sequence[Sequence[int]]
_MACHINE = re.compile(r"(?i)\bm(?:achine)?[\W_]?[0-9]+\b")


class FlowShop(ProblemDomain):
    """`times` has a row for each job. A solution lists the jobs, numbered from 0."""

    title = "flow shop"
    climbers, mutations, ruins = job_order.CLIMBERS, job_order.MUTATIONS, job_order.RUINS

    def __init__(self, times: Times) -> None:
        within(len(times), MAX_JOBS, "jobs")
        within(len(times[0]), MAX_MACHINES, "machines")
        self.times = times

    def cost(self, values: Sequence[int]) -> int:
        require_each_once(values, range(len(self.times)), "job")
        free = [0] * len(self.times[0])
        for job in values:
            done = 0
            for machine, time in enumerate(self.times[job]):
                done = free[machine] = max(done, free[machine]) + time
        return free[-1]

    def start(self, seed: int) -> job_order.JobOrder:
        return job_order.JobOrder(self.times, seed)


def read_flow_shops(lines: Sequence[Line], warn: Callable[[str], None]) -> list[FlowShop]:
    """A bare table with a row for each machine, or any number of tables under their sizes."""
    rows = [line for line in lines if line.is_data]
    # Under a heading such as `M1 M2 M3`, the columns are the machines.
    headed = {
        row.number
        for above, row in pairwise(lines)
        if len(_MACHINE.findall(above.text)) == len(row.words) > 1
    }
    if len(rows) < 2:
        raise MalformedError("expected a TSPLIB or Solomon file, or a flow shop's processing times")
    width = len(rows[0].words)
    rows[-1] = _without_remains(rows, width, warn)
    among = [one for one in lines if rows[0].number < one.number < rows[-1].number]
    unbroken = all(line.is_data for line in among)
    if width > 5 or (unbroken and all(len(row.words) == width for row in rows)):
        for line in among:
            line.numbers()
        return [FlowShop(_bare(rows, width, rows[0].number in headed))]
    return [FlowShop(times) for times in _sized(rows, headed)]


def _without_remains(rows: Sequence[Line], jobs: int, warn: Callable[[str], None]) -> Line:
    """The last row. HyFlex's tables were written over longer files, whose remains follow the last
    time with no space between. Only fixed columns tell where that time ends."""
    last, ends = rows[-1], {row.indent + len(row.text) for row in rows[1:-1]}
    if len(rows) < 4 or len(ends) > 1 or len(last.words) <= 2 * jobs:
        return last
    cut = Line(last.number, last.text[: min(ends) - last.indent])
    if any(len(row.words) != jobs for row in (*rows[:-1], cut)):
        return last
    warn(f"line {last.number}: left out all after column {min(ends)}, where the other rows end")
    return cut


def _bare(rows: Sequence[Line], width: int, by_job: bool) -> Times:
    what = f"one for each {'machine' if by_job else 'job'}, as in the first row"
    table = [row.integers(width, what) for row in rows]
    if by_job:
        return table
    if 2 <= width <= 5 and sorted(table[0][:2]) == sorted([width, len(rows) - 1]):
        rows[0].fail("these may be sizes or times: put `processing times` above the times")
    if _counts(table[0]) or _counts([row[0] for row in table]):
        rows[0].fail(
            "the rows or columns are numbered: a flow shop has only processing times, "
            "a tour needs TSPLIB's keywords, and routing Solomon's headings"
        )
    return list(zip(*table, strict=True))


def _counts(numbers: list[int]) -> bool:
    return len(numbers) > 3 and any(numbers == list(range(at, at + len(numbers))) for at in (0, 1))


def _sized(rows: Sequence[Line], headed: Collection[int]) -> Iterator[Times]:
    while rows:
        header, rows = rows[0], rows[1:]
        if not (2 <= len(header.numbers()) <= 5 and rows):
            header.fail("expected the numbers of jobs and of machines, and then their times")
        jobs, machines = Line(header.number, " ".join(header.words[:2])).integers()
        if not jobs * machines:
            header.fail("a flow shop needs a job and a machine")
        first = rows[0].numbers()
        paired = len(first) == 2 * machines and first[::2] in (
            list(range(machines)),
            list(range(1, machines + 1)),
        )
        by_job = paired or (
            len(first) == machines and (machines != jobs or rows[0].number in headed)
        )
        count, width = (jobs, len(first)) if by_job else (machines, jobs)
        what = f"line {header.number} gives {jobs} jobs and {machines} machines"
        table = [row.integers(width, what) for row in rows[:count]]
        if len(table) < count:
            header.fail(f"expected {count} rows of times, not {len(table)}: is the file cut short?")
        for row, numbers in zip(rows, table, strict=False):
            if paired and numbers[::2] != first[::2]:
                row.fail("the jobs visit the machines in different orders, so this is no flow shop")
        yield (
            [row[1::2] if paired else row for row in table]
            if by_job
            else list(zip(*table, strict=True))
        )
        rows = rows[count:]
