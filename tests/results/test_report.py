import networkx as nx
from fit_helpers import clear_groups
from posterior_helpers import as_evolving

import nx_dynsbm


def test_a_summary_has_the_data_the_settings_and_the_findings(fit):
    graphs, _ = clear_groups()
    result = fit(graphs, 3, chains=3, draws=20, warmup=15)
    text, edges = result.summary(), sum(G.number_of_edges() for G in graphs)
    for words in (
        f"nx-dynsbm {nx_dynsbm.__version__} from 4 snapshots with 30 nodes and {edges} undirected",
        f'("{fit.keywords["model"]}"',
        "was set to 3.",
        "3 chains of 20 draws after 15 sweeps",
        "seed 1.",
        "It has 3 communities",
        "reported community is 1.00",
    ):
        assert words in text


def test_a_summary_tells_what_was_given_and_what_was_left_out():
    graphs, truth = clear_groups()
    graphs[0].add_node("lone")
    model = nx_dynsbm.Assortative(alpha=10)
    text = nx_dynsbm.dynamic_sbm_communities(
        graphs, model=model, init=truth, fixed={0: "a", 1: "a"}, layer_weights=[1, 1, 1, 5], seed=1
    ).summary()
    for words in "alpha=10", "a given partition", "of 2 nodes were given", "1 node was alone":
        assert words in text
    assert "given weights of 0.50 to 2.50" in text


def test_a_summary_counts_moves_and_events():
    apart = {v: v // 10 for v in range(20)}
    result = as_evolving({0: apart, 1: dict.fromkeys(apart, 0)})
    result.settings = nx_dynsbm.evolving_sbm_communities([nx.path_graph(3)] * 2).settings
    assert "1 to 2 in a snapshot" in result.summary()
    assert "10 changes of community, 10 with" in result.summary()
    assert "0 deaths, 1 merger and 0 splits" in result.summary()
