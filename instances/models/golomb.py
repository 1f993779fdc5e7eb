"""The shortest ruler with n marks whose distances all differ. Data: n."""

from itertools import combinations

from pycsp3 import AllDifferent, Increasing, VarArray, data, minimize, satisfy

n = data or 6

mark = VarArray(size=n, dom=range(n * n))

satisfy(
    mark[0] == 0,
    Increasing(mark, strict=True),
    AllDifferent(mark[j] - mark[i] for i, j in combinations(range(n), 2)),
)

minimize(mark[-1])
