"""Files of every version of the format must keep opening, with the same content."""

import datetime as dt

import networkx as nx
import numpy as np
import pytest
from stored_helpers import answers
from write_files import DAYS, FOLDER, TEAMS, snapshot

from nx_dynsbm import dynamic_sbm_communities, load
from nx_dynsbm.storage.archive import VERSION

LETTERS, NUMBERS, GUESTS = map(set, TEAMS)


@pytest.mark.parametrize("name", ["communities", "level", "bernoulli", "evolving"])
@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_each_file_answers_everything_and_can_be_saved_again(name, version, tmp_path):
    result = load(FOLDER / f"{name}-{version}.npz")
    result.save(tmp_path / "again.npz")
    np.testing.assert_equal(answers(load(tmp_path / "again.npz")), answers(result))


def test_communities():
    fit = load(FOLDER / "communities-1.npz")
    assert (fit, fit.ids) == ([LETTERS, NUMBERS, GUESTS, {0.5}], ["letters", 0, 1, 2])
    posterior = fit.posterior
    assert (posterior.draws == [fit.membership[node] for node in posterior.nodes]).all()
    assert (posterior.draws.shape, posterior.sampled) == ((2, 10, 25), [0, 1, 2])
    assert (fit.settings["seed"], fit.settings["given"]) == (1, ["fixed"])
    assert posterior.stack.times == DAYS
    assert fit.graph["a"][0]["weight"] == 10
    assert fit.graph.number_of_edges() == 90
    assert posterior.stack.node_attributes == {
        0.5: {"joined": dt.datetime(2023, 5, 6, 7, 8), "tenure": dt.timedelta(days=3)}
    }
    assert fit.assign(nx.Graph([("k", "b"), ("x", "y")])).ids == ["letters", 3]
    assert dynamic_sbm_communities(snapshot(TEAMS), init=fit, seed=1).ids == fit.ids


def test_level():
    level = load(FOLDER / "level-1.npz")
    assert (level, level.ids) == ([NUMBERS | GUESTS, LETTERS, {0.5}], [0, "letters", 2])
    assert level.posterior.coassignment(0, ("guest", 0)) == 1
    assert [LETTERS, NUMBERS, GUESTS, {0.5}] in level.levels


def test_bernoulli():
    fit = load(FOLDER / "bernoulli-1.npz")
    assert fit == [set(range(5)), set(range(5, 9))]
    assert fit.posterior.stack.directed
    np.testing.assert_allclose(fit.posterior.connectivity, [[0, 1], [1, 0]], atol=0.05)


def test_evolving():
    result = load(FOLDER / "evolving-1.npz")
    assert result.times == DAYS
    teams = [[members - {0.5} for members in step if members != {0.5}] for step in result]
    assert teams == [[LETTERS, NUMBERS, GUESTS]] * 2 + [[NUMBERS | GUESTS, LETTERS]] * 2
    assert {s.node for s in result.switches() if s.probability > 0.9} == GUESTS
    assert [(e.time, e.kind) for e in result.events() if e.probability > 0.9] == [
        (DAYS[2], "merge")
    ]
