"""How each global constraint is posted. Importing a module registers its constraints."""

from solvers.posting.globals import aggregates as aggregates
from solvers.posting.globals import all_different as all_different
from solvers.posting.globals import bin_packing as bin_packing
from solvers.posting.globals import cardinality as cardinality
from solvers.posting.globals import channel as channel
from solvers.posting.globals import circuit as circuit
from solvers.posting.globals import count as count
from solvers.posting.globals import cumulative as cumulative
from solvers.posting.globals import element as element
from solvers.posting.globals import extremum_arg as extremum_arg
from solvers.posting.globals import lex as lex
from solvers.posting.globals import logic as logic
from solvers.posting.globals import n_values as n_values
from solvers.posting.globals import no_overlap as no_overlap
from solvers.posting.globals import precedence as precedence
from solvers.posting.globals import regular as regular
