"""Read and validate graphs, matrices and tables, and hand them on as arrays."""

from .forms import snapshots_of
from .from_igraph import vertex_names
from .stack import Edges, LayerStack

__all__ = ["Edges", "LayerStack", "snapshots_of", "vertex_names"]
