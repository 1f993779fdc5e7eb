"""The method of "A priori knowledge for learning combinations of heuristics in CSPs".

Paparrizou, Sioutis, Thomas and Bessiere hold that two heuristics gain from taking turns when each
solves instances that the other does not. This runs their experiments, then tests that claim.
"""

from dataclasses import replace

from harness.analysis.power import power_in_words
from harness.experiment.suite import find_sources
from harness.report.follow_up import POLICIES, mix
from harness.store.writer import Writer
from harness.studies.complementarity.beyond import kept_weights, other_arms
from harness.studies.complementarity.plan import ARMS, CONTROLS, UNIFORM, extreme_pairs, more_arms
from harness.studies.complementarity.report import PRIMARY, document
from harness.studies.complementarity.screening import kept, screen
from harness.studies.publishing import WITH_PAGE, publish
from harness.studies.request import Request
from harness.studies.steps import DEMO_CPU_S, DEMO_SUITE, HEURISTICS, Stages, standalone
from harness.terminal import say
from solvers.errors import InputError
from solvers.support.build import require_compiled

# Some 85 entrants that time out on all of these need 255 s of one core.
QUICK_INSTANCES, QUICK_CPU_S = 12, 0.25


def run(request: Request) -> str:
    out, suite, time_limit = request.out, request.suite, request.time_limit
    seeds = request.seeds or 1
    if time_limit is None:
        if suite and not request.quick:
            raise InputError("say how many CPU seconds a run gets, with --time-limit")
        time_limit = QUICK_CPU_S if request.quick else DEMO_CPU_S
    experiment = standalone(suite or [str(DEMO_SUITE)], time_limit, seeds)
    require_compiled()  # refusals come before the folder is made
    if len(find_sources(experiment)) > QUICK_INSTANCES and request.quick:
        experiment = experiment.model_copy(update={"sample": QUICK_INSTANCES})

    with Writer(out):  # a results folder, before it gets others inside it
        pass
    screening = screen(experiment, ARMS, out / "screening", request.jobs)
    paper, arms = (kept(screening, names, experiment) for names in (HEURISTICS, ARMS))
    say(PRIMARY)
    for title, part in ("The paper's heuristics", paper), ("The other arms", arms):
        say(" ".join([f"{title}.", part.words, *power_in_words(part.grid, seeds)]))

    stages = Stages(paper.experiment, out, request.jobs)
    pairs = extreme_pairs(stages.run().grid)
    paired = stages.run(*(mix(policy, *pair) for policy in POLICIES for pair in pairs.values()))
    bandits = more_arms(paired.grid, pairs)
    report = stages.run(*bandits, *UNIFORM.values(), tables=CONTROLS)
    findings = document(report, pairs, bandits, paper.words)
    publish(replace(findings, charts=dict), out)  # the rest takes as long again
    others = other_arms(Stages(arms.experiment, out / "arms", request.jobs), arms.words)
    weights = kept_weights(stages)
    conclusions = [*findings.conclusions, *weights.conclusions, *others.conclusions]
    tables = {**findings.tables, **weights.tables, **others.tables}
    return publish(replace(findings, conclusions=conclusions, tables=tables), out, WITH_PAGE)
