"""What the paper leaves open: weights that are never forgotten, and arms that differ more."""

from dataclasses import replace

from harness.analysis import teams
from harness.analysis.resampling import Units, generator
from harness.document.parts import counted
from harness.experiment import EntrantTable
from harness.report.advice import predictors_table
from harness.report.contents import findings
from harness.studies.complementarity.plan import ARMS, uniform
from harness.studies.complementarity.recommendation import recommended
from harness.studies.complementarity.report import Findings, tested
from harness.studies.steps import HEURISTICS, Stages
from solvers.configuration.registry import REGISTRY

_FORGETFUL = {name for name in HEURISTICS if "flush" in REGISTRY["heuristic"][name].honours}


def kept_weights(stages: Stages) -> Findings:
    """Only the entrants with a heuristic that forgets are run again."""
    tables = {}

    def unflushed(config: str, *members: str) -> str:
        if not _FORGETFUL.intersection(members):
            return config
        tables[name := f"{config} unflushed"] = EntrantTable(config=config, options={"flush": 0})
        return name

    names = {name: unflushed(name, name) for name in HEURISTICS}
    mixes = {(names[a], names[b]): unflushed(x, a, b) for (a, b), x in uniform(HEURISTICS).items()}
    grid = stages.run(tables=tables).grid
    return tested("kept-weights", "With weights kept", grid, list(names.values()), mixes)


def other_arms(stages: Stages, screened: str) -> Findings:
    mixes = uniform(ARMS)
    report, held_out = recommended(stages, dict(mixes.items()), generator())
    grid, title = report.grid, "With arms that differ in value order and learning"
    found = tested("arms", title, grid, ARMS, mixes)
    comparison = teams.compared(grid, dict(mixes.items()))
    predictors = predictors_table(comparison, Units.of(grid).kind, measured=True)
    tables = found.tables | {"arms-predictors": predictors} | held_out.tables
    scope = f"{counted(grid.counted.sum(), 'instance')} screened for these arms"
    best, p = comparison.iloc[0], comparison.set_index("predictor").loc["p"]
    conclusions = [
        *findings.alarms(report),
        *found.conclusions,
        f"For these arms: {screened}",
        f"A pair's PAR2 is best predicted by {teams.PREDICTORS[best['predictor']]}: ρ is "
        f"{best['rho']:z.3f}, and that of p {p['rho']:z.3f}.",
        *held_out.conclusions,
    ]
    if Units.of(grid).kind == "instances":
        conclusions.append(
            "With so few families, these tests count instances, and speak only of those families."
        )
    return Findings(conclusions, {name: replace(x, scope=scope) for name, x in tables.items()})
