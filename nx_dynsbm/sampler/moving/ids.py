"""Let chains agree on which community carries on an id.

When a community splits in half, either half may keep its id, and no sweep passes from one choice to
the other. Chains that chose differently would seem to disagree about every later snapshot.
"""

import numpy as np

from ..state import Labels
from .chain import switched
from .units import Paths

MORE_SWITCHES = 1.2
"""Ids that take this many times the switches of either labelling were matched by chance."""


def rename_like(labels: Labels, reference: Labels, paths: Paths) -> Labels:
    """The same partition of each period, under the ids of `reference` where communities match."""
    k = int(max(labels.max(), reference.max())) + 1
    own, theirs = (paths.period.astype(np.int64) * k + each for each in (labels, reference))
    cells, overlap = np.unique(own * k + reference, return_counts=True)
    (period, a), b = np.divmod(cells // k, k), cells % k
    larger = np.maximum(np.bincount(own)[period * k + a], np.bincount(theirs)[period * k + b])
    matches = np.column_stack([period, a, b])[2 * overlap > larger]

    # A community without a match keeps the id that it had in the period before.
    ids, name = np.empty((paths.n_periods, k), np.uint32), list(range(k))
    bounds = np.searchsorted(matches[:, 0], np.arange(1, paths.n_periods))
    for t, matched in enumerate(np.split(matches[:, 1:], bounds)):
        for community, wanted in matched.tolist():
            if name[community] != wanted:
                name[name.index(wanted)], name[community] = name[community], wanted
        ids[t] = name
    renamed = ids.ravel()[own]
    usual = max(len(switched(each, paths)) for each in (labels, reference))
    return renamed if len(switched(renamed, paths)) <= MORE_SWITCHES * usual else labels
