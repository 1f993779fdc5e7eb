"""The paper's second proposal: networks trained on random instances meet structured ones."""

from collections.abc import Iterator, Mapping

import pandas as pd

from harness.document.parts import ResultColumn, ResultTable
from harness.studies.classic.given import listed
from harness.studies.classic.notebook import Notebook
from harness.studies.classic.suites import Suite
from harness.training.result.measures import BEST
from solvers.trained import Trained


def compare(
    notebook: Notebook, networks: Mapping[str, Trained], sets: Mapping[str, Suite]
) -> Iterator[str]:
    """Compares each network with the orders that it chooses among, and yields the conclusion."""
    if not sets:
        return
    files = {name: {"config": notebook.trained_file(name)} for name in networks}
    orders = dict.fromkeys(order for one in networks.values() for order in one.choices)
    rows = []
    for name, suite in sets.items():
        costs = notebook.run(name, suite, [*orders, *files], **files)
        for network, trained in networks.items():
            table = costs.measures(trained.choices).set_index("entrant")
            rows.append(
                {"set": name, "entrant": network, "instances": len(suite)}
                | table.to_dict("index")[network]
                | {"single": table.index[0], "single_cost": table["cost"].iloc[0]}
                | {"best_cost": table["cost"][BEST]}
            )
    frame = pd.DataFrame(rows)
    columns = [
        ResultColumn("set", "Set", "text"),
        ResultColumn("entrant", "Method", "text"),
        ResultColumn("solved", "Solved"),
        ResultColumn("cost", "Mean checks", "amount"),
        ResultColumn("w_mean", "W(mean)", "share"),
        ResultColumn("r_mean", "R(mean), by instance", "share"),
        ResultColumn("r_total", "R(mean), in total", "share"),
        ResultColumn("single", "Best single", "text"),
        ResultColumn("single_cost", "Its checks", "amount"),
        ResultColumn("best_cost", BEST, "amount"),
    ]
    note = (
        "Each chosen network against its own choices. A run that reaches the limit counts as the "
        "limit. The sets composed, colouring and radiolink are generated in the image of real ones."
    )
    notebook.tables["structured"] = ResultTable(
        "The chosen networks on structured instances", frame, columns, note, scope=listed(sets)
    )
    yield (
        f"In {len(frame)} trials of a chosen network on a structured set, it needed fewer checks "
        f"than the mean of its orders in {(frame['r_total'] > 0).sum()}, and than the best of them "
        f"in {(frame['cost'] < frame['single_cost']).sum()}."
    )
