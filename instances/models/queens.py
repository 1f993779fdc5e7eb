"""n queens, none attacking another. Data: n. Variant `pairs` has only binary constraints."""

from itertools import combinations

from pycsp3 import AllDifferent, VarArray, abs, data, satisfy, variant

n = data or 8

# the column of each row's queen
q = VarArray(size=n, dom=range(n))

if variant("pairs"):
    satisfy((q[i] != q[j]) & (abs(q[i] - q[j]) != j - i) for i, j in combinations(range(n), 2))
else:
    satisfy(
        AllDifferent(q),
        AllDifferent(q[i] + i for i in range(n)),
        AllDifferent(q[i] - i for i in range(n)),
    )
