"""Sum time out of some periods of a network of units."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ...models.network import Network, as_matrix, build_network, pooled_exposure
from .units import sent_links


def pool(network: Network, units: NDArray[np.int64], groups: NDArray[np.int64]) -> Network:
    """The network with time summed out, and one node for each group of some periods' units.

    The groups are numbered in the order of the units.
    """
    n, sides = int(groups[-1]) + 1, 1 + network.directed
    rows, group_of = sent_links(network)[units], np.empty(len(network.strength), np.int32)
    group_of[units] = groups
    starts = rows.indptr[np.searchsorted(groups, np.arange(n + 1))]
    links = sparse.csr_array((rows.data, group_of[rows.indices], starts), shape=(n, n))
    links.sum_duplicates()
    # Each group keeps its exposure to everyone, now on one factor a side.
    totals = np.bincount(network.factors, network.exposure, network.n_factors)
    factor = np.arange(len(totals))
    met = totals[factor ^ network.directed, None] * np.eye(sides)[factor % sides]
    exposure = as_matrix(network.exposure, network.factors, network.factor_start, len(totals))
    reach = np.column_stack([np.bincount(groups, (exposure @ side)[units]) for side in met.T])
    pooled = pooled_exposure(reach / np.sqrt(reach[:, 0].sum() or 1))
    return build_network(links, pooled, bool(network.directed))
