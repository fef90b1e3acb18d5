"""The prior on the paths of labels, in which members drift one by one or move in an event.

A node *picks* its first label from the shares. At each later step it *drifts*, which is to pick
afresh, with one chance for everyone. Otherwise it stays, unless it takes part in an *event*.

Each community has an event in each period with a second chance, and then each of its members takes
part with a probability that is uniform on (0, 1). Those who take part in a period's events form
groups by a Chinese restaurant process, and each group picks one community, no two the same. So a
merger pays for one pick, however many members move.

Both chances are learned. The rest is integrated out, and the prior of `partition` applies to the
numbers of picks.
"""

import math

import numpy as np
from numpy.typing import NDArray

from .._jit import inlined, step
from .likelihoods import binomial_evidence
from .prior import Record
from .variates import Stream, beta, uniform

STAY, EVENT, DRIFT, FIRST = range(4)
"""The kinds of step into a label. The last two are picks."""

TALLY = np.dtype(
    [
        ("drift_chance", "f8"),
        ("event_chance", "f8"),
        ("drifts", "i8"),
        ("switches", "i8"),  # the steps that change a label
    ]
)

RARITY = 10.0
"""Both chances have the prior Beta(1, RARITY), under which staying is the rule."""


@inlined
def leaving_chance(tally: Record, members: int, leavers: int) -> float:
    """The chance that a member takes part in an event, if so many of the other members do."""
    if leavers:
        return (leavers + 1.0) / (members + 2.0)
    event = tally.event_chance
    return event / ((members + 2.0) * ((1.0 - event) * (members + 1.0) + event))


@step
def draw_chances(
    tally: Record,
    members: NDArray[np.int32],
    leavers: NDArray[np.int32],
    arrivals: NDArray[np.int32],
    top: int,
    stream: Stream,
) -> float:
    """Draw both chances. Return the log probability of the steps under the old ones, picks apart.

    The arrays are periods by blocks, of which `top` are in use. `members` omits those that drift.
    """
    event, exposed, events, steady, total = tally.event_chance, 0, 0, 0, 0.0
    for t in range(len(members)):
        movers, quiet = 0, 1.0
        for a in range(top):
            count = members[t, a]
            steady += count
            exposed += count > 0
            if leavers[t, a]:
                events += 1
                total += math.log(event) + binomial_evidence(leavers[t, a], count)
            elif count:
                unheeded = event / (count + 1.0)
                events += uniform(stream) * (1.0 - event + unheeded) < unheeded
                quiet *= 1.0 - event + unheeded
                if quiet < 1e-200:
                    total, quiet = total + math.log(quiet), 1.0
            if arrivals[t, a]:
                movers += arrivals[t, a]
                total += math.lgamma(float(arrivals[t, a]))
        total += math.log(quiet) - math.lgamma(movers + 1.0)
    total += tally.drifts * math.log(tally.drift_chance) + steady * math.log1p(-tally.drift_chance)
    tally.drift_chance = beta(stream, tally.drifts + 1.0, steady + RARITY)
    tally.event_chance = beta(stream, events + 1.0, exposed - events + RARITY)
    return total
