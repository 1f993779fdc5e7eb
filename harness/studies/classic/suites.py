"""The thesis's instance sets, and how large a study makes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

from harness.suites.generators import Spec, specs

MODELS = ("B", "F", "RB", "J")
VARIABLE_ORDERS = ("mrv", "rho", "ens", "kappa", "mxc", "mfd", "mbd", "fbz", "bbz")
VALUE_ORDERS = ("mnc", "freq", "mpc")
PAIR = ("mbd", "fbz")
ALL_ORDERS = tuple(f"{x}+{value}" for x in VARIABLE_ORDERS for value in VALUE_ORDERS)

Suite = Sequence[Spec] | Sequence[Path]


@dataclass(frozen=True)
class GridSteps:
    """Steps over (0, 1] of density and tightness, and the instances at each point."""

    p1_step: float
    p2_step: float
    count: int

    def of(self, model: str, n: int = 20, seed: int = 0) -> list[Spec]:
        p1, p2 = (f"{step}:1:{step}" for step in (self.p1_step, self.p2_step))
        return specs(model, n=n, m=10, p1=p1, p2=p2, count=self.count, seed=seed)

    def __str__(self) -> str:
        return f"p1 by {self.p1_step:g}, p2 by {self.p2_step:g}, {self.count} a point"


def diagonal(count: int) -> list[Spec]:
    return [s for model in MODELS for s in specs(model, p1="0.05:1:0.05", p2="p1", count=count)]


def training_set(seed: int = 1) -> list[Spec]:
    axis = "0.2:0.8:0.2"
    return [spec for model in MODELS for spec in specs(model, p1=axis, p2=axis, seed=seed)]


def validation_set() -> list[Spec]:
    return training_set(seed=4)


def hard_set(count: int) -> list[Spec]:
    """Along κ = 1 from p1 = 0.2 to 1, the models taking turns."""
    densities = [round(0.2 + 0.8 * k / (count - 1), 3) for k in range(count)]
    pairs = zip(cycle(MODELS), densities)
    return [spec for model, p1 in pairs for spec in specs(model, p1=p1, kappa=1, seed=2)]


def structured_sets(count: int) -> dict[str, Suite]:
    """`count` instances of each of three sizes, in the image of the public series."""
    sizes = [(30, 3), (40, 4), (30, 6)]
    return {
        "composed": specs("composed", forced=True, count=3 * count),
        "colouring": [
            s for n, m in sizes for s in specs("colouring", n=n, m=m, kappa=1.1, count=count)
        ],
        "radiolink": specs("radiolink", n=[28, 32, 36], p1=0.5, gap=14, count=count),
    }
