"""Reading adjacency matrices."""

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from nx_dynsbm.layers import LayerStack

read = LayerStack.from_graphs
A = np.array([[0, 2, 0], [2, 0, 3], [0, 3, 0]])
FORMS = [np.array, pd.DataFrame, np.ma.array, sparse.csr_matrix, lambda a: a.astype(object)]
FORMS += [getattr(sparse, f"{f}_array") for f in ("csr", "csc", "coo", "lil", "dok", "dia", "bsr")]
FORMS += [lambda a: sparse.csr_matrix(a).todense(), lambda a: a.astype(np.uint8)]


def holds(stack, matrix, directed=False):
    return stack.directed is directed and np.allclose(stack.summed().toarray(), matrix)


@pytest.mark.parametrize("form", FORMS)
def test_forms(form):
    assert holds(read(form(A)), A)
    assert holds(read([form(A), form(np.triu(A))]), A + np.triu(A), directed=True)
    assert holds(read(form(A), weight=None), A > 0)
    assert read(form(A)).nodes == [0, 1, 2]


def test_a_three_dimensional_array():
    stack = read(np.array([A, 0 * A, A]) > 0)
    assert holds(stack, 2 * (A > 0))
    assert (len(stack.present), stack.weights) == (9, None)


def test_a_generator_may_refill_one_matrix():
    def doubling(matrix):
        for _ in range(2):
            matrix.data *= 2
            yield matrix

    assert read(doubling(sparse.csr_array(np.triu(A) * 1.0))).weights.tolist() == [4, 6, 8, 12]


def test_explicit_zeros_and_duplicates():
    ends = [0, 0, 1, 0], [1, 1, 0, 2]
    matrix = sparse.coo_array(([2, 3, 5, 0], ends), shape=(3, 3))
    assert read(matrix).weights.tolist() == [5]
    assert matrix.data.tolist() == [2, 3, 5, 0]
    for stack in read(matrix), read(matrix, weight=None):
        assert (stack.directed, stack.indices.tolist()) == (False, [1])
    flags = read(sparse.coo_array(([True, True, True, False], ends), shape=(3, 3)))
    assert (flags.directed, flags.indices.tolist(), flags.weights) == (False, [1], None)


@pytest.mark.parametrize("diagonal", [1, np.inf, np.nan, -1])
def test_the_diagonal_is_ignored(diagonal):
    assert holds(read(A + np.diag([diagonal] * 3)), A)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rounding_is_not_direction(dtype):
    matrix = np.corrcoef(np.random.default_rng(0).normal(size=(30, 9)), dtype=dtype)
    assert (matrix != matrix.T).any()
    for form in np.array, sparse.csr_array:
        assert holds(read(form(matrix)), matrix - np.diag(matrix.diagonal()))
    assert read(matrix * (1 + 0.01 * np.tri(30, dtype=dtype))).directed


def test_a_residue_is_not_direction_and_small_weights_can_be():
    assert not read(A + 1e-17 * np.eye(3, k=2)).directed
    assert read(np.triu(A) * 1e-30).directed


def test_choosing_the_direction():
    assert holds(read([np.triu(A), np.tril(A), A], directed=False), 3 * A)
    assert holds(read(A, directed=True), A, directed=True)
    assert holds(read([A, nx.DiGraph(A)]), 2 * A, directed=True)
    with pytest.raises(nx.NetworkXError, match="directed"):
        read([np.triu(A), nx.Graph(A)])


def test_names():
    frame = pd.DataFrame(A, index=list("cab"), columns=list("cab"))
    expected = frame.loc[list("abc"), list("abc")].to_numpy()
    assert holds(read([frame, frame.loc[list("bca"), list("abc")]]), 2 * expected)
    assert holds(read(A, nodes="cab"), expected)
    assert holds(read(pl.DataFrame(A, schema=list("cab"))), expected)
    assert type(read(A, nodes=np.arange(3)).nodes[0]) is int


@pytest.mark.parametrize(
    ("graphs", "nodes", "error", "message"),
    [
        (A[:2], None, ValueError, "square.*from_edgelist"),
        ([A, A[:2, :2]], None, ValueError, "snapshot 1.*2 nodes.*3 in snapshot 0"),
        (A, "ab", ValueError, "3 rows and nodes has 2"),
        (A, "aab", ValueError, "duplicate"),
        (A, {"a", "b", "c"}, TypeError, "order"),
        (np.where(A, -np.inf, 0), "abc", ValueError, r"\('a', 'b'\).*finite"),
        (np.dstack([A, A]), None, ValueError, r"\(3, 3, 2\).*moveaxis"),
        (np.broadcast_to(1.0, (10**7, 10**7)), None, ValueError, "GiB of memory.*sparse"),
        (A * np.nan, None, ValueError, "finite"),
        (A.astype(str), None, TypeError, "real numbers"),
        (A * 1j, None, TypeError, "real numbers"),
        (pd.DataFrame(A, columns=list("012")), None, ValueError, "row 0 and no such column"),
        (pd.DataFrame(A, dtype="Int64").mask(A == 3), None, ValueError, r"\(1, 2\).*finite"),
        (nx.path_graph(3), "abc", ValueError, "rows of matrices"),
    ],
)
def test_errors(graphs, nodes, error, message):
    with pytest.raises(error, match=message):
        read(graphs, nodes=nodes)
