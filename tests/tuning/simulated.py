"""A race against costs that are made up, so that it takes no time and the truth is known."""

import json
from math import exp, log
from random import Random

from harness.experiment import EntrantTable
from harness.store.records import Ending
from harness.tuning.costs import Seen
from harness.tuning.race import Race, Task
from harness.tuning.record import DEFAULT, Record

LIMIT = 100.0


def task_of(tune, default, instances=30, seeds=(0,), held_out=0):
    def identify(values):
        return DEFAULT if values == default else json.dumps(values)

    space = EntrantTable(tune=tune).tune
    return Task(space, default, identify, instances, seeds, LIMIT, held_out)


def timed(slowness, noise=0.3):
    """Runs of about a second times `slowness(values)`, on instances of different hardness."""

    def run(request):
        luck = Random(f"{request.candidate.key} {request.case}").gauss(0, noise)
        hardness = Random(request.instance).gauss(0, 0.7)
        needs = exp(log(slowness(request.candidate.values)) + hardness + luck)
        cap = min(request.cap, request.cpu_s)
        if needs <= min(cap, LIMIT):
            return Seen(Ending.SOLVED, needs, needs, True)
        return Seen(Ending.TIMEOUT, min(cap, LIMIT), min(cap, LIMIT), capped=cap < LIMIT)

    return run


def raced(task, run, budget, *, seed=0, workers=1, record=None):
    """Returns the race, and each request with what came of it."""
    task = task._replace(workers=workers)
    race, running, log, order = Race(task, budget, seed, record or Record()), [], [], Random(seed)
    while True:
        while len(running) < workers and (request := race.next()):
            running.append(request)
        if not running:
            race.close()
            return race, log
        request = running.pop(order.randrange(len(running)))
        log.append((request, run(request)))
        race.hear(*log[-1])
