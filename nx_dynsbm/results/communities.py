"""The result of `dynamic_sbm_communities`."""

from functools import cached_property
from typing import Any

import networkx as nx
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._extras import import_extra
from ..layers import snapshots_of
from ..layers.forms import is_igraph
from ..posterior import Posterior
from ..storage.archive import FilePath
from . import tables
from .annotation import annotate, locate
from .assigning import AssignedCommunities, assign
from .partition import Partition
from .record import Record
from .report import describe_communities
from .saving import save_communities


class Communities(Partition):
    """A list of non-empty sets of nodes, largest first, that covers every snapshot's nodes.

    It goes wherever the result of `networkx.community.louvain_communities` goes. Its other
    members describe the list as it was returned, and do not follow changes made to it.

    Attributes
    ----------
    membership : dict
        The index of each node's community.
    ids : list
        Runs parallel to the list: 0, 1, 2 and so on, unless ``init`` or ``fixed`` gave others.
    community_id : dict
        The id of each node's community.
    confidence : dict
        The posterior probability of each node's community.
    posterior : Posterior
        Draws, co-assignment, rates, predictions and diagnostics.
    settings : dict
        What decided the result, ready for JSON: the arguments under their own names, with a
        ``seed`` that replays the fit, then ``model_fields``, ``version``, and under ``chosen``
        the values that were chosen from the data.
    """

    def __init__(self, record: Record, posterior: Posterior | None = None) -> None:
        posterior = posterior or record.posterior()
        super().__init__(posterior.nodes, posterior.summary, 0, "any of the fitted snapshots")
        self.posterior, self.settings = posterior, record.settings
        self.ids, self._next_id = list(record.ids), record.next_id
        self._record = record

    @cached_property
    def graph(self) -> nx.Graph:
        """A new graph: the union of the snapshots, with the attributes that `annotate` writes.

        An edge's ``weight`` is summed over snapshots, and nodes keep the user's attributes.
        """
        stack = self.posterior.stack
        G = nx.DiGraph() if stack.directed else nx.Graph()
        G.add_nodes_from((node, stack.node_attributes.get(node, {})) for node in stack.nodes)
        self.annotate(G)
        # Co-assignment is quicker from these arrays than from the finished graph's edges.
        summed = stack.summed().tocoo() if stack.directed else sparse.triu(stack.summed())
        together = self._coassignment(summed.row, summed.col)
        columns = summed.row, summed.col, summed.data, together
        G.add_edges_from(
            (stack.nodes[u], stack.nodes[v], {"weight": weight, "coassignment": probability})
            for u, v, weight, probability in zip(*(c.tolist() for c in columns), strict=True)
        )
        return G

    def annotate(self, graphs: Any, *, prefix: str = "", matrix: bool = False) -> None:
        """Write the result on graphs, as plain attributes.

        Nodes get ``community`` (the index), ``community_id`` and ``community_confidence``, edges
        ``coassignment``, and the graph ``n_communities``.

        Parameters
        ----------
        graphs : graph, iterable of graphs or mapping from time to graph
            NetworkX or igraph graphs. They may have any edges, and any of the fitted nodes.
        prefix : str
            Put before every name, such as ``"sbm_"``, to spare attributes of the same name.
        matrix : bool
            Also write the graph attributes ``coassignment_matrix`` and ``coassignment_nodes``,
            for all fitted nodes. A graph that has them cannot be exported.

        Raises
        ------
        networkx.NodeNotFound
            If a graph has a node that was not fitted. Nothing is written then.
        """
        extra: dict[str, Any] = {}
        if matrix:
            extra["coassignment_matrix"] = self.posterior.coassignment_matrix()
            extra["coassignment_nodes"] = list(self.posterior.nodes)
        targets = ((self, graph) for _, graph in snapshots_of(graphs))
        annotate(targets, self.posterior.stack.node_key, prefix, extra)

    def restrict(self, G: Any) -> list[set[Any]]:
        """Return the partition of the nodes of `G` alone, in this order, without empty sets.

        Raises
        ------
        networkx.NodeNotFound
            If `G` has a node that was not fitted.
        """
        positions = locate(self, G, self.posterior.stack.node_key)
        groups: dict[int, set[Any]] = {}
        for position, label in zip(
            positions.tolist(), self._labels[positions].tolist(), strict=True
        ):
            groups.setdefault(label, set()).add(self._nodes[position])
        return [groups[label] for label in sorted(groups)]

    def assign(self, graphs: Any) -> AssignedCommunities:
        """Place the nodes of further graphs, without fitting again or changing this result.

        Fitted nodes stay where they are. New ones are placed by their edges in `graphs`, given the
        fit's rates. Those with no path to a fitted node get a new id for each component.

        Parameters
        ----------
        graphs : graph, iterable of graphs, mapping from time to graph, or LayerStack
            Snapshots like the fitted ones, with any fitted and new nodes.

        Returns
        -------
        list of sets
            The nodes of `graphs`, with ``ids``, ``community_id``, ``membership`` and
            ``confidence``.
        """
        return assign(self.posterior, self.ids, self._next_id, self.settings, graphs)

    def summary(self) -> str:
        """Describe the data, the model, the settings and the findings, for a methods section."""
        return describe_communities(self._record, self.posterior)

    def save(self, path: FilePath) -> None:
        """Write the whole result to one ``.npz`` file at `path`, which `nx_dynsbm.load` reads.

        A write that fails leaves an earlier file whole. Nodes, times, ids and node attributes may
        be numbers, strings, dates, durations or tuples of these. Other attributes are left out,
        with a warning.

        Raises
        ------
        TypeError
            If a node, a time or an id is of another type.
        """
        save_communities(path, self._record)

    def to_igraph(self, g: Any) -> Any:
        """Return an `igraph.VertexClustering` of `g`, whose clusters have this list's indices.

        A community with no vertex in `g` leaves its cluster empty.

        Raises
        ------
        networkx.NodeNotFound
            If `g` has a vertex that was not fitted.
        """
        igraph = import_extra("igraph")
        if not is_igraph(g):
            raise TypeError(
                f"g must be an igraph.Graph, not {type(g).__name__}. "
                "igraph.Graph.from_networkx converts a NetworkX graph."
            )
        positions = locate(self, g, self.posterior.stack.node_key)
        return igraph.VertexClustering(g, self._labels[positions].tolist())

    def to_pandas(self, rows: str = "nodes") -> Any:
        """Return a DataFrame with a row for each node, community or layer.

        Parameters
        ----------
        rows : {"nodes", "communities", "layers"}
            "nodes" has ``node``, ``community``, ``confidence`` and ``community_id``.

            "communities" has ``community``, ``community_id``, ``size``, ``inside``,
            ``expected_inside`` and the mean ``confidence``.

            "layers" has ``time``, ``edges``, ``inside``, ``expected_inside``, ``weight``, and
            ``negative_weight`` if any layer is signed.

            ``inside`` is the share of the row's positive weight that stays within communities,
            and ``expected_inside`` is the share that the nodes' strengths alone would put there.
        """
        if rows not in ("nodes", "communities", "layers"):
            raise ValueError(f"rows must be 'nodes', 'communities' or 'layers', not {rows!r}.")
        pandas = import_extra("pandas")
        stack, labels, chosen = self.posterior.stack, self._labels, self.settings["chosen"]
        if rows == "layers":
            return pandas.DataFrame(tables.layer_columns(stack, labels, chosen))
        ids = tables.exact_column(pandas, self.ids)
        if rows == "nodes":
            columns = {
                "node": tables.exact_column(pandas, self._nodes),
                "community": labels.astype(int),
                "confidence": self._confidence,
                "community_id": ids.take(labels),
            }
        else:
            sizes = np.bincount(labels)
            columns = {
                "community": np.arange(len(sizes)),
                "community_id": ids,
                "size": sizes,
                **tables.community_columns(stack, labels, chosen),
                "confidence": np.bincount(labels, self._confidence) / sizes,
            }
        return pandas.DataFrame(columns)

    def _coassignment(self, first: NDArray[np.intp], second: NDArray[np.intp]) -> NDArray:
        return self.posterior._of_pairs(first, second)
