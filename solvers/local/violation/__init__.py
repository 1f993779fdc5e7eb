"""Sets up weighted violation search: from a Problem to its graph of invariants."""
