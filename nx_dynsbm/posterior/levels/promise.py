"""Which communities may have parts, and so are worth a fit of their own."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .links import Links

# Enough for an eigenvalue a tenth above the bulk to take over from it.
_STEPS = 40
_TINY = float(np.finfo(np.float32).tiny)


def promise(links: Links, labels: NDArray[np.integer]) -> NDArray[np.float64]:
    """Return each community's second eigenvalue, over the largest that random links would give.

    The matrix is the normalised adjacency of the links inside. All are iterated on at once.
    """
    n, inside = len(labels), labels[links.source] == labels[links.target]
    u, v, weight = links.source[inside], links.target[inside], links.weight[inside]
    root = np.sqrt(np.bincount(u, abs(weight), n) + np.bincount(v, abs(weight), n))
    matrix = sparse.csr_array((weight / (root[u] * root[v]), (u, v)), (n, n))
    matrix = matrix + matrix.T

    def norms(vector: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.sqrt(np.bincount(labels, vector**2)).clip(_TINY)

    # The bulk of the spectrum ends where the Kesten-McKay law with the same variance does.
    first = root / norms(root)[labels]
    squares = np.bincount(labels, matrix.power(2).sum(axis=1)) - norms(matrix @ first) ** 2
    variance = (squares / np.bincount(labels)).clip(_TINY, 0.5)
    edge = 2 * np.sqrt(variance * (1 - variance))

    # The shift favours the upper end of the spectrum over the lower.
    shift, vector = edge[labels] / 2, np.random.default_rng(0).standard_normal(n)
    for _ in range(_STEPS):
        vector = matrix @ vector + shift * vector
        vector -= first * np.bincount(labels, first * vector)[labels]
        vector /= norms(vector)[labels]
    return np.bincount(labels, vector * (matrix @ vector)) / edge
