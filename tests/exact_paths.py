"""The posterior over the label paths of a tiny network, by listing them all.

The prior is summed over the kind of every step, as the documentation states it. Nothing here calls
the package.
"""

import itertools
import math
from collections import Counter, defaultdict
from functools import cache

import numpy as np
from exact import Law, likelihood, partitions
from scipy import special, stats

from nx_dynsbm import Bernoulli

RARITY = 10

_POINTS, _WEIGHTS = np.polynomial.legendre.leggauss(16)
_CHANCE = (_POINTS + 1) / 2
_CHANCE_MASS = _WEIGHTS / 2 * stats.beta.pdf(_CHANCE, 1, RARITY)


def path_posterior(pairs, units, model, k, snapshots):
    """The posterior over partitions of `units`, which are (node, period) in that order."""
    n = len({node for node, _ in units})
    labels = partitions(len(units))
    labels = labels[labels.max(axis=1) < (k or n)]
    mass = [
        path_prior(tuple(z.tolist()), tuple(units), model, k)
        * likelihood(pairs, z, model, snapshots)
        for z in labels
    ]
    return Law(labels, np.array(mass) / sum(mass))


def path_prior(z, units, model, k):
    """The prior chance of one partition of the units, up to a constant."""
    n = len({node for node, _ in units})
    return sum(mass * _picking(sizes, model, k, n) for sizes, mass in _stepping(z, units).items())


@cache
def _stepping(z, units):
    """The chance of the kinds of step that fit these labels, by the numbers of picks."""
    steps = [u for u in range(1, len(z)) if units[u - 1][0] == units[u][0]]
    firsts = [z[u] for u in range(len(z)) if u not in steps]
    options = [["drift", "event", "stay"][: 2 + (z[u - 1] == z[u])] for u in steps]
    masses = Counter()
    for kinds in itertools.product(*options):
        picks = list(firsts)
        members, leavers, groups, movers = (defaultdict(int) for _ in range(4))
        for u, kind in zip(steps, kinds, strict=True):
            period = units[u][1]
            if kind == "drift":
                picks.append(z[u])
            else:
                members[period, z[u - 1]] += 1
            if kind == "event":
                leavers[period, z[u - 1]] += 1
                groups[period, z[u]] += 1
                movers[period] += 1
        picks += [label for _, label in groups]
        seating = math.prod(math.factorial(size - 1) for size in groups.values())
        seating /= math.prod(map(math.factorial, movers.values()))
        drifts = kinds.count("drift")
        masses[tuple(sorted(map(picks.count, set(picks))))] += (
            special.beta(1 + drifts, RARITY + len(steps) - drifts)
            * _taking_part(tuple(sorted((members[key], leavers[key]) for key in members)))
            * seating
        )
    return masses


@cache
def _taking_part(communities):
    """The chance that just these take part in events, from the numbers of members and leavers."""
    chance = np.ones(len(_CHANCE))
    for members, leavers in communities:
        event = special.beta(leavers + 1, members - leavers + 1)
        chance *= _CHANCE * event + (1 - _CHANCE) * (leavers == 0)
    return _CHANCE_MASS @ chance


@cache
def _picking(sizes, model, k, n):
    """The chance that picks from Polya's urn fall in these sets. K is at most `n`."""
    alpha = model.alpha or 1000 ** ((np.arange(200) + 0.5) / 200)  # log-uniform to 1000
    total = 0.0
    for count in [k] if k else range(len(sizes), n + 1):
        chance = math.prod(alpha + earlier for size in sizes for earlier in range(size))
        chance = chance / math.prod(count * alpha + earlier for earlier in range(sum(sizes)))
        bernoulli = isinstance(model, Bernoulli)
        weight = stats.poisson.pmf(count, 1) if bernoulli else 1 / (count * (count + 1))
        total += weight * math.perm(count, len(sizes)) * np.mean(chance)
    return total
