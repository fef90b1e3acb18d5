"""Networks made from a network of units: rescaled by period, pooled along paths, or cut out."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ...models.network import Network, as_matrix, build_network, with_foes
from ...models.observe import Values
from .units import Paths


def rescaled(
    network: Network, paths: Paths, weights: Values, rates: Values | float = 1.0
) -> Network:
    """Multiply each period's log-likelihood by its weight, and all its means by its rate."""
    links, exposure = _sent(network), network.exposure_matrix().copy()
    links.data *= weights[paths.period].repeat(np.diff(links.indptr))
    exposure.data *= np.sqrt(weights * rates)[exposure.indices // width(network, paths)]
    links.eliminate_zeros()
    exposure.eliminate_zeros()
    return build_network(links, exposure, bool(network.directed))


def with_penalties(
    network: Network,
    paths: Paths,
    sides: NDArray[np.bool_] | None,
    parts: list[tuple[Network, Values, Values]],
) -> Network:
    """Add terms that count against sharing a community, in the form of the network's foes.

    Each part is a network, and by period what its links cost and its exposure earns inside.
    """
    n, flip = len(paths.node), sides is not None
    factor = paths.period if sides is None else 2 * paths.period + sides
    links, squares = sparse.csr_array((n, n)), np.zeros(n)
    for part, costs, earnings in parts:
        nats = part.weights * costs[paths.period].repeat(np.diff(part.indptr))
        links = links + as_matrix(nats, part.neighbours, part.indptr, n)
        # A unit's foes have one factor, which keeps its exposure to everyone.
        reach = part.total_exposure
        volume = np.maximum(np.bincount(factor, reach), 1e-300)[factor]
        squares += earnings[paths.period] * reach**2 / volume
    network = with_foes(network, links, 1.0, factor, flip)
    return network._replace(foe_exposure=np.sqrt(squares)) if network.signed else network


def pooled(network: Network, groups: NDArray[np.int64]) -> Network:
    """The network with a node for each group of consecutive units. They count from 0 in order."""
    n, sent = int(groups[-1]) + 1, _sent(network)
    first = np.searchsorted(groups, np.arange(n + 1))
    layout = sent.data, groups.astype(np.int32)[sent.indices], sent.indptr[first]
    links = sparse.csr_array(layout, shape=(n, n))
    links.sum_duplicates()
    start = network.factor_start[first]
    exposure = as_matrix(network.exposure, network.factors, start, network.n_factors)
    return build_network(links, exposure, bool(network.directed))


def cut(
    network: Network, paths: Paths, bounds: NDArray[np.int64]
) -> Iterator[tuple[NDArray[np.int64], Network]]:
    """The units that are exposed between each two bounds on the periods, and their network."""
    sent, exposure = _sent(network)[paths.by_period].tocoo(), network.exposure_matrix().tocsc()
    edges = np.searchsorted(sent.row, paths.period_start[bounds])
    source, place = paths.by_period[sent.row], np.zeros(len(paths.node), np.int32)
    for (low, high), span in zip(
        pairwise(bounds * width(network, paths)), pairwise(edges), strict=True
    ):
        entries, part = slice(*exposure.indptr[[low, high]]), slice(*span)
        units = np.unique(np.r_[exposure.indices[entries], source[part], sent.col[part]])
        n = len(units)
        place[units] = np.arange(n)
        ends = place[source[part]], place[sent.col[part]]
        columns = exposure.indptr[low : high + 1] - exposure.indptr[low]
        layout = exposure.data[entries], place[exposure.indices[entries]], columns
        exposed = sparse.csc_array(layout, shape=(n, high - low)).tocsr()
        links = sparse.csr_array((sent.data[part], ends), shape=(n, n))
        yield units, build_network(links, exposed, bool(network.directed))


def width(network: Network, paths: Paths) -> int:
    """The number of factors that each period has."""
    return network.n_factors // paths.n_periods


def _sent(network: Network) -> sparse.csr_array:
    """A new matrix of the links from each row to each column."""
    sent = network.weights - network.incoming if network.directed else network.weights
    links = as_matrix(sent, network.neighbours, network.indptr, len(network.strength)).copy()
    links.eliminate_zeros()
    return links
