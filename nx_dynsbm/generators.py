"""Random snapshots with known communities.

Each function returns the snapshots and the truth. Nodes are ``0, ..., n - 1``, every snapshot
lists them all, and there are no self-loops. Time and memory follow the nodes and edges made,
never the number of pairs.
"""

from collections.abc import Iterable, Iterator, Sequence
from numbers import Integral
from typing import Any

import networkx as nx
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from ._seed import Seed, seed_sequence

__all__ = [
    "drifting_partition_snapshots",
    "mixing_partition_snapshots",
    "planted_partition_snapshots",
    "stochastic_block_snapshots",
]

type Integers = NDArray[np.int64]
type Partition = list[set[int]]

_FEW_COMMUNITIES = 256
"""Up to this many, a seed gives the planted partition that it gives as a general block model."""


def stochastic_block_snapshots(
    sizes: Sequence[int],
    p: ArrayLike,
    T: int,
    *,
    directed: bool = False,
    persistence: float = 0.0,
    matrices: bool = False,
    seed: Seed = None,
) -> tuple[list[Any], Partition]:
    """Return snapshots of a Bernoulli block model, and its communities.

    Parameters
    ----------
    sizes : sequence of int
        The sizes of the K communities, which take consecutive nodes.
    p : array_like, shape (K, K)
        ``p[a][b]`` is the probability, in each snapshot, of an edge from a node of community
        ``a`` to one of ``b``. It must be symmetric unless `directed`.
    T : int
        The number of snapshots.
    directed : bool, default False
        Whether to draw each ordered pair separately.
    persistence : float, default 0
        The probability that a pair, linked or not, keeps its state from the previous snapshot
        instead of being drawn afresh. Each snapshot still follows `p`, and a state lasts
        ``1 / (1 - persistence)`` snapshots on average before it is redrawn.
    matrices : bool, default False
        Return scipy CSR adjacency arrays, which are far lighter than NetworkX graphs.
    seed : int, random state or None
        As in NetworkX.

    Returns
    -------
    snapshots : list of T graphs or matrices
    partition : list of K sets

    Examples
    --------
    >>> graphs, partition = stochastic_block_snapshots([2, 1], [[0, 1], [1, 0]], T=4, seed=1)
    >>> partition
    [{0, 1}, {2}]
    >>> list(graphs[3].edges)
    [(0, 2), (1, 2)]
    """
    for size in sizes:
        _check_count("Each size", size)
    _check_count("The number of communities", len(sizes))
    _check_count("T", T)
    p = np.asarray(p, dtype=float)
    if p.shape != (len(sizes),) * 2:
        raise ValueError(f"p has shape {p.shape}; it needs a row and a column for each size.")
    _check_probabilities(p=p, persistence=persistence)
    if not directed and not np.allclose(p, p.T, atol=0):
        raise ValueError("p is not symmetric. Pass directed=True for directed snapshots.")
    rng = np.random.default_rng(seed_sequence(seed))
    labels = np.repeat(np.arange(len(sizes)), sizes)
    drawn = (_block_edges(np.asarray(sizes, np.int64), p, directed, rng) for _ in range(T))
    edges = _persist(drawn, persistence, rng)
    return _snapshots(edges, len(labels), directed, matrices), _partition(labels, len(sizes))


def planted_partition_snapshots(
    K: int,
    size: int,
    p: float,
    q: float,
    T: int,
    *,
    directed: bool = False,
    persistence: float = 0.0,
    matrices: bool = False,
    seed: Seed = None,
) -> tuple[list[Any], Partition]:
    """Return snapshots of equal communities with one link probability inside and one between.

    Parameters
    ----------
    K, size : int
        The number of communities, and the nodes in each.
    p, q : float
        The probability of an edge in each snapshot, inside a community and between two.
    T, directed, persistence, matrices, seed
        As in `stochastic_block_snapshots`.

    Returns
    -------
    snapshots : list of T graphs or matrices
    partition : list of K sets

    Examples
    --------
    >>> graphs, partition = planted_partition_snapshots(2, 50, 0.3, 0.2, T=5, seed=1)
    >>> len(graphs), len(graphs[0]), len(partition)
    (5, 100, 2)
    """
    _check_count("K", K)
    _check_probabilities(p=p, q=q)
    if K <= _FEW_COMMUNITIES:
        return stochastic_block_snapshots(
            [size] * K,
            np.where(np.eye(K, dtype=bool), p, q),
            T,
            directed=directed,
            persistence=persistence,
            matrices=matrices,
            seed=seed,
        )
    _check_count("size", size)
    _check_count("T", T)
    _check_probabilities(persistence=persistence)
    rng, n = np.random.default_rng(seed_sequence(seed)), int(K) * int(size)
    drawn = (_planted_edges(n, int(size), p, q, directed, rng) for _ in range(T))
    snapshots = _snapshots(_persist(drawn, persistence, rng), n, directed, matrices)
    return snapshots, _partition(np.arange(n) // size, K)


def mixing_partition_snapshots(
    n: int,
    K: int,
    degree: float,
    mixing: float,
    T: int,
    *,
    persistence: float = 0.0,
    matrices: bool = False,
    seed: Seed = None,
) -> tuple[list[Any], Partition]:
    """Return sparse undirected snapshots with a given mean degree and mixing.

    Each snapshot draws ``n * degree / 2`` edges, and drops self-loops and repeats. An edge's
    first end is uniform. Its second is uniform over all nodes with probability `mixing`, and
    otherwise over the first end's community.

    Parameters
    ----------
    n, K : int
        The numbers of nodes and communities. Sizes differ by at most one, and members are
        chosen at random, so a node's number says nothing about its community.
    degree : float
        The mean degree in one snapshot.
    mixing : float
        From 0, for no edge between communities, to 1, for no structure at all.
    T, persistence, matrices, seed
        As in `stochastic_block_snapshots`.

    Returns
    -------
    snapshots : list of T graphs or matrices
    partition : list of K sets

    Examples
    --------
    >>> layers, partition = mixing_partition_snapshots(1000, 4, 2, 0.5, T=3, matrices=True, seed=1)
    >>> layers[0].shape, len(partition[0])
    ((1000, 1000), 250)
    """
    _check_mixing_model(n, K, degree, T, mixing=mixing, persistence=persistence)
    rng = np.random.default_rng(seed_sequence(seed))
    labels = rng.permutation(n) % K
    drawn = (_mixed_edges(labels, degree, mixing, rng) for _ in range(T))
    return _snapshots(_persist(drawn, persistence, rng), n, False, matrices), _partition(labels, K)


def drifting_partition_snapshots(
    n: int,
    K: int,
    degree: float,
    mixing: float,
    T: int,
    *,
    drift: float = 0.05,
    matrices: bool = False,
    seed: Seed = None,
) -> tuple[list[Any], list[Partition]]:
    """Return snapshots whose members move between communities, and the partition at each time.

    Parameters
    ----------
    n, K, degree, mixing, T, matrices, seed
        As in `mixing_partition_snapshots`.
    drift : float, default 0.05
        The probability that a node moves, from one snapshot to the next, to another
        community chosen uniformly.

    Returns
    -------
    snapshots : list of T graphs or matrices
    partitions : list of T lists of K sets
        A position means the same community at every time, so a set is empty if all have left.

    Examples
    --------
    >>> graphs, partitions = drifting_partition_snapshots(100, 2, 4, 0.3, T=3, drift=1, seed=1)
    >>> partitions[0][0] == partitions[1][1] == partitions[2][0]
    True
    """
    _check_mixing_model(n, K, degree, T, mixing=mixing, drift=drift)
    rng = np.random.default_rng(seed_sequence(seed))
    paths = [rng.permutation(n) % K]
    for _ in range(T - 1):
        steps = (rng.random(n) < drift) * rng.integers(1, max(K, 2), n)
        paths.append((paths[-1] + steps) % K)
    edges = (_mixed_edges(labels, degree, mixing, rng) for labels in paths)
    return _snapshots(edges, n, False, matrices), [_partition(labels, K) for labels in paths]


# A snapshot's edges are the distinct keys u * n + v, with u < v unless it is directed.


def _block_edges(
    sizes: Integers, p: NDArray[np.float64], directed: bool, rng: np.random.Generator
) -> Integers:
    n, first = int(sizes.sum()), np.cumsum(sizes) - sizes
    cells = np.outer(sizes, sizes)
    counts = rng.binomial(cells, p if directed else np.triu(p))
    keys = [np.empty(0, np.int64)]
    for a, b in zip(*counts.nonzero(), strict=True):
        row, column = np.divmod(rng.choice(cells[a, b], counts[a, b], replace=False), sizes[b])
        keys.append(_pair_keys(first[a] + row, first[b] + column, n, directed))
    return np.concatenate(keys)


def _planted_edges(
    n: int, size: int, p: float, q: float, directed: bool, rng: np.random.Generator
) -> Integers:
    keys = []
    # A node's partners are counted round a circle, from the first node of its own community.
    for skipped, partners, chance in (0, size, p), (size, n - size, q):
        cells = rng.choice(n * partners, rng.binomial(n * partners, chance), replace=False)
        u, partner = np.divmod(cells, partners)
        keys.append(_pair_keys(u, (u - u % size + skipped + partner) % n, n, directed))
    return np.concatenate(keys)


def _pair_keys(u: Integers, v: Integers, n: int, directed: bool) -> Integers:
    # Cells are independent, so dropping those that are not pairs leaves the rest exact.
    return (u * n + v)[u != v if directed else u < v]


def _mixed_edges(
    labels: Integers, degree: float, mixing: float, rng: np.random.Generator
) -> Integers:
    n = len(labels)
    m = round(n * degree / 2)
    members, sizes = np.argsort(labels, kind="stable"), np.bincount(labels)
    u = rng.integers(n, size=m)
    home = labels[u]
    inside = members[np.cumsum(sizes)[home] - 1 - rng.integers(sizes[home])]
    v = np.where(rng.random(m) < mixing, rng.integers(n, size=m), inside)
    keys = np.sort((np.minimum(u, v) * n + np.maximum(u, v))[u != v])
    return keys[np.diff(keys, prepend=-1) > 0]


def _persist(
    drawn: Iterable[Integers], persistence: float, rng: np.random.Generator
) -> Iterator[Integers]:
    previous = None
    for edges in drawn:
        if previous is not None and persistence > 0:
            # Only pairs whose old and fresh states differ need a coin.
            differing = np.setxor1d(previous, edges, assume_unique=True)
            unchanged = differing[rng.random(len(differing)) < persistence]
            edges = np.setxor1d(edges, unchanged, assume_unique=True)
        previous = edges
        yield edges


def _snapshots(edges: Iterable[Integers], n: int, directed: bool, matrices: bool) -> list[Any]:
    build = _matrix if matrices else _graph
    return [build(np.array(np.divmod(keys, n), np.int32), n, directed) for keys in edges]


def _matrix(ends: NDArray[np.int32], n: int, directed: bool) -> sparse.csr_array:
    u, v = ends if directed else np.hstack([ends, ends[::-1]])
    return sparse.csr_array((np.ones(len(u), np.int32), (u, v)), shape=(n, n))


def _graph(ends: NDArray[np.int32], n: int, directed: bool) -> nx.Graph:
    G = nx.DiGraph() if directed else nx.Graph()
    G.add_nodes_from(range(n))
    G.add_edges_from(zip(*ends.tolist(), strict=True))
    return G


def _partition(labels: Integers, K: int) -> Partition:
    ends = np.cumsum(np.bincount(labels, minlength=K))
    return [set(members.tolist()) for members in np.split(np.argsort(labels), ends[:-1])]


def _check_mixing_model(n: int, K: int, degree: float, T: int, **probabilities: float) -> None:
    for name, count in {"n": n, "K": K, "T": T}.items():
        _check_count(name, count)
    if n < K:
        raise ValueError(f"K={K} communities need at least as many nodes, but n={n}.")
    if not 0 <= degree < np.inf:
        raise ValueError(f"degree must be finite and not negative, not {degree!r}.")
    _check_probabilities(**probabilities)


def _check_count(name: str, value: int) -> None:
    if not isinstance(value, Integral) or value < 1:
        raise ValueError(f"{name} must be a positive integer, not {value!r}.")


def _check_probabilities(**values: ArrayLike) -> None:
    for name, value in values.items():
        if not np.all(np.greater_equal(value, 0) & np.less_equal(value, 1)):
            raise ValueError(f"{name} must be a probability, from 0 to 1, not {value!r}.")
