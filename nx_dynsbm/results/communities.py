"""The result of `dynamic_sbm_communities`."""

from functools import cached_property
from typing import Any

import networkx as nx
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._checks import whole_number
from .._extras import import_extra
from ..layers import snapshots_of
from ..layers.forms import is_igraph
from ..posterior import Posterior
from ..storage.archive import FilePath
from . import tables
from .annotation import annotate, locate
from .assigning import AssignedCommunities, assign
from .hierarchy import Hierarchy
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
    levels : list of Communities
        Finer and coarser partitions, nested.
    settings : dict
        What decided the result, ready for JSON: the arguments under their own names, with a
        ``seed`` that replays the fit, then ``model_fields``, ``version``, and under ``chosen``
        the values that were chosen from the data.
    """

    def __init__(
        self, record: Record, posterior: Posterior | None = None, hierarchy: Hierarchy | None = None
    ) -> None:
        labels = record.labels if record.level is None else record.level
        super().__init__(record.stack.nodes, labels, "any of the fitted snapshots")
        self.settings, self._record = record.settings, record
        self.ids, self._next_id = record.level_ids()
        self._hierarchy = hierarchy or Hierarchy(record._replace(level=None))
        if posterior is not None:
            self.posterior = posterior

    @cached_property
    def posterior(self) -> Posterior:
        """Draws, co-assignment, rates, predictions and diagnostics, all at this level."""
        return self._hierarchy.posterior(self._labels)

    @cached_property
    def levels(self) -> list[Communities]:
        """At most 12 nested partitions, from finest to coarsest. This result is one of them.

        A coarser level's draws are the fit's, with communities joined. A finer level's come from
        a further fit inside each community, which runs on first use.

        Examples
        --------
        >>> import networkx as nx
        >>> from nx_dynsbm import dynamic_sbm_communities
        >>> communities = dynamic_sbm_communities(nx.ring_of_cliques(4, 8), seed=1)
        >>> [len(level) for level in communities.levels]
        [4, 3, 2]
        """
        return list(map(self._at, self._hierarchy.levels(self._labels)))

    def coarsen(self, K: int | None = None, *, min_size: int | None = None) -> Communities:
        """Join communities along the tree of `levels`, and return the result at that level.

        Parameters
        ----------
        K : int, optional
            The number of communities, up to this result's own. Components of the network are
            joined only when nothing else is left to join, and the smallest first.
        min_size : int, optional
            Smaller communities are joined to the linked neighbour with which they have the highest
            rate. One with no links to others stays as it is. With `K`, this comes second.

        Examples
        --------
        >>> import networkx as nx
        >>> from nx_dynsbm import dynamic_sbm_communities
        >>> communities = dynamic_sbm_communities(nx.ring_of_cliques(4, 8), seed=1)
        >>> len(communities.coarsen(3)), min(map(len, communities.coarsen(min_size=10))) >= 10
        (3, True)
        """
        if K is None and min_size is None:
            raise TypeError("coarsen needs K or min_size. `levels` lists ready-made choices.")
        labels = self._labels
        if K is not None:
            if whole_number("K", K, 1) > len(self):
                raise ValueError(
                    f"K is {K}, but there are only {len(self)} communities to join. "
                    "`levels[0]` is the finest level, and can be coarsened too."
                )
            labels = self._hierarchy.cut(labels, int(K))
        if min_size is not None:
            labels = self._hierarchy.without_small(labels, whole_number("min_size", min_size, 1))
        return self._at(labels)

    @cached_property
    def graph(self) -> nx.Graph:
        """A new graph: the union of the snapshots, with the attributes that `annotate` writes.

        An edge's ``weight`` is summed over snapshots, and nodes keep the user's attributes.
        """
        stack = self._record.stack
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
        annotate(targets, self._record.stack.node_key, prefix, extra)

    def restrict(self, G: Any) -> list[set[Any]]:
        """Return the partition of the nodes of `G` alone, in this order, without empty sets.

        Raises
        ------
        networkx.NodeNotFound
            If `G` has a node that was not fitted.
        """
        positions = locate(self, G, self._record.stack.node_key)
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
        save_communities(path, self._record, self.posterior._samples)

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
        positions = locate(self, g, self._record.stack.node_key)
        return igraph.VertexClustering(g, self._labels[positions].tolist())

    def to_pandas(self, rows: str = "nodes") -> Any:
        """Return a DataFrame with a row for each node, community or layer.

        Parameters
        ----------
        rows : {"nodes", "communities", "layers"}
            "nodes" has ``node``, ``community``, ``confidence`` and ``community_id``.

            "communities" has ``community``, ``community_id``, ``size``, ``inside``,
            ``expected_inside``, the mean ``confidence``, and ``parent``, which is the index in the
            next of `levels`, and is missing in the last.

            "layers" has ``time``, ``edges``, ``inside``, ``expected_inside``, ``weight``, and
            ``negative_weight`` if any layer is signed.

            ``inside`` is the share of the row's positive weight that stays within communities,
            and ``expected_inside`` is the share that the nodes' strengths alone would put there.
        """
        if rows not in ("nodes", "communities", "layers"):
            raise ValueError(f"rows must be 'nodes', 'communities' or 'layers', not {rows!r}.")
        pandas = import_extra("pandas")
        stack, labels, chosen = self._record.stack, self._labels, self.settings["chosen"]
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
                "parent": pandas.array(self._hierarchy.parents(labels), "Int64"),
            }
        return pandas.DataFrame(columns)

    @property
    def _confidence(self) -> NDArray[np.float64]:  # type: ignore[override]
        return self.posterior.summary.confidence

    def _at(self, labels: NDArray[np.int32]) -> Communities:
        if np.array_equal(labels, self._labels):
            return self
        level = None if np.array_equal(labels, self._record.labels) else labels
        return Communities(self._record._replace(level=level), hierarchy=self._hierarchy)

    def _coassignment(self, first: NDArray[np.intp], second: NDArray[np.intp]) -> NDArray:
        return self.posterior._of_pairs(first, second)
