"""A sure move is a real one, however the snapshots differ."""

import numpy as np
import pytest
from path_helpers import accuracy, drifting, planted, sure_moves

from nx_dynsbm import evolving_sbm_communities as evolve

pytestmark = pytest.mark.filterwarnings("error")


def correlations(labels, length, shared, rng):
    signal = rng.normal(size=(labels.max() + 1, length))[labels]
    return np.corrcoef(shared**0.5 * signal + (1 - shared) ** 0.5 * rng.normal(size=signal.shape))


@pytest.mark.parametrize("floor", [0, -1], ids=["clipped", "signed"])
@pytest.mark.parametrize(("n", "groups", "length"), [(80, 4, 20), (60, 3, 30), (120, 6, 40)])
def test_short_windows_of_correlation_move_nobody(n, groups, length, floor):
    rng, history = np.random.default_rng(n), drifting(n, groups, 8)
    found = evolve([correlations(z, length, 0.3, rng).clip(floor) for z in history], seed=n)
    assert len(sure_moves(found)) <= 2
    assert accuracy(found, history) > 0.95


@pytest.mark.parametrize("model", ["assortative", "degree_corrected"])
@pytest.mark.parametrize(
    ("noisy", "density"), [([3], 0.1), ([0], 0.1), ([6], 0.02), ([2, 3], 0.5), ([1, 5], 1)]
)
def test_snapshots_of_noise_move_nobody_and_count_for_little(noisy, density, model):
    history, noise = drifting(160, 4, 7), np.isin(range(7), noisy)
    chances = (np.where(noise, density, usual) for usual in (0.3, 0.02))
    found = evolve(planted(history, *chances, seed=noisy[0]), model=model, seed=noisy[0])
    assert len(sure_moves(found)) <= 2
    assert accuracy(found, history) > 0.99
    weights = np.array(found.settings["chosen"]["layer_weights"])
    assert weights[noise].max() < weights[~noise].min() / 2


@pytest.mark.parametrize(("n", "groups", "at"), [(400, 4, 2), (450, 3, 0), (300, 2, 5)])
def test_one_much_denser_snapshot_moves_nobody(n, groups, at):
    history = drifting(n, groups, 6)
    inside = np.where(np.arange(6) == at, 0.8, 4 * groups / n)
    found = evolve(planted(history, inside, inside / 10, seed=n), seed=n)
    assert len(sure_moves(found)) <= 2
    assert accuracy(found, history) > 0.99


@pytest.mark.parametrize("seed", range(5))
def test_sure_moves_are_real_whatever_each_snapshots_density_and_contrast(seed):
    rng, history = np.random.default_rng(seed), drifting(240, 2 + seed, 10, 0.05, seed)
    inside = np.exp(rng.uniform(-2.5, -0.5, 10))
    between = inside * rng.permutation([0.03] * 3 + [0.1] * 3 + [0.3, 0.3, 0.6, 1])
    moves = sure_moves(evolve(planted(history, inside, between, seed=seed), seed=seed))
    assert len(moves) >= 10
    assert np.mean([history[t, node] != history[t - 1, node] for node, t, *_ in moves]) >= 0.9


@pytest.mark.parametrize("seed", range(2))
def test_a_long_series_keeps_its_ids(seed):
    history = drifting(90, 3, 150, 0.05, seed)
    found = evolve(planted(history, 0.2, 0.015, seed=seed), seed=seed)
    assert {name for step in found for name in step.ids} == {0, 1, 2}
    assert len(found.switches()) < 1.1 * np.count_nonzero(np.diff(history, axis=0))
    assert not found.events()


@pytest.mark.parametrize("seed", range(2))
def test_many_small_groups_are_followed(seed):
    history = drifting(600, 60, 6, 0.03, seed)
    assert accuracy(evolve(planted(history, 0.7, 0.002, seed=seed), seed=seed), history) > 0.98


@pytest.mark.parametrize("model", ["assortative", "degree_corrected"])
@pytest.mark.parametrize("seed", range(2))
def test_moves_that_show_only_in_the_signs(seed, model):
    rng, history = np.random.default_rng(seed), drifting(120, 3, 5, 0.03, seed)
    friends = (history[:, :, None] == history[:, None]) == (rng.random((5, 120, 120)) > 0.1)
    signs = np.triu((rng.random(friends.shape) < 0.2) * np.where(friends, 1, -1), 1)
    found = evolve(signs + signs.transpose(0, 2, 1), model=model, seed=seed)
    assert accuracy(found, history) > 0.97


@pytest.mark.parametrize("seed", range(2))
def test_two_modes_move_together(seed):
    history = drifting(150, 3, 6, 0.03, seed)
    graphs = planted(history, 0.4, 0.04, seed=seed)
    for graph in graphs:
        graph.remove_edges_from([(u, v) for u, v in graph.edges if (u % 3 > 0) == (v % 3 > 0)])
    found = evolve(graphs, seed=seed)
    assert found.settings["chosen"]["two_modes"]
    assert accuracy(found, history) > 0.97


@pytest.mark.parametrize("seed", range(2))
def test_given_layer_weights_are_kept_and_a_weight_of_zero_hides_a_snapshot(seed):
    history = drifting(90, 3, 4)
    history[2, :5] = 1
    graphs = planted(history, 0.6, seed=seed)
    assert len(sure_moves(evolve(graphs, layer_weights="equal", seed=seed))) == 10
    found = evolve(graphs, layer_weights=[2, 4, 0, 2], seed=seed)
    assert found.settings["chosen"]["layer_weights"] == pytest.approx([1, 2, 0, 1])
    assert not found.switches()
