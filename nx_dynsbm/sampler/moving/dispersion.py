"""The dispersion of the weights, summed over time so that lasting ties count."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ...models.dispersion import dispersion
from ...models.network import Network, as_matrix
from .chain import PathChain, stays

PAIRS, LOOKUPS = 5000, 1_000_000
"""The estimate comes from at most this many linked pairs, and this many of their exposures."""


def path_dispersion(network: Network, chain: PathChain) -> float:
    """As `estimate_dispersion`, for the chain's present paths on the untempered `network`.

    Evidence for a label adds up over a stay in a community, and evidence for the date of a switch
    comes from single periods. Neither may be overrated, so the larger dispersion counts.
    """
    if not len(network.weights):
        return 1.0
    scales = stays(chain.labels, chain.paths), np.arange(len(chain.labels), dtype=np.int32)
    return max(_dispersion(network, chain, stretch) for stretch in scales)


def _dispersion(network: Network, chain: PathChain, stretch: NDArray[np.int32]) -> float:
    """The dispersion of the weights between stretches of paths, which are numbered by unit.

    With W the weight between two stretches and M its fitted mean, the sum of W (W - M) over linked
    pairs has the expectation of the sum of (W - M)^2 over all pairs.
    """
    state, width = chain.state, network.n_factors
    n = int(stretch[-1]) + 1
    first = np.searchsorted(stretch, np.arange(n + 1))
    layout = network.weights, stretch[network.neighbours], network.indptr[first].view(np.int32)
    summed = sparse.csr_array(layout, shape=(n, n), copy=True)
    summed.sum_duplicates()
    count = min(PAIRS, LOOKUPS * n // len(network.exposure) + 1, summed.nnz)
    chosen = np.arange(count) * summed.nnz // count
    one, other = np.searchsorted(summed.indptr, chosen, "right") - 1, summed.indices[chosen]
    weights = summed.data[chosen].astype(np.float64)

    # Each entry is a stretch's factor. `other` meets it on its partner factor, if it has that.
    start = network.factor_start[first]
    positions = np.arange(1, len(network.exposure) + 1, dtype=np.float64)
    entries = as_matrix(positions, network.factors, start, width)
    mine, theirs = entries[one], entries[other]
    theirs.indices ^= network.directed
    theirs.has_sorted_indices = False
    theirs.sort_indices()
    mine, theirs = mine.multiply(theirs > 0).tocoo(), theirs.multiply(mine > 0)
    left, right = mine.data.astype(np.int64) - 1, theirs.data.astype(np.int64) - 1
    exposure = network.exposure[left] * network.exposure[right]
    label = chain.labels.repeat(np.diff(network.factor_start))
    a, b = label[left], label[right]
    if state.prior["matrix"][0]:
        receives = (mine.col & network.directed) > 0
        rates = _rates(state.blocks)[np.where(receives, b, a), np.where(receives, a, b)]
    else:
        rates = np.where(a == b, _rates(state.blocks)[a, 0], _rates(state.summary))
    fitted, null = (np.bincount(mine.row, exposure * r, count) for r in (rates, 1))
    return dispersion(weights, fitted, null)


def _rates(cells: NDArray[np.void]) -> NDArray[np.float64]:
    return cells["links"] / np.maximum(cells["exposure"], 1e-9)
