"""Tell a boundary between two communities from a cut through a continuum.

It is a cut if all of these hold:

1. The two are not random inside, as the block model supposes: they close too many triangles.
2. There is no bottleneck. The links across are not much fewer than those that would be cut in
   halving the narrower of the two, with links weighed by how well they are embedded.
3. The links across are either almost as many as chance would put there, or are short, in that
   their ends share a good part of their neighbours. A small world has no bottlenecks even between
   real communities, and this keeps those apart.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._jit import inlined

# Triangles over their expected number. Networks that a block model describes give up to this.
_EXCESS = 1.1
# Links across, over those that halving cuts. A fit cuts a continuum where it is thinnest, which
# leaves about a half. Between clouds of points that touch it is below a third.
_NO_BOTTLENECK = 0.4
# The rate across, where chance gives 1. Patches end where links are fewest, so a little under.
_NEAR_CHANCE = 0.8
# The share of their neighbours that the ends of a link have in common, among points in up to
# about five dimensions. In more, a cloud is a small world, and the fit leaves it whole.
_SHORT = 0.2


class Texture(NamedTuple):
    """What each community is like inside."""

    width: NDArray[np.float64]
    """The weight that halving it would cut."""
    sums: NDArray[np.float64]
    """A row of `COMMON`, `POSSIBLE`, `OBSERVED` and `EXPECTED`, which add up in a merger."""


COMMON, POSSIBLE, OBSERVED, EXPECTED, WEIGHT = 0, 1, 2, 3, -1
"""Columns of `Texture.sums`. A row of links across has the first two, and last its weight."""


@inlined
def is_cut(texture: Texture, a: int, b: int, across: NDArray, row: int, rate: float) -> bool:
    """Whether the links in this `row`, whose `rate` is relative to chance, cross a continuum."""
    sums, width = texture.sums, texture.width
    if sums[a, OBSERVED] + sums[b, OBSERVED] <= _EXCESS * (sums[a, EXPECTED] + sums[b, EXPECTED]):
        return False
    embedded = across[row, COMMON] / across[row, POSSIBLE]
    inside = (sums[a, COMMON] + sums[b, COMMON]) / (sums[a, POSSIBLE] + sums[b, POSSIBLE])
    narrower = width[a] if width[a] < width[b] else width[b]
    flows = across[row, WEIGHT] * embedded > _NO_BOTTLENECK * narrower * inside
    return flows & ((rate > _NEAR_CHANCE) | (embedded > _SHORT))


@inlined
def absorb(texture: Texture, a: int, b: int, weight: float, share: float) -> None:
    """Add `b` to `a`, across this `weight`. It makes up this `share` of the two, at most half."""
    # Halving equal parts cuts between them, and halving unequal ones cuts through the larger.
    texture.width[a] += 2 * share * (weight - texture.width[a])
    for column in range(texture.sums.shape[1]):
        texture.sums[a, column] += texture.sums[b, column]
