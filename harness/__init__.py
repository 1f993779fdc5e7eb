"""Everything around a solver: instance files, experiments, stored results and reports."""
