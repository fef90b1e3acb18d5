"""The posterior over the label paths of a tiny network, by listing them all.

The prior is integrated over its shares, pace and original communities as the documentation states
it, without the rejected picks that the sampler adds. Nothing here calls the package.
"""

import itertools
import math
from collections import Counter
from functools import cache

import numpy as np
from exact import Law, likelihood, partitions
from scipy import special, stats

from nx_dynsbm import Bernoulli

CALM, ORIGINAL = 9, 0.9

_POINTS, _WEIGHTS = np.polynomial.legendre.leggauss(16)
_PACE = (_POINTS + 1) / 2
_PACE_MASS = _WEIGHTS / 2 * stats.beta.pdf(_PACE, 1, 1 + CALM)


def path_posterior(pairs, units, founders, model, k, snapshots):
    """The posterior over partitions of `units`, which are (node, period) in that order."""
    n = len({node for node, _ in units})
    labels = partitions(len(units))
    labels = labels[labels.max(axis=1) < (k or n)]
    mass = []
    for z in labels:
        firsts, founding, moves, steps, leavers = [], [], [], Counter(), Counter()
        for u, (node, period) in enumerate(units):
            if u == 0 or units[u - 1][0] != node:
                (founding if node in founders else firsts).append(z[u])
                continue
            steps[period, z[u - 1]] += 1
            if z[u] != z[u - 1]:
                leavers[period, z[u - 1]] += 1
                moves.append((z[u - 1], z[u]))
        picks = tuple(tuple(sorted(each)) for each in (founding, firsts, moves))
        prior = sum(
            (
                stats.poisson.pmf(count, 1)
                if isinstance(model, Bernoulli)
                else 1 / count / (count + 1)
            )
            * math.perm(count, z.max() + 1)
            * _picks(*picks, count, model.alpha, 8 if k else 1)
            for count in ([k] if k else range(z.max() + 1, n + 1))
        )
        prior *= _leaving(tuple(sorted((steps[cell], leavers[cell]) for cell in steps)))
        mass.append(prior * likelihood(pairs, z, model, snapshots))
    return Law(labels, np.array(mass) / sum(mass))


@cache
def _leaving(cells):
    """The chance that just these leave, from each cell's number of steps and of leavers."""
    usual, upheaval, chance = _PACE[:, None], _PACE[None, :], 1.0
    for steps, leavers in cells:
        calm = usual**leavers * (1 - usual) ** (steps - leavers)
        wild = special.beta(leavers + 1, steps - leavers + 1)
        chance = chance * ((1 - upheaval) * calm + upheaval * wild)
    return _PACE_MASS @ (chance * np.ones((16, 16))) @ _PACE_MASS


@cache
def _picks(founding, firsts, moves, k, alpha, least):
    """The chance of the founders' labels, the other first labels and the moves' destinations."""
    shares = _shares(k, alpha, least)
    chance = np.prod(shares[list(firsts)], axis=0) * np.prod(shares[list(founding)], axis=0)
    for old, new in moves:
        chance = chance * shares[new] / (1 - shares[old])
    total = 0.0
    for original in map(np.array, itertools.product([False, True], repeat=k)):
        if original[list(founding)].all():
            weight = np.where(original, ORIGINAL, 1 - ORIGINAL).prod()
            total += weight * np.mean(chance / shares[original].sum(axis=0) ** len(founding))
    return total


@cache
def _shares(k, alpha, least):
    """Quasi-random Dirichlet shares. An alpha of None is log-uniform from `least` to 1000."""
    cube = stats.qmc.Sobol(k + 1, seed=0).random(2**12).T
    gammas = special.gammaincinv(alpha or least * (1000 / least) ** cube[0], cube[1:])
    return gammas / gammas.sum(axis=0)
