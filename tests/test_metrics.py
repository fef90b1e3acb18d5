import itertools

import igraph
import numpy as np
import pandas as pd
import pytest

from nx_dynsbm.metrics import adjusted_rand_index, classification_error

each_metric = pytest.mark.parametrize("metric", [adjusted_rand_index, classification_error])


@pytest.mark.parametrize("seed", range(20))
def test_metrics_match_references(seed):
    rng = np.random.default_rng(seed)
    a, b = rng.integers(5, size=14), rng.integers(rng.integers(1, 6), size=14)
    best = min(np.mean(np.take(order, a) != b) for order in itertools.permutations(range(5)))
    assert classification_error(a, b) == classification_error(b, a) == pytest.approx(best)
    reference = igraph.compare_communities(a.tolist(), b.tolist(), "adjusted_rand")
    assert adjusted_rand_index(a, b) == pytest.approx(reference)


@each_metric
@pytest.mark.parametrize(
    "form",
    [
        [{3, 2}, set(), frozenset({0, 1})],
        [[0, 1], [2, 3]],
        {3: "x", 0: None, 2: "x", 1: None},
        pd.Series(["x", "y", "x", "y"], index=[3, 0, 2, 1]),
        np.array([7, 7, -1, -1]),
        igraph.Clustering([0, 0, 1, 1]),
    ],
)
def test_every_form_of_a_partition_scores_alike(metric, form):
    assert metric(form, [0, 1, 2, 2]) == metric([0, 0, 1, 1], [0, 1, 2, 2])


@pytest.mark.parametrize("labels", [[], [0], [0, 0, 0], range(20_000)])
def test_a_partition_agrees_with_itself(labels):
    assert adjusted_rand_index(labels, labels) == 1
    assert classification_error(labels, labels) == 0


def test_large_counts_do_not_overflow():
    nodes = np.arange(200_000)
    assert adjusted_rand_index(nodes % 2, nodes % 4) == pytest.approx(0.5, abs=1e-4)


@each_metric
@pytest.mark.parametrize(
    ("other", "message"),
    [
        ([{"a", "c"}], r"only in the first \['b'\].*only in the second \['c'\]"),
        ([{"a", "b"}, {"b"}], "'b' is in two communities"),
        ({"a": 0, "b": float("nan")}, "NaN"),
    ],
)
def test_bad_partitions_are_explained(metric, other, message):
    with pytest.raises(ValueError, match=message):
        metric([{"a", "b"}], other)


@each_metric
def test_scoring_the_nodes_that_both_have(metric):
    found = [{"a", "b", "x"}, {"c", "d", "e"}]
    known = pd.Series({"a": 0, "b": 0, "c": 0, "d": 1, "e": np.nan, "y": 1})
    expected = metric([0, 0, 1, 1], [0, 0, 0, 1])
    assert metric(found, known, common=True) == metric(known, found, common=True) == expected
    with pytest.raises(ValueError, match="common=True"):
        metric(found, known)
    with pytest.raises(ValueError, match="no labelled node in common"):
        metric(found, [0, 1], common=True)
