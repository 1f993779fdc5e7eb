"""k copies of each of 1..n in a row, with v places between the copies of v. Data: k, n."""

from pycsp3 import AllDifferent, VarArray, data, satisfy

k, n = data or (2, 8)

# the position of each copy of each number
at = VarArray(size=[n, k], dom=range(k * n))

satisfy(
    AllDifferent(at),
    [at[v][copy + 1] == at[v][copy] + v + 2 for v in range(n) for copy in range(k - 1)],
)
