"""The shortest schedule for tasks that share one crew. Data: a JSON file like project.json."""

from pycsp3 import Cumulative, Maximum, VarArray, data, minimize, satisfy

crew, tasks = data
horizon = sum(task.days for task in tasks)

start = VarArray(size=len(tasks), dom=range(horizon))

satisfy(
    [start[j] + tasks[j].days <= start[i] for i, task in enumerate(tasks) for j in task.after],
    Cumulative(
        origins=start,
        lengths=[task.days for task in tasks],
        heights=[task.workers for task in tasks],
    )
    <= crew,
)

minimize(Maximum(start[i] + task.days for i, task in enumerate(tasks)))
