"""Everything that an experiment can name."""

from solvers import configuration
from solvers.errors import InputError
from solvers.external import PEERS


def catalogue() -> dict[str, dict[str, str]]:
    """Names and one-line descriptions, by section. A missing peer says how to install it."""
    peers = {}
    for name, peer in PEERS.items():
        try:
            peer().command()
            peers[name] = peer.description
        except InputError as error:
            peers[name] = f"not available: {error}"
    return {**configuration.catalogue(), "peers": peers}
