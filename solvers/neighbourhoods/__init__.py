"""Neighbourhoods of a solution. Each acts once a search around it, so they are not compiled."""

from solvers.neighbourhoods.base import Around, Neighbourhood

__all__ = ["Around", "Neighbourhood"]
