import random

import numpy as np
import pytest

from nx_dynsbm._seed import seed_sequence


def state(seed):
    return tuple(seed_sequence(seed).generate_state(4))


@pytest.mark.parametrize(
    "kind", [int, np.int8, random.Random, np.random.RandomState, np.random.default_rng]
)
def test_equal_seeds_agree_and_others_differ(kind):
    assert state(kind(1)) == state(kind(1)) != state(kind(2))


def test_integers_of_any_sign_and_size_are_distinct():
    seeds = [0, 1, -1, 2**32, 2**32 + 1, -(2**32), 2**200]
    assert len({state(seed) for seed in seeds}) == len(seeds)
    assert state(np.int64(-1)) == state(-1)


@pytest.mark.parametrize("module", [random, np.random])
def test_global_state_is_used_only_when_passed(module):
    module.seed(5)
    first = state(module)
    assert state(module) != first
    module.seed(5)
    assert state(None) != state(None)
    assert state(module) == first


@pytest.mark.parametrize("seed", [1.5, "1", np])
def test_other_seeds_are_refused(seed):
    with pytest.raises(TypeError, match="seed must be"):
        seed_sequence(seed)
