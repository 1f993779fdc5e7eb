"""The experiments of "An Analysis of the Configuration Space of the Maximal Constraint
Satisfaction Problem", by Belaidouni and Hao."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np

from harness.landscape import Landscape, load, survey
from harness.landscape.sampling import Counts, Sampler
from harness.studies.density_of_states.report import CLASSES, Sizes, document
from harness.studies.publishing import claim, publish
from harness.studies.request import Request
from solvers.errors import InputError

FULL = Sizes(instances=10, independent=10_000, walk=1_000_000, metropolis=500_000)
QUICK = Sizes(instances=1, independent=500, walk=30_000, metropolis=10_000)


def run(request: Request) -> str:
    if request.suite or request.time_limit is not None:
        raise InputError(
            "this study has its own instances and no time limit: for a file, use `arena landscape`"
        )
    claim(request.out)
    sizes = QUICK if request.quick else FULL
    if request.seeds:
        sizes = sizes._replace(instances=request.seeds)
    with ProcessPoolExecutor(request.jobs, get_context("fork")) as pool:
        surveys = pool.map(partial(_survey, sizes), CLASSES)
        each = {n: pool.map(partial(_visits, sizes, n), range(sizes.instances)) for n in CLASSES}
        landscapes = dict(zip(CLASSES, surveys, strict=True))
        visits = {name: np.array(list(found)) for name, found in each.items()}
    return publish(document(sizes, landscapes, visits), request.out)


def _survey(sizes: Sizes, name: str) -> Landscape:
    return survey(load(name), samples=sizes.metropolis)


def _visits(sizes: Sizes, name: str, seed: int) -> Counts:
    """Of one instance's costs: a row each for random samples, an N1 walk and an N2 walk."""
    sampler = Sampler(load(name, seed), seed)
    walks = [sampler.walk(sampler.start("random", 0), sizes.walk, n2)[1] for n2 in (False, True)]
    return np.array([sampler.independent(sizes.independent)[0], *walks])
