"""The levers that take turns with the rounds of an optimisation."""
