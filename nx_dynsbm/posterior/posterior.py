"""The posterior distribution over partitions."""

from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Any

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from .._extras import import_extra
from .._memory import require_memory
from ..layers import LayerStack
from ..sampler.samples import Samples
from . import parameters, prediction
from .cover import Cover
from .diagnostics import Diagnostics
from .lookup import Positions
from .runs import flatten
from .strays import Strays, no_strays
from .summary import Summary
from .votes import vote_table


class Posterior:
    """What the draws say beyond one partition. It is the ``posterior`` of a result.

    Communities are in the order of the result's list. Everything is computed on first use.

    Attributes
    ----------
    nodes : list
        The order of nodes in every array.
    traces : dict
        Quantities that do not depend on labels, each of shape ``(chains, draws)``.
    diagnostics : Diagnostics
        ``rhat``, ``ess``, ``agreement`` and ``converged``.
    stack : LayerStack
        The snapshots that were fitted.
    summary : Summary
        The point estimate as arrays over `nodes`: ``labels`` and ``confidence``.
    layer_weights : dict
        How much each layer counted, by time. The mean is 1.
    sampled : list of int
        The communities that `connectivity`, `proportions` and `membership_probabilities` cover,
        as ascending indices into the result. The others are lone nodes and small components.
    """

    def __init__(
        self,
        stack: LayerStack,
        samples: Samples,
        summary: Summary,
        turnover: bool = False,
        *,
        layer_weights: Iterable[float] | None = None,
        strays: Strays | None = None,
        labels: NDArray[np.int32] | None = None,
    ) -> None:
        """`samples` and `summary` leave out the `strays`, and `labels` covers all nodes."""
        self.nodes = stack.nodes
        self.traces = samples.traces
        self.diagnostics = Diagnostics(samples.traces, summary)
        self.stack = stack
        weights = [1.0] * len(stack) if layer_weights is None else layer_weights
        self.layer_weights = dict(zip(stack.times, weights, strict=True))
        self._samples = samples
        self._turnover = turnover
        self._cover = Cover(summary, strays or no_strays(len(stack.nodes)), labels)
        self.sampled: list[int] = self._cover.communities.tolist()
        self.summary = summary._replace(
            labels=self._cover.labels, confidence=self._cover.confidence
        )

    @cached_property
    def draws(self) -> NDArray[np.integer]:
        """The sampled partitions, ``(chains, draws, nodes)``.

        A community that matches one of the result carries its index, and others a higher one.
        """
        return self._cover.draws(self._samples.labels)

    def coassignment(self, u: Hashable, v: Hashable) -> float:
        """Return the probability that nodes `u` and `v` share a community."""
        pair = self._positions.of([u, v])
        return float(self._of_pairs(pair[:1], pair[1:])[0])

    def coassignment_matrix(self, nodes: Iterable[Hashable] | None = None) -> NDArray[np.float64]:
        """Return the co-assignment of all pairs of `nodes`, by default of all nodes, in order.

        Raises
        ------
        ValueError
            If the matrix would not fit in memory.
        """
        units = np.arange(len(self.nodes)) if nodes is None else self._positions.of(nodes)
        return self._cover.matrix(flatten(self._samples.labels), units)

    def coassignment_graph(self, threshold: float) -> nx.Graph:
        """Return a graph of all nodes that joins the pairs at or above a co-assignment.

        Edges have the attribute ``coassignment``, and nodes ``community`` and
        ``community_confidence``. A firm community becomes a clique, so the graph can be large.

        Raises
        ------
        ValueError
            If `threshold` is not in (0, 1], or the graph would not fit in memory.
        """
        if not 0 < threshold <= 1:
            raise ValueError(f"threshold must be above 0 and at most 1, not {threshold!r}.")
        summary, name = self.summary, self.nodes.__getitem__
        pairs = self._cover.pairs_above(flatten(self._samples.labels), threshold)
        first, second, probability = (column.tolist() for column in pairs)
        G = nx.Graph()
        G.add_nodes_from(
            (node, {"community": community, "community_confidence": confidence})
            for node, community, confidence in zip(
                self.nodes, summary.labels.tolist(), summary.confidence.tolist(), strict=True
            )
        )
        edges = zip(map(name, first), map(name, second), probability, strict=True)
        G.add_weighted_edges_from(edges, weight="coassignment")
        return G

    @cached_property
    def membership_probabilities(self) -> NDArray[np.float64]:
        """The probability of each `sampled` community for each node, ``(nodes, communities)``.

        Rows sum to 1, or to 0 for the members of other communities. A draw that puts a node in a
        community with no match in the result counts evenly towards all.
        """
        draws, communities = self.summary.alignment.host.shape
        require_memory(
            16.0 * len(self.nodes) * communities,
            f"A table of {len(self.nodes):,} nodes by {communities:,} communities",
            "The result's confidence has each node's probability for its own community.",
        )
        votes = vote_table(self.summary.runs, self._cover.alignment)
        shares = (votes[:, :-1] + votes[:, -1:] / max(communities, 1)) / draws
        return self._cover.probabilities(shares)

    @cached_property
    def n_communities(self) -> dict[int, float]:
        """The probability of each count of non-empty sampled communities, by rising count."""
        trace = self.traces["n_communities"]
        counts, draws = np.unique(trace.astype(int), return_counts=True)
        return dict(zip(counts.tolist(), (draws / trace.size).tolist(), strict=True))

    @cached_property
    def connectivity(self) -> NDArray[np.float64]:
        """The posterior mean rate from each `sampled` community (row) to each (column).

        Under ``bernoulli`` and ``diagonally_dominant`` a rate is a link probability per snapshot.
        Under the other models it is a multiple of what the nodes' strengths alone predict.
        """
        return parameters.connectivity(self._samples, self._cover.alignment, parameters.mean)

    def connectivity_interval(self, prob: float = 0.95) -> tuple[NDArray, NDArray]:
        """Return the lower and the upper ends of central credible intervals for `connectivity`."""
        ends = parameters.interval(prob)
        lower, upper = parameters.connectivity(self._samples, self._cover.alignment, ends)
        return lower, upper

    @cached_property
    def proportions(self) -> NDArray[np.float64]:
        """The posterior mean share of each `sampled` community. The shares sum to 1."""
        return parameters.proportions(self._samples, self._cover.alignment, parameters.mean)

    def proportions_interval(self, prob: float = 0.95) -> tuple[NDArray, NDArray]:
        """Return the lower and the upper ends of central credible intervals for `proportions`."""
        ends = parameters.interval(prob)
        lower, upper = parameters.proportions(self._samples, self._cover.alignment, ends)
        return lower, upper

    def edge_probability(self, pairs: Iterable[tuple[Hashable, Hashable]]) -> NDArray[np.float64]:
        """Return the chance that each pair ``(u, v)`` is linked in one further snapshot.

        In a directed network the link runs from ``u`` to ``v``. With ``turnover=True`` the chance
        supposes that both nodes are present. A node's link to itself has chance 0.
        """
        source, target = self._positions.of(_ends(pairs)).reshape(-1, 2).T
        chance = np.empty(len(source))
        first, second = self._cover.unit[source], self._cover.unit[target]
        sampled = (first >= 0) & (second >= 0)
        if sampled.any():
            chance[sampled] = self._predict(first[sampled], second[sampled])
        if not sampled.all():
            ends = source[~sampled], target[~sampled]
            chance[~sampled] = self._cover.strays.link_chance(self.stack, self._stray_totals, *ends)
        return np.where(source == target, 0, chance)

    def to_arviz(self) -> Any:
        """Return `traces` as the ``posterior`` group of an ``xarray.DataTree``, for ArviZ."""
        return import_extra("arviz").from_dict({"posterior": self.traces})

    def __repr__(self) -> str:
        (chains, draws, _), nodes = self._samples.labels.shape, len(self.nodes)
        state = "converged" if self.diagnostics.converged else "not converged"
        return f"<Posterior: nodes={nodes:,}, chains={chains}, draws={draws:,}, {state}>"

    def _of_pairs(self, first: NDArray[np.integer], second: NDArray[np.integer]) -> NDArray:
        return self._cover.of_pairs(first, second)

    def _predict(self, source: NDArray[np.intp], target: NDArray[np.intp]) -> NDArray[np.float64]:
        if not self._samples.poisson:
            return prediction.from_rates(self._samples, source, target)
        return self._from_counts(source, target)

    def _connectivity_of(self, rows: NDArray[np.intp]) -> NDArray[np.float64]:
        """These rows and columns of `connectivity`, without the cost of the others."""
        alignment = self._cover.alignment
        chosen = alignment._replace(host=alignment.host[:, rows])
        return parameters.connectivity(self._samples, chosen, parameters.mean)

    @cached_property
    def _stray_totals(self) -> NDArray[np.float64]:
        return self._cover.strays.totals(self.stack)

    @cached_property
    def _from_counts(self) -> prediction.FromCounts:
        stack = self._cover.strays.rest_of(self.stack)
        return prediction.FromCounts(self._samples, stack, self._turnover)

    @cached_property
    def _positions(self) -> Positions:
        return Positions(self.nodes, "any of the fitted snapshots")


def _ends(pairs: Iterable[tuple[Hashable, Hashable]]) -> Iterable[Hashable]:
    for pair in pairs:
        if isinstance(pair, str) or not hasattr(pair, "__len__") or len(pair) != 2:
            raise ValueError(f"pairs must hold pairs of nodes, as in [(u, v)], but has {pair!r}.")
        yield from pair
