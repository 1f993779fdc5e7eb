"""The problem model, the native solver and the adapters for other solvers."""
