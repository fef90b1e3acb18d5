"""Agreement between two partitions of the same nodes.

A partition may be a list of sets, as the fits and NetworkX return; a mapping (or a pandas
Series) from node to label; or a sequence of labels for the nodes ``0, 1, ...``. The two
arguments of a function need not have the same form. Memory is linear in the number of nodes,
however many communities there are.
"""

from collections.abc import Hashable, Iterable, Mapping
from collections.abc import Set as AbstractSet
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from .layers.nodes import is_missing

__all__ = ["adjusted_rand_index", "classification_error"]

type Partition = Mapping[Any, Hashable] | Iterable[Any]


def adjusted_rand_index(a: Partition, b: Partition, *, common: bool = False) -> float:
    """Return the adjusted Rand index of two partitions.

    It counts the pairs of nodes that both partitions put together, scaled so that equal
    partitions score 1 and unrelated ones score 0 on average.

    Parameters
    ----------
    a, b : list of sets, mapping from node to label, or sequence of labels
        Partitions of the same nodes.
    common : bool, default False
        Score only the nodes that both partitions have. A label that is NaN counts as none.

    Returns
    -------
    float
        At most 1. It is negative when the agreement is worse than chance.

    Raises
    ------
    ValueError
        If the partitions cover different nodes, or a node is in two communities.

    Examples
    --------
    >>> adjusted_rand_index([{"a", "b"}, {"c"}], {"a": "red", "b": "red", "c": "blue"})
    1.0
    >>> round(adjusted_rand_index([0, 0, 1, 1], [0, 0, 1, 2]), 3)
    0.571
    """
    table = _contingency(a, b, common)
    both = _pairs(table.data)
    in_a, in_b = _pairs(table.sum(axis=1)), _pairs(table.sum(axis=0))
    pairs = _pairs(table.sum())
    # Python's integers keep these products exact; they pass 2**63 near 80,000 nodes.
    spread = pairs * (in_a + in_b) - 2 * in_a * in_b
    return 2 * (pairs * both - in_a * in_b) / spread if spread else 1.0


def classification_error(a: Partition, b: Partition, *, common: bool = False) -> float:
    """Return the share of nodes on which two partitions disagree.

    Communities are matched one to one in the way that makes this share least. The nodes of
    a community that is left without a match all count as errors.

    Parameters
    ----------
    a, b : list of sets, mapping from node to label, or sequence of labels
        Partitions of the same nodes.
    common : bool, default False
        Score only the nodes that both partitions have. A label that is NaN counts as none.

    Returns
    -------
    float
        From 0, for equal partitions, to less than 1.

    Raises
    ------
    ValueError
        If the partitions cover different nodes, or a node is in two communities.

    Examples
    --------
    >>> classification_error([{0, 1}, {2, 3}], [1, 1, 1, 0])
    0.25
    """
    table = _contingency(a, b, common)
    n, (rows, columns) = int(table.sum()), table.shape
    if n == 0:
        return 0.0
    # The solver wants a perfect matching, so pair the table with its mirror image, in which any
    # community may match itself instead. The extra 1 on every edge shifts all matchings alike.
    table.data += 1
    blocks = [[table, sparse.eye_array(rows)], [sparse.eye_array(columns), table.T]]
    graph = sparse.block_array(blocks, format="csr")
    total = int(graph[min_weight_full_bipartite_matching(graph, maximize=True)].sum())
    matched = (total - rows - columns) // 2
    return (n - matched) / n


def _pairs(sizes: NDArray[np.int64]) -> int:
    return int(np.sum(sizes * (sizes - 1) // 2))


def _contingency(a: Partition, b: Partition, common: bool) -> sparse.csr_array:
    """Count the nodes that each community of ``a`` shares with each community of ``b``."""
    first, second = _membership(a), _membership(b)
    if common:
        first = {
            node: label
            for node, label in first.items()
            if node in second and not (is_missing(label) or is_missing(second[node]))
        }
        if not first:
            raise ValueError(
                "The partitions have no labelled node in common. Check that both name their nodes "
                "alike: 1 and '1' differ."
            )
    elif first.keys() != second.keys():
        only_first = [node for node in first if node not in second]
        only_second = [node for node in second if node not in first]
        raise ValueError(
            f"The partitions cover different nodes: {len(only_first)} only in the first "
            f"{only_first[:3]} and {len(only_second)} only in the second {only_second[:3]}. "
            "Pass common=True to score the nodes that both have. A sequence of labels stands for "
            "nodes 0, 1, ..."
        )
    rows, columns = _codes(first.values()), _codes(map(second.__getitem__, first))
    shape = (rows.max(initial=0) + 1, columns.max(initial=0) + 1)
    return sparse.csr_array((np.ones(len(rows), np.int64), (rows, columns)), shape=shape)


def _codes(labels: Iterable[Hashable]) -> NDArray[np.int32]:
    codes: dict[Hashable, int] = {}
    numbered = np.array([codes.setdefault(label, len(codes)) for label in labels], np.int32)
    if any(map(is_missing, codes)):
        raise ValueError("A label is NaN. Pass common=True to leave out the unlabelled nodes.")
    return numbered


def _membership(partition: Partition) -> Mapping[Any, Hashable]:
    if hasattr(partition, "items"):
        return dict(partition.items())
    items = partition.tolist() if isinstance(partition, np.ndarray) else list(partition)
    if not items or not isinstance(items[0], AbstractSet | list):
        return dict(enumerate(items))
    membership: dict[Hashable, int] = {}
    for label, community in enumerate(items):
        for node in community:
            if membership.setdefault(node, label) != label:
                raise ValueError(f"Node {node!r} is in two communities, so this is no partition.")
    return membership
