"""Reading rectangular matrices."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from nx_dynsbm.layers import LayerStack

read = LayerStack.from_biadjacency
B = np.array([[1, 0, -2], [0, 3, 0]])
FRAME = pd.DataFrame(B, index=list("ab"), columns=list("xyz"))


def edges(stack):
    return [sorted(G.edges(data="weight")) for G in stack.to_networkx()]


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, sparse.coo_matrix, pd.DataFrame])
def test_unnamed_nodes(form):
    stack = read([form(B), form(B)])
    assert stack.nodes == [("column", 0), ("column", 1), ("column", 2), ("row", 0), ("row", 1)]
    assert not stack.directed
    np.testing.assert_array_equal(stack.summed().toarray()[3:, :3], 2 * B)


def test_names():
    expected = [("a", "x", 1), ("a", "z", -2), ("b", "y", 3)]
    assert edges(read(np.array([B, B]), "ab", "xyz")) == [expected] * 2
    assert edges(read(pl.DataFrame(B, schema=list("xyz")), rows="ab")) == [expected]
    stack = read({2: FRAME.loc[["b"], ["z", "y"]], 1: FRAME})
    assert (stack.times, edges(stack)) == ([1, 2], [expected, [("b", "y", 3)]])


@pytest.mark.parametrize(
    ("matrices", "names", "error", "message"),
    [
        (B, {"rows": "abc"}, ValueError, "2 rows and rows has 3"),
        (B, {"rows": "aa"}, ValueError, "duplicate"),
        (B, {"columns": set("xyz")}, TypeError, "order"),
        (B, {"rows": "ab", "columns": "xyb"}, ValueError, "'b' names both"),
        ([FRAME, FRAME.T], {}, ValueError, "snapshot 1.*names both"),
        ([B, B[:1]], {}, ValueError, "snapshot 1.*rows cannot be matched"),
        ([FRAME, B], {}, ValueError, "snapshot 1.*rows cannot be matched"),
        (FRAME.mask(FRAME == 3), {}, ValueError, r"\('b', 'y'\).*finite"),
        (FRAME.reset_index(), {}, TypeError, "index_col"),
        (B.tolist(), {}, TypeError, "np.array"),
    ],
)
def test_errors(matrices, names, error, message):
    with pytest.raises(error, match=message):
        read(matrices, **names)
