"""The object that NetworkX dispatches to."""

from typing import Any

import networkx as nx

from . import quality
from .graph import BackendGraph
from .info import FUNCTIONS


class BackendInterface:
    """The functions of the backend `dynsbm`, and the hooks that NetworkX asks of a backend."""

    is_partition = staticmethod(quality.is_partition)
    modularity = staticmethod(quality.modularity)
    partition_quality = staticmethod(quality.partition_quality)

    @staticmethod
    def can_run(name: str, args: tuple, kwargs: dict[str, Any]) -> bool | str:
        """True, or the reason for declining a call."""
        return name in FUNCTIONS or f"dynsbm serves only {', '.join(FUNCTIONS)}"

    @staticmethod
    def convert_from_nx(G: nx.Graph, *args: Any, **kwargs: Any) -> BackendGraph:
        """Wrap `G`, and keep the wrapper out of NetworkX's cache."""
        # NetworkX warns whenever it reuses a conversion. It has already looked up the dict in
        # which it will store this one, so detaching that dict leaves nothing to reuse.
        cache = getattr(G, "__networkx_cache__", None) or {}
        cache.get("backends", {}).pop("dynsbm", None)
        return BackendGraph(G)

    @staticmethod
    def convert_to_nx(result: Any, *, name: str | None = None) -> Any:
        """The NetworkX graph behind a backend graph. Other results pass unchanged."""
        return result.original if isinstance(result, BackendGraph) else result
