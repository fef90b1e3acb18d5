"""Figures of results and of the recovery bounds. They need the ``matplotlib`` extra.

Each ``draw_`` function takes `ax`, by default the axes of a new figure, and returns it. A
community has the colour that `community_color` gives it in every figure.
"""

from .alluvial import draw_alluvial
from .chains import draw_n_communities, draw_trace
from .colors import community_color
from .community_graph import draw_community_graph
from .levels import draw_levels
from .matrices import draw_coassignment, draw_connectivity
from .network import draw_communities
from .phases import draw_recovery_phases

__all__ = [
    "community_color",
    "draw_alluvial",
    "draw_coassignment",
    "draw_communities",
    "draw_community_graph",
    "draw_connectivity",
    "draw_levels",
    "draw_n_communities",
    "draw_recovery_phases",
    "draw_trace",
]
