import networkx as nx
import numpy as np
import pytest

from benchmarks.workloads import labels_of
from nx_dynsbm import generators

CALLS = [
    (generators.stochastic_block_snapshots, ([20, 10], [[0.3, 0.1], [0.1, 0]])),
    (generators.planted_partition_snapshots, (3, 10, 0.4, 0.05)),
    (generators.mixing_partition_snapshots, (30, 4, 3, 0.3)),
    (generators.drifting_partition_snapshots, (30, 4, 3, 0.3)),
]


def dense(matrices):
    return np.array([matrix.toarray() for matrix in matrices])


def share_inside(matrix, partition):
    labels = labels_of(partition)
    u, v = matrix.nonzero()
    return np.mean(labels[u] == labels[v])


@pytest.mark.parametrize(("generate", "arguments"), CALLS)
def test_a_seed_fixes_the_snapshots_in_both_forms(generate, arguments):
    graphs, truth = generate(*arguments, T=3, seed=1)
    matrices, same_truth = generate(*arguments, T=3, seed=1, matrices=True)
    others, _ = generate(*arguments, T=3, seed=2, matrices=True)
    assert truth == same_truth
    assert np.array_equal([nx.to_numpy_array(G, range(30)) for G in graphs], dense(matrices))
    assert not np.array_equal(dense(matrices), dense(others))
    assert not any(map(nx.number_of_selfloops, graphs))


@pytest.mark.parametrize("persistence", [0, 0.6])
@pytest.mark.parametrize("directed", [False, True])
def test_each_pair_follows_its_probability_and_persistence(directed, persistence):
    p = np.array([[0.6, 0.2], [0 if directed else 0.2, 1]])
    matrices, partition = generators.stochastic_block_snapshots(
        [4, 3], p, 3000, directed=directed, persistence=persistence, matrices=True, seed=0
    )
    labels, links = labels_of(partition), dense(matrices)
    expected = p[np.ix_(labels, labels)] * (1 - np.eye(7))
    assert links.mean(axis=0) == pytest.approx(expected, abs=0.06)
    inside = links[:, 0, 1:4]
    lagged = np.corrcoef(inside[1:].ravel(), inside[:-1].ravel())[0, 1]
    assert lagged == pytest.approx(persistence, abs=0.04)


@pytest.mark.parametrize("directed", [False, True])
def test_thousands_of_communities(directed):
    K, size, p, q = 100_000, 3, 0.4, 1e-6
    (matrix,), partition = generators.planted_partition_snapshots(
        K, size, p, q, 1, directed=directed, matrices=True, seed=0
    )
    n, inside = K * size, share_inside(matrix, partition) * matrix.nnz
    assert inside == pytest.approx(n * (size - 1) * p, rel=0.02)
    assert matrix.nnz - inside == pytest.approx(n * (n - size) * q, rel=0.02)
    assert (matrix.max(), matrix.diagonal().any()) == (1, False)
    assert bool((matrix != matrix.T).nnz) == directed


def test_cost_follows_edges_and_not_pairs():
    (matrix,), _ = generators.planted_partition_snapshots(
        2, 150_000, 1e-6, 0, 1, matrices=True, seed=0
    )
    assert matrix.nnz == pytest.approx(45_000, rel=0.03)


@pytest.mark.parametrize("persistence", [0, 0.8])
def test_degree_and_mixing_are_as_asked(persistence):
    matrices, partition = generators.mixing_partition_snapshots(
        10_001, 5, 4, 0.5, 4, persistence=persistence, matrices=True, seed=0
    )
    last = matrices[-1]
    assert sorted(map(len, partition)) == [2000] * 4 + [2001]
    assert last.nnz == pytest.approx(40_000, rel=0.02)
    assert share_inside(last, partition) == pytest.approx(0.6, abs=0.015)
    assert last.multiply(matrices[-2]).nnz / last.nnz == pytest.approx(persistence, abs=0.015)


def test_members_drift_and_links_follow_them():
    matrices, partitions = generators.drifting_partition_snapshots(
        5000, 3, 4, 0, 5, drift=0.2, matrices=True, seed=0
    )
    paths = np.array([labels_of(partition) for partition in partitions])
    assert np.mean(paths[1:] != paths[:-1]) == pytest.approx(0.2, abs=0.01)
    assert list(map(share_inside, matrices, partitions, strict=True)) == [1] * 5


def test_no_edges_and_one_community():
    graphs, partitions = generators.drifting_partition_snapshots(2, 1, 0, 0.5, 2, drift=1)
    assert [nx.is_empty(G) for G in graphs] == [True, True]
    assert partitions == [[{0, 1}]] * 2


@pytest.mark.parametrize(
    ("generate", "arguments", "message"),
    [
        (generators.stochastic_block_snapshots, ([2, 2], [[1, 0], [1, 1]], 1), "directed=True"),
        (generators.stochastic_block_snapshots, ([2, 2], [[1]], 1), "shape"),
        (generators.planted_partition_snapshots, (2, 2.5, 0.1, 0.1, 1), "size must"),
        (generators.planted_partition_snapshots, (2, 5, 0.1, np.nan, 1), "q must"),
        (generators.mixing_partition_snapshots, (3, 4, 2, 0.5, 1), "as many nodes"),
        (generators.mixing_partition_snapshots, (9, 3, -2, 0.5, 1), "degree must"),
        (generators.drifting_partition_snapshots, (9, 3, 2, 0.5, 0), "T must"),
    ],
)
def test_bad_arguments_are_named(generate, arguments, message):
    with pytest.raises(ValueError, match=message):
        generate(*arguments)
