"""Slices and sums of stacks."""

import datetime as dt

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nx_dynsbm.layers import LayerStack

read = LayerStack.from_graphs
PATH = nx.path_graph(3)


def assert_same(stack, expected):
    assert (stack.nodes, stack.times) == (expected.nodes, expected.times)
    assert (stack.directed, stack.node_attributes) == (expected.directed, expected.node_attributes)
    for field in "layer_start", "present", "indptr", "indices", "weights":
        np.testing.assert_array_equal(getattr(stack, field), getattr(expected, field), strict=True)


nodes = st.sampled_from([0, 1, 2, "a", "b", (1, "a"), ("a", 1)])
layers = st.lists(st.lists(st.tuples(nodes, nodes, st.integers(-1, 2))), min_size=2, max_size=5)


@settings(max_examples=100, deadline=None, derandomize=True, database=None)
@given(layers, st.sampled_from([nx.Graph, nx.DiGraph]), st.data())
def test_the_same_as_reading_those_graphs(layers, kind, data):
    graphs = [kind((u, v, {"weight": w}) for u, v, w in edges) for edges in layers]
    for G in graphs:
        nx.set_node_attributes(G, {node: repr(node) for node in G}, "text")
    timed = {10 * t: G for t, G in enumerate(graphs)}
    stack, cut = read(timed), data.draw(st.integers(1, len(graphs) - 1))
    for part in slice(cut), slice(cut, None), slice(-1, None), slice(1, None, 2):
        expected = read(dict(list(timed.items())[part]), directed=stack.directed)
        assert_same(stack[part], expected)
    assert_same(stack[:cut] + stack[cut:], stack)
    assert_same(stack[1::2] + stack[::2], stack)
    assert_same(read(graphs[:cut]) + read(graphs[cut:]), read(graphs))


def test_positions_are_renumbered_and_given_times_are_not():
    stack, day = read([PATH] * 3), dt.date(2024, 1, 1)
    assert (stack[1:].times, (stack[1:] + stack[2:]).times) == ([1, 2], [0, 1, 2])
    assert (read({day: PATH}) + read(PATH)).times == [day, 1]
    assert (read({"z": PATH}) + read({"a": PATH})).times == ["z", "a"]
    with pytest.raises(ValueError, match="at time 0"):
        read({0: PATH}) + read({0: PATH, 1: PATH})


def test_nodes_that_tie_in_the_canonical_order():
    a, b, c = object(), object(), object()
    graphs = [nx.path_graph([a, b, c]), nx.star_graph([c, b, a])]
    graphs[1][c][a]["weight"] = 3
    assert_same(read(graphs[0]) + read(graphs[1]), read(graphs))


@pytest.mark.parametrize(
    ("other", "error", "message"),
    [
        (read(nx.DiGraph(PATH)), nx.NetworkXError, "directed"),
        (read(nx.path_graph("012")), TypeError, r"first stack has 0 \(int\).*second has '0'"),
        (PATH, TypeError, "from_graphs"),
    ],
)
def test_what_cannot_be_joined(other, error, message):
    with pytest.raises(error, match=message):
        read(PATH) + other


def test_what_is_no_slice():
    with pytest.raises(TypeError, match="slice of positions"):
        read(PATH)[0]
    with pytest.raises(ValueError, match="not by time"):
        read({2023: PATH})[2023:]
