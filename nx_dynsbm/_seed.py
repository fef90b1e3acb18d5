"""One source of randomness for every kind of seed."""

import random
from numbers import Integral
from types import ModuleType

import networkx as nx
import numpy as np

type Seed = (
    int
    | np.integer
    | random.Random
    | np.random.RandomState
    | np.random.Generator
    | ModuleType
    | None
)


def seed_sequence(seed: Seed) -> np.random.SeedSequence:
    """Return a seed sequence for anything that NetworkX accepts as ``seed``.

    ``None`` takes entropy from the operating system and leaves global state alone. A generator
    is advanced, so that two calls with the same one differ, as they do in NetworkX.
    """
    if seed is None:
        return np.random.SeedSequence()
    if isinstance(seed, Integral):
        value = int(seed)
        return np.random.SeedSequence([int(value < 0), abs(value)])
    try:
        source = nx.utils.create_py_random_state(seed)
    except ValueError:
        raise TypeError(
            "seed must be None, an integer, a random.Random, or a numpy RandomState or "
            f"Generator, not {seed!r}"
        ) from None
    return np.random.SeedSequence([int(source.random() * 2**53) for _ in range(3)])
