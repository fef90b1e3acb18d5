"""How often units share a community."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._jit import kernel
from .._memory import require_memory
from .runs import Runs, indicators
from .summary import Summary

_BYTES_PER_GRAPH_EDGE = 400
_PAIRS_PER_BLOCK = 2**22


def of_pairs(runs: Runs, first: NDArray[np.integer], second: NDArray[np.integer]) -> NDArray:
    """Return the co-assignment of each pair ``(first[i], second[i])``."""
    draws = len(runs.draw_start) - 1
    together = np.zeros(len(first))
    _count_pairs(runs, np.array(first, np.intp), np.array(second, np.intp), draws, together)
    return together / draws


def matrix(draws: NDArray[np.int16], units: NDArray[np.intp]) -> NDArray[np.float64]:
    """Return the co-assignment of all pairs of `units`."""
    together = np.empty((len(units), len(units)))
    _count_all_pairs(np.ascontiguousarray(draws[:, units].T), together)
    together /= len(draws)
    return together


def pairs_above(
    draws: NDArray[np.int16], summary: Summary, threshold: float
) -> tuple[NDArray, NDArray, NDArray]:
    """Return both ends and the co-assignment of each pair that reaches `threshold`."""
    # Two members of one community are apart at most as often as either strays from it.
    firm = summary.labels[summary.confidence >= (1 + threshold) / 2]
    require_graph_memory(sum(math.comb(size, 2) for size in np.bincount(firm).tolist()))

    # A pair that reaches the threshold cannot be apart in all of these draws.
    witnesses = draws[: len(draws) - math.floor(threshold * len(draws)) + 1]
    require_memory(20 * witnesses.size, "The search for co-assigned pairs", "Raise the threshold.")
    slots_of_unit = indicators(witnesses, summary.alignment.community.shape[1])
    units_of_slot = slots_of_unit.T.tocsr()
    units = draws.shape[1]
    rows = 1 + _PAIRS_PER_BLOCK // (units + 1)
    found, n_found = [], 0
    for start in range(0, units + 1, rows):
        met = sparse.triu(slots_of_unit[start : start + rows] @ units_of_slot, start + 1)
        first, second = met.row + start, met.col
        probability = of_pairs(summary.runs, first, second)
        kept = probability >= threshold
        found.append((first[kept], second[kept], probability[kept]))
        n_found += int(kept.sum())
        require_graph_memory(n_found)
    first, second, probability = map(np.concatenate, zip(*found, strict=True))
    return first, second, probability


def require_graph_memory(edges: int) -> None:
    """Refuse a co-assignment graph whose edges would not fit in memory."""
    require_memory(
        _BYTES_PER_GRAPH_EDGE * edges,
        f"A co-assignment graph of at least {edges:,} edges",
        "Raise the threshold, or read the coassignment of the observed edges from the result's "
        "graph.",
    )


@kernel
def _count_pairs(runs: Runs, first: NDArray, second: NDArray, draws: int, out: NDArray) -> None:
    for pair in range(len(first)):
        # Walk both units' runs backwards, so that each run ends where the walk stands.
        a, b = runs.unit_start[first[pair] + 1] - 1, runs.unit_start[second[pair] + 1] - 1
        end, together = draws, 0
        while end > 0:
            start = max(runs.first_draw[a], runs.first_draw[b])
            together += (end - start) * (runs.slot[a] == runs.slot[b])
            a -= runs.first_draw[a] == start
            b -= runs.first_draw[b] == start
            end = start
        out[pair] = together


@kernel
def _count_all_pairs(paths: NDArray, out: NDArray) -> None:
    units, draws = paths.shape
    for a in range(units):
        for b in range(a + 1):
            together = np.int32(0)
            for draw in range(draws):
                together = np.int32(together + (paths[a, draw] == paths[b, draw]))
            out[a, b] = out[b, a] = together
