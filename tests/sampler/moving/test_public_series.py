"""Public networks whose groups change."""

import pytest

from benchmarks import networks, series
from nx_dynsbm import evolving_sbm_communities as evolve

pytestmark = pytest.mark.skipif(not networks.available(), reason="needs the public networks")


@pytest.mark.parametrize(
    ("name", "least"),
    [("mls", 0.85), ("ants_1", 0.5), ("greene_mergesplit", 0.99), ("greene_birthdeath", 0.99)],
)
def test_known_groups_are_found(name, least):
    data = series.load(name)
    assert all(data.score(evolve(data.graphs, seed=seed)) > least for seed in range(2))


def test_college_football_conferences():
    seasons = networks.college_football()
    assert all(seasons.score(evolve(seasons.graphs, seed=seed)) > 0.96 for seed in range(3))


def test_the_acc_keeps_its_id_when_teams_of_the_big_east_join():
    seasons = networks.college_football(1990)
    for seed in range(3):
        found = evolve(seasons.graphs, turnover=True, seed=seed)
        before, after = (found[found.times.index(year)].community_id for year in (2003, 2004))
        assert before["Duke"] == after["Duke"] == after["Miami"] != before["Miami"]
        assert before["Miami"] == before["Syracuse"] == after["Syracuse"]
