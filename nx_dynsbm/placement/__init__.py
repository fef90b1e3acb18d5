"""The communities of nodes that a fit has not seen."""

from .place import NEW, place_new_nodes

__all__ = ["NEW", "place_new_nodes"]
