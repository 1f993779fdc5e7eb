"""A neighbourhood: arena solve FILE --set around=examples/worst_first.py:WorstFirst"""

from solvers.neighbourhoods import Neighbourhood


class WorstFirst(Neighbourhood):
    """Frees what lies around the objective's largest terms, give or take some chance."""

    def applies(self) -> bool:
        return bool(self.around.terms)

    def free(self, size: int) -> list[int]:
        around, draw = self.around, self.random.random
        cost = {n: int(around.solution[n]) * weight * draw() for n, weight in around.terms.items()}
        return around.grow(sorted(cost, key=cost.__getitem__, reverse=True), size)
