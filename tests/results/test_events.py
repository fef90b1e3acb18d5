import networkx as nx
import numpy as np
import pytest
from posterior_helpers import as_evolving

from nx_dynsbm import evolving_sbm_communities

A, B, C, D = (range(start, start + 30) for start in range(0, 120, 30))


def snapshot(*groups):
    """Each group is a label, then ranges of nodes."""
    return {node: label for label, *parts in groups for part in parts for node in part}


def described(result):
    """Events with each id replaced by its lowest member, on its side of the step."""

    def lowest(t, ids):
        return sorted(min(result[t][result[t].ids.index(c)]) for c in ids)

    return [
        (e.time, e.kind, lowest(e.time - 1, e.from_ids), lowest(e.time, e.to_ids))
        for e in result.events()
    ]


def events_of(*snapshots):
    return described(as_evolving(dict(enumerate(snapshots))))


APART = snapshot((0, A), (1, B), (2, C))


@pytest.mark.parametrize("label", [0, 1, 5])
def test_a_merger_or_split_is_one_event_whatever_the_ids(label):
    joined = snapshot((label, A, B), (2, C))
    assert events_of(APART, joined) == [(1, "merge", [0, 30], [0])]
    assert events_of(joined, APART) == [(1, "split", [0], [0, 30])]


def test_three_merge_at_once():
    assert events_of(APART, snapshot((1, A, B, C))) == [(1, "merge", [0, 30, 60], [0])]


@pytest.mark.parametrize(
    "after",
    [
        snapshot((0, A), (1, B)),
        snapshot((0, A, C[:15]), (1, B, C[15:])),
        snapshot((0, A, C[:1]), (1, B)),
    ],
    ids=["leaves", "scatters", "leaves but for one"],
)
def test_deaths_and_births(after):
    assert events_of(APART, after) == [(1, "death", [60], [])]
    assert events_of(after, APART) == [(1, "birth", [], [60])]


def test_an_id_that_is_freed_and_taken_in_one_step():
    after = snapshot((0, A, B), (1, C[:15]), (2, C[15:]))
    assert events_of(APART, after) == [(1, "merge", [0, 30], [0]), (1, "split", [60], [60, 75])]


def test_drift_turnover_and_renaming_are_no_events():
    rng = np.random.default_rng(0)
    labels, series = np.arange(200) % 5, []
    for _ in range(30):
        labels = np.where(rng.random(200) < 0.3, rng.integers(5, size=200), labels)
        series.append({v: labels[v] for v in range(200) if rng.random() < 0.6})
    assert events_of(*series) == []
    assert events_of(APART, snapshot((0, A), (1, B), (7, C))) == []
    assert events_of(APART, snapshot((0, A), (1, B), (2, D))) == []


def test_a_pause_is_no_event():
    assert events_of(APART, snapshot((0, A), (1, B)), {}, APART) == []
    assert events_of(APART, snapshot((0, A), (1, B), (2, C[:1])), APART) == []


def test_an_event_across_an_empty_snapshot():
    (event,) = as_evolving({"a": APART, "b": {}, "c": snapshot((0, A, B), (2, C))}).events()
    assert (event.time, event.kind) == ("c", "merge")


def test_stragglers_do_not_repeat_an_event():
    nearly, joined = snapshot((0, A, B[2:]), (1, B[:2]), (2, C)), snapshot((0, A, B), (2, C))
    assert events_of(APART, nearly, nearly, joined) == [(1, "merge", [0, 30], [0])]
    assert events_of(joined, nearly, nearly, APART) == [(3, "split", [0], [0, 30])]


def test_a_stray_in_a_community_before_its_birth_or_after_its_death_is_no_event():
    early = snapshot((0, A[1:]), (1, B), (2, C), (3, A[:1]))
    born = snapshot((0, A), (1, B), (2, C), (3, D))
    assert events_of(early, APART, APART, born) == [(3, "birth", [], [90])]
    assert events_of(born, APART, APART, early) == [(1, "death", [90], [])]


def test_one_straggler_does_not_keep_a_small_community_alive():
    before, after = snapshot((0, A), (1, B[:6])), snapshot((0, A, B[1:6]), (1, B[:1]))
    assert events_of(before, after) == [(1, "merge", [0, 30], [0])]


def test_probability_is_the_share_of_draws_with_the_event_at_that_step():
    def series(step, label):
        joined = snapshot((label, A, B), (2, C))
        return {t: APART if t < step else joined for t in range(4)}

    # Six draws merge at step 2, under any label, two a step later, and two never.
    draws = [series(2, 0)] * 4 + [series(2, 1), series(2, 3)] + [series(3, 0), series(4, 0)] * 2
    (event,) = as_evolving(*draws).events()
    assert (event.time, event.kind, event.probability) == (2, "merge", 0.6)
    (event,) = as_evolving(*({t: draw[3 - t] for t in range(4)} for draw in draws)).events()
    assert (event.time, event.kind, event.probability) == (2, "split", 0.6)


def test_nothing_happens_in_one_snapshot_or_none():
    assert events_of(APART) == []
    assert evolving_sbm_communities([nx.Graph(), nx.Graph()]).events() == []


@pytest.mark.parametrize("seed", range(4))
def test_a_planted_series_has_just_its_four_events(seed):
    E, F = range(120, 150), range(150, 180)
    stages = [
        [[A], [B], [C, D], [E]],
        [[A], [B], [C, D], [E], [F]],
        [[A, B], [C, D], [E], [F]],
        [[A, B], [C], [D], [E], [F]],
        [[A, B], [C], [D], [F]],
    ]
    rng, graphs = np.random.default_rng(seed), []
    for groups in np.repeat(np.array(stages, object), 3):
        nodes, labels = np.transpose(
            list(snapshot(*((c, *g) for c, g in enumerate(groups))).items())
        )
        chance = np.where(labels[:, None] == labels, 14 / np.bincount(labels)[labels], 0.01)
        linked = np.triu(rng.random(chance.shape) < chance, 1)
        graphs.append(nx.Graph(nodes[np.argwhere(linked)].tolist()))
    result = evolving_sbm_communities(graphs, seed=seed)
    assert described(result) == [
        (3, "birth", [], [150]),
        (6, "merge", [0, 30], [0]),
        (9, "split", [60], [60, 90]),
        (12, "death", [120], []),
    ]
    assert min(event.probability for event in result.events()) > 0.9


def test_the_repr_of_a_snapshot_gives_ids():
    shrunk = snapshot((0, A[:5]), (1, B[:6]))
    result = as_evolving({"may": snapshot((0, A), (1, B[:6])), "june": shrunk})
    assert "11 nodes at time june, sizes by id {1: 6, 0: 5}" in repr(result[1])
