"""Point estimates that minimise an expected distance to the draws.

Both distances are sums over a contingency table. With ``F(a, b)`` the sum of ``f(overlap)`` over
the table of two partitions, the distance is ``F(a, a) + F(b, b) - 2 F(a, b)``. ``f(x) = x**2``
counts the pairs on which they differ, and ``f(x) = x log x`` gives the variation of information
times the number of units.
"""

import numpy as np
from numpy.typing import NDArray

from .._jit import kernel
from .runs import Runs


def squares(units: int) -> NDArray[np.float64]:
    """Tabulate the `f` of Dahl's loss."""
    return np.arange(units + 1.0) ** 2


def entropies(units: int) -> NDArray[np.float64]:
    """Tabulate the `f` of the variation of information."""
    counts = np.arange(units + 1.0)
    return counts * np.log(np.maximum(counts, 1))


def central_draw(runs: Runs, draws: NDArray[np.int16], f: NDArray[np.float64]) -> NDArray[np.int16]:
    """Return the first of the draws whose mean distance to all draws is least."""
    table = np.zeros((int(runs.slot.max(initial=0)) + 1,) * 2, np.int32)
    itself, others = np.zeros(len(draws)), np.zeros(len(draws))
    for index, draw in enumerate(draws):
        # F is symmetric, so each pair of draws is visited once.
        sums = _table_sums(runs, draw, f, table, index + 1)
        itself[index] = sums[index]
        others[index] += sums.sum()
        others[:index] += sums[:index]
    return draws[np.argmin(itself - 2 * others / len(draws))]


def expected_loss(runs: Runs, labels: NDArray[np.integer], f: NDArray[np.float64]) -> float:
    """Return the mean distance from `labels` to the draws, less a term that is the same for all."""
    sizes = np.bincount(labels)
    table = np.zeros((int(runs.slot.max(initial=0)) + 1, len(sizes)), np.int32)
    sums = _table_sums(runs, labels.astype(np.int16), f, table, len(runs.draw_start) - 1)
    return float(f[sizes].sum() - 2 * sums.mean())


def _table_sums(runs: Runs, labels: NDArray, f: NDArray, table: NDArray, draws: int) -> NDArray:
    """Return F between `labels` and each of the first draws. `table` is zero before and after."""
    sums, slot_of_unit = np.empty(draws), np.empty(len(labels), np.int16)
    _follow_table(runs, np.ascontiguousarray(labels), f, table, slot_of_unit, sums)
    return sums


@kernel
def _follow_table(
    runs: Runs, labels: NDArray, f: NDArray, table: NDArray, slot_of_unit: NDArray, sums: NDArray
) -> None:
    total = 0.0
    for draw in range(len(sums)):
        for run in range(runs.draw_start[draw], runs.draw_start[draw + 1]):
            unit, slot = runs.mover[run], runs.destination[run]
            label = labels[unit]
            if draw > 0:
                overlap = table[slot_of_unit[unit], label]
                table[slot_of_unit[unit], label] = overlap - 1
                total += f[overlap - 1] - f[overlap]
            overlap = table[slot, label]
            table[slot, label] = overlap + 1
            total += f[overlap + 1] - f[overlap]
            slot_of_unit[unit] = slot
        sums[draw] = total
    for unit in range(len(labels)):
        table[slot_of_unit[unit], labels[unit]] = 0
