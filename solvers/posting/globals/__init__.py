"""How each global constraint is posted. Importing a module registers its constraints."""

from solvers.posting.globals import aggregates as aggregates
from solvers.posting.globals import bin_packing as bin_packing
from solvers.posting.globals import circuit as circuit
from solvers.posting.globals import cumulative as cumulative
from solvers.posting.globals import lex as lex
from solvers.posting.globals import logic as logic
from solvers.posting.globals import no_overlap as no_overlap
from solvers.posting.globals import precedence as precedence
from solvers.posting.globals import regular as regular
