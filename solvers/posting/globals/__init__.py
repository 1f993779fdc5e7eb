"""How each global constraint is posted. Importing a module registers its constraints."""

from solvers.posting.globals import aggregates as aggregates
