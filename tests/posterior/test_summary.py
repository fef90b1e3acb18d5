import subprocess
import sys

import numpy as np
import pytest
from posterior_helpers import as_posterior, as_samples, greedy_match, noisy_labels, together

from nx_dynsbm.posterior import ESTIMATES, summarise

THREE = np.repeat([0, 1, 2], [20, 12, 8])


def sticky_chains(centres, stray, renewal, slots, draws=200, seed=0):
    """Each node redraws its label with chance `renewal`, and then at random with chance `stray`."""
    rng = np.random.default_rng(seed)
    centres = np.array(centres)
    labels, now = [], centres
    for draw in range(draws):
        noise = rng.integers(slots, size=now.shape)
        fresh = np.where(rng.random(now.shape) < stray, noise, centres)
        now = np.where((rng.random(now.shape) < renewal) | (draw == 0), fresh, now)
        labels.append(now)
    return np.stack(labels, axis=1)


def variation_of_information(a, b):
    def entropy(labels):
        shares = np.unique(labels, return_counts=True)[1] / len(labels)
        return -(shares * np.log(shares)).sum()

    return 2 * entropy(a * 1000 + b.astype(int)) - entropy(a) - entropy(b)


@pytest.mark.parametrize("estimate", ESTIMATES)
@pytest.mark.parametrize(("noise", "chains"), [(0.1, 2), (0.5, 1), (1.0, 3)])
def test_alignment_matches_a_slow_greedy_matching(estimate, noise, chains):
    labels = noisy_labels(THREE, noise, chains=chains, draws=15)
    posterior = as_posterior(as_samples(labels), estimate=estimate)
    reference = posterior.summary.labels
    sizes = np.bincount(reference)
    assert sizes.min() > 0
    assert (np.diff(sizes) <= 0).all()

    expected = np.zeros((len(THREE), len(sizes)))
    for draw, aligned in zip(labels.reshape(-1, 40), posterior.draws.reshape(-1, 40), strict=True):
        match = greedy_match(draw, reference)
        assert (together(draw) == together(aligned)).all()
        for node, slot in enumerate(draw):
            if slot in match:
                expected[node, match[slot]] += 1
                assert aligned[node] == match[slot]
            else:
                expected[node] += 1 / len(sizes)
                assert aligned[node] >= len(sizes)
    expected /= chains * 15
    np.testing.assert_allclose(posterior.membership_probabilities, expected)
    np.testing.assert_allclose(posterior.summary.confidence, expected[np.arange(40), reference])


@pytest.mark.parametrize("seed", range(4))
def test_dahl_is_the_draw_nearest_to_the_coassignment_matrix(seed):
    labels = noisy_labels(THREE, 0.3, seed=seed)
    matrices = together(labels.reshape(-1, 40))
    best = matrices[np.argmin(((matrices - matrices.mean(axis=0)) ** 2).sum(axis=(1, 2)))]
    assert (together(summarise(as_samples(labels), "dahl").labels) == best).all()


@pytest.mark.parametrize("noise", [0.05, 0.4, 0.9])
def test_vi_is_no_worse_than_any_draw_or_the_marginal_estimate(noise):
    samples = as_samples(noisy_labels(THREE, noise, draws=10))
    draws = samples.labels.reshape(-1, 40)

    def loss(labels):
        return np.mean([variation_of_information(labels, draw) for draw in draws])

    rivals = [*draws, summarise(samples, "marginal").labels]
    assert loss(summarise(samples, "vi").labels) <= min(map(loss, rivals)) + 1e-9


def test_vi_merges_communities_that_most_draws_fuse():
    truth = np.repeat(np.arange(12), 4)
    fused = np.random.default_rng(0).random((2, 100, 6)) < 0.58
    fused[fused.all(axis=2), 0] = False
    labels = np.where(fused[..., truth // 2], truth // 2 * 2, truth)
    assert (fused.mean(axis=(0, 1)) > 0.5).all()
    np.testing.assert_array_equal(summarise(as_samples(labels), "vi").labels, truth // 2)


def test_marginal_sheds_the_noise_and_strays_that_every_draw_has():
    labels = noisy_labels(THREE, 0.4, draws=100, spare=4)
    assert min(len(set(draw)) for draw in labels.reshape(-1, 40)) > 3
    np.testing.assert_array_equal(summarise(as_samples(labels)).labels, THREE)


def test_a_posterior_that_mostly_has_one_community_gives_one():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=(2, 100, 50)) * (np.arange(100) % 5 < 2)[:, None]
    assert not summarise(as_samples(labels)).labels.any()


def test_communities_stay_apart_though_every_draw_fuses_two():
    truth = np.repeat(np.arange(10), 5)
    labels = np.tile(truth, (2, 20, 1))
    for index, draw in enumerate(labels.reshape(-1, 50)):
        draw[draw == 2 * (index % 5) + 1] -= 1
    summary = summarise(as_samples(labels))
    np.testing.assert_array_equal(summary.labels, truth)
    np.testing.assert_allclose(summary.confidence, np.where(truth % 2, 0.8, 1))


def test_a_floating_component_has_low_confidence():
    labels = np.tile(THREE, (2, 100, 1))
    floating = np.random.default_rng(0).integers(4, size=(2, 100, 1)).repeat(3, axis=2)
    summary = summarise(as_samples(np.concatenate([labels, floating], axis=2)))
    assert (summary.confidence[:40] == 1).all()
    assert (summary.confidence[40:] < 0.5).all()
    assert summary.converged


@pytest.mark.parametrize("estimate", ESTIMATES)
@pytest.mark.parametrize(
    "shape", [(2, 5, 0), (1, 1, 0), (1, 1, 1), (1, 1, 4), (1, 3, 4), (3, 1, 4)]
)
def test_smallest_inputs(estimate, shape):
    summary = summarise(as_samples(np.broadcast_to(np.arange(shape[2]), shape)), estimate)
    assert summary.labels.tolist() == list(range(shape[2]))
    assert (summary.confidence == 1).all()
    assert summary.agreement == 1


def test_hundreds_of_communities():
    truth = np.repeat(np.arange(400), 4)
    summary = summarise(as_samples(noisy_labels(truth, 0.05, draws=10)))
    np.testing.assert_array_equal(summary.labels, truth)


def test_unknown_estimate():
    with pytest.raises(ValueError, match="estimate must be one of"):
        summarise(as_samples([[[0]]]), "mode")


@pytest.mark.parametrize(
    ("stray", "renewal", "slots"), [(0, 0, 2), (0.6, 0.1, 2), (1, 0.1, 2), (1, 1, 50), (1, 0.2, 4)]
)
@pytest.mark.parametrize("chains", [1, 2, 4])
def test_chains_of_one_distribution_converge(stray, renewal, slots, chains):
    centres = [np.arange(400) % 2] * chains
    labels = sticky_chains(centres, stray, renewal, slots, draws=400 if chains == 1 else 200)
    assert summarise(as_samples(labels)).agreement > 0.98
    if stray == 1:  # Labels that are pure chance take longer to show it.
        labels = sticky_chains(centres, stray, renewal, slots, draws=4000 // chains)
    assert summarise(as_samples(labels)).converged is True


@pytest.mark.parametrize("stray", [0, 0.2])
@pytest.mark.parametrize("lone", [False, True])
@pytest.mark.parametrize(("disputed", "converged"), [(4, True), (30, False)])
def test_chains_in_different_modes(stray, lone, disputed, converged):
    """A small dispute is doubt, which more work would hardly change."""
    first = np.repeat([0, 1, 2], [100, 100 - disputed, disputed])
    labels = sticky_chains([first, np.minimum(first, 1)], stray, 0.5, 2)
    summary = summarise(as_samples(labels.reshape(1, 400, 200) if lone else labels))
    assert summary.converged is converged
    assert summary.agreement == pytest.approx(1 - disputed / 200)
    assert summary.confidence[-disputed:].max() < 0.8


def test_a_summary_imports_nothing_slow():
    code = (
        "import sys, nx_dynsbm.results;"
        "print({'arviz_stats', 'pandas', 'scipy.stats', 'scipy.optimize'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
