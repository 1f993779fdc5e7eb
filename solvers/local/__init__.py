"""The hot parts of local search, compiled. `solvers.maxcsp` sets them up."""
