import datetime as dt
import enum
import json
import os
from collections import namedtuple
from decimal import Decimal
from fractions import Fraction
from zoneinfo import ZoneInfo

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from fit_helpers import clear_groups, faint_groups, may_warn, nested_groups
from stored_helpers import answers, typed

from nx_dynsbm import dynamic_sbm_communities, load
from nx_dynsbm.storage.values import decode, encode

pytestmark = may_warn

HELSINKI = ZoneInfo("Europe/Helsinki")
VALUES = [
    *(0, -(2**80), True, 1.0, -np.inf, 1 + 2j, Decimal("1.10"), Fraction(1, 3)),
    *("", "1", "a\0", "\ud800 ä </script>", np.str_("s"), (), ("tuple", (1.5, dt.date.min))),
    *(np.int8(-3), np.uint64(2**64 - 1), np.float32(0.1), np.float64(2), np.True_),
    *(np.datetime64("2024-05"), np.datetime64(1, "ns"), np.timedelta64(3, "D")),
    *(dt.date(2024, 2, 29), dt.datetime(2024, 1, 1, 1, 2, 3, 4), dt.timedelta(-1, 2, 3)),
    dt.datetime(2024, 1, 1, tzinfo=dt.timezone(dt.timedelta(hours=-3))),
    dt.datetime(2024, 1, 1, tzinfo=dt.UTC),
    dt.datetime(2024, 10, 27, 3, 30, tzinfo=HELSINKI, fold=1),
    *(pd.Timestamp(1), pd.Timestamp("2024-06-01", tz=HELSINKI), pd.Timestamp(0, tz="UTC")),
    *(pd.Timedelta(5, "ns"), pd.Period("2024-03-04", "W")),
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "fit.npz"


def reloaded(result, path):
    result.save(path)
    loaded = load(path)
    np.testing.assert_equal(answers(loaded), answers(result))
    return loaded


@pytest.mark.parametrize("value", VALUES, ids=ascii)
def test_a_value_keeps_its_type(value):
    back = decode(json.loads(json.dumps(encode(value), allow_nan=False)))
    assert typed(back) == typed(value)
    assert (str(back), hash(back)) == (str(value), hash(value))


def test_every_model_answers_as_before(fit, path):
    assert reloaded(fit(faint_groups(), draws=20), path)


@pytest.mark.parametrize("K", [None, 3])
def test_strays_weights_direction_and_names(entry, K, path):
    graphs = [G.to_directed() for G in clear_groups()[0]]
    for t, G in enumerate(graphs):
        G.add_nodes_from([("lone", t), 0.5], seen=dt.date(2024, 1, t + 1))
        G.add_edge("p", "q", weight=2.5)
        G.remove_node(t)
    times = pd.date_range("2024-03-30", periods=4, tz=HELSINKI)
    assert reloaded(entry(dict(zip(times, graphs, strict=True)), K, draws=20), path)


@pytest.mark.parametrize("graphs", [nx.Graph(), [nx.empty_graph(3), nx.Graph()]])
def test_empty_results(entry, graphs, path):
    assert reloaded(entry(graphs), path) == entry(graphs)


def test_ids_and_their_counter_last_through_a_file(path):
    graphs, truth = clear_groups()
    first = dynamic_sbm_communities(graphs, fixed={min(truth[0]): ("team", 1)}, seed=1)
    gone = first[first.ids.index(1)]
    fewer = [G.subgraph(set(G) - gone) for G in graphs]
    second = reloaded(dynamic_sbm_communities(fewer, init=reloaded(first, path), seed=1), path)
    assert set(dynamic_sbm_communities(graphs, init=second, seed=1).ids) == {("team", 1), 0, 2}


def test_every_level(path):
    graphs = nested_groups()
    result = dynamic_sbm_communities(graphs, 2, fixed={0: "first"}, draws=20, seed=1)
    assert len(result.levels[0]) > len(result)
    for level in *result.levels, result.coarsen(1):
        assert reloaded(level, path).assign(graphs).community_id == level.community_id


def test_draws_that_barely_change_take_little_room(path):
    result = dynamic_sbm_communities(nx.ring_of_cliques(2, 200), K=2, seed=1)
    result.save(path)
    with np.load(path) as file:
        assert len(file["draw_label"]) < result.posterior.draws.size / 20


@pytest.mark.parametrize(
    "node", [frozenset([1]), (1, b"x"), namedtuple("P", "x")(1), enum.IntEnum("E", {"a": 99}).a]
)
def test_other_nodes_are_refused(node, path):
    result = dynamic_sbm_communities(nx.Graph([(node, "a"), ("a", "b")]), seed=1)
    with pytest.raises(TypeError, match=r"Cannot save the nodes: .* is of type"):
        result.save(path)
    assert not list(path.parent.iterdir())


def test_other_attributes_are_left_out_with_a_warning(entry, path):
    G = nx.complete_graph(4)
    G.add_node(1, tags=["a"], age=7, blob=object())
    with pytest.warns(UserWarning, match="'tags', 'blob'") as caught:
        entry(G).save(path)
    assert caught[-1].filename == __file__
    loaded = load(path)
    stack = loaded.posterior.stack if hasattr(loaded, "posterior") else loaded._stack
    assert stack.node_attributes == {1: {"age": 7}}


def test_a_failed_write_leaves_the_old_file(path, monkeypatch):
    result = dynamic_sbm_communities(nx.complete_graph(4), seed=1)
    path.write_bytes(b"old")

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match=r"No space.*fit\.npz"):
        result.save(path)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [b"old"]


def test_the_name_and_permissions_of_a_file_are_kept(tmp_path):
    result, path = dynamic_sbm_communities(nx.complete_graph(4), seed=1), tmp_path / "week.1"
    path.touch(0o600)
    mode = path.stat().st_mode
    result.save(str(path))
    assert (load(str(path)), path.stat().st_mode) == (result, mode)
