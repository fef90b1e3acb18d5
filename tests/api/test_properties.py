"""What holds for any small list of graphs."""

import random
from functools import partial

import igraph
import networkx as nx
import numpy as np
import pytest
from fit_helpers import ENTRY_POINTS, MODELS, assert_valid, outcome, partitions, shuffled
from hypothesis import given, settings
from hypothesis import strategies as st

from nx_dynsbm import LayerStack, dynamic_sbm_communities

pytestmark = [
    pytest.mark.filterwarnings("error::RuntimeWarning"),
    pytest.mark.filterwarnings("ignore:K is", "ignore:The chains disagree"),
]
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
entry_points = pytest.mark.parametrize("name", ENTRY_POINTS)

NODES = [0, 1, 2, 3, 4, "a", "b", "c", (0, 1), 2.5]
WEIGHTS = st.sampled_from([1, 1, 2, 0, 0.1, 1e-9, 1e9]) | st.floats(0.01, 100)


@st.composite
def cases(draw, nodes=NODES):
    """Snapshots with at least one node among them, and arguments that suit them."""
    kind = draw(st.sampled_from([nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph]))
    node, graphs = st.sampled_from(nodes), []
    for _ in range(draw(st.integers(1, 4))):
        graphs.append(nx.empty_graph(draw(st.lists(node, unique=True)), kind))
        edges = st.lists(st.tuples(node, node, WEIGHTS), max_size=15)
        graphs[-1].add_weighted_edges_from(draw(edges))
    graphs[-1].add_node(nodes[0])
    return graphs, {
        "K": draw(st.none() | st.integers(1, len(set().union(*graphs)))),
        "model": draw(st.sampled_from(MODELS)),
        "turnover": draw(st.booleans()),
        "init": draw(st.sampled_from(["auto", "random", [{nodes[0]}]])),
        "estimate": draw(st.sampled_from(["auto", "dahl", "vi"])),
        "chains": draw(st.integers(1, 3)),
        "warmup": draw(st.sampled_from([0, 5])),
        "draws": draw(st.sampled_from([1, 2, 15])),
        "seed": draw(st.integers(0, 100)),
    }


def assert_coassignment(matrix):
    assert ((matrix >= 0) & (matrix <= 1)).all()
    assert (matrix == matrix.T).all()
    assert (matrix.diagonal() == 1).all()


@entry_points
@seeded
@given(cases())
def test_the_result_is_a_partition_of_exactly_the_nodes(name, case):
    graphs, options = case
    found = ENTRY_POINTS[name](graphs, **options)
    assert_valid(found, graphs)
    for partition in partitions(found):
        assert len(partition) <= (options["K"] or len(NODES))
        together = getattr(partition, "posterior", partition).coassignment
        if nodes := partition.membership:
            assert_coassignment(np.array([[together(u, v) for u in nodes] for v in nodes]))


@seeded
@given(cases())
def test_the_posterior_holds_probabilities(case):
    graphs, options = case
    posterior = dynamic_sbm_communities(graphs, **options).posterior
    assert_coassignment(posterior.coassignment_matrix())
    assert sum(posterior.n_communities.values()) == pytest.approx(1)
    pairs = [(u, v) for u in posterior.nodes for v in posterior.nodes if u != v]
    memberships = posterior.membership_probabilities
    for values in memberships, posterior.proportions, posterior.edge_probability(pairs):
        assert ((values >= 0) & (values <= 1)).all()
    assert (memberships.sum(axis=1) < 1 + 1e-6).all()


@entry_points
@seeded
@given(cases(), st.integers(0, 100))
def test_order_does_not_matter(name, case, order):
    (graphs, options), rng = case, random.Random(order)
    fit = partial(ENTRY_POINTS[name], **options)
    assert outcome(fit([shuffled(G, rng) for G in graphs])) == outcome(fit(graphs))


@entry_points
@settings(seeded, max_examples=30)
@given(cases(nodes=range(7)))
def test_the_form_does_not_matter(name, case):
    graphs, options = case
    for G in graphs:
        G.add_nodes_from(range(7))
    fit = partial(ENTRY_POINTS[name], **options)
    matrices = [nx.to_scipy_sparse_array(G, range(7), float, format="coo") for G in graphs]
    expected = outcome(fit(graphs))
    assert outcome(fit(map(igraph.Graph.from_networkx, graphs))) == expected
    assert outcome(fit(LayerStack.from_graphs(matrices, directed=G.is_directed()))) == expected
