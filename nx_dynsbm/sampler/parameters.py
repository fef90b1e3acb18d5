"""Draw the rates and shares given the partition, and turn them into the sweep's numbers."""

import math

from .._jit import inlined, step
from ..models import diagonally_dominant, family, poisson, sizes
from ..models.prior import DOMINANT
from .state import State


@step
def draw_parameters(state: State, directed: int) -> None:
    """Draw K, the shares and the rates, then refresh every gain, cost and pressure."""
    prior, summary, shares = state.prior[0], state.summary[0], state.shares
    summary.top = top = sizes.draw_shares(prior, state.sizes, shares[0], state.stream)
    cumulative = 0.0
    for a in range(top):
        cumulative += shares[0, a]
        shares[1, a], shares[2, a] = math.log(shares[0, a]), cumulative
    draw_rates(state, directed)
    for a in range(top):
        if shares[0, a]:
            for b in range(top if prior.full else 1):
                if shares[0, b] or not prior.full:
                    set_rate(state, a, b, state.cells[a, b].rate)
    for a in range(top):
        set_pressure(state, a, directed)


@inlined
def draw_rates(state: State, directed: int) -> None:
    """Draw the rates of the occupied blocks, then their prior means, then those of empty ones.

    The empty blocks' rates are integrated out of the first two steps, so they must come last.
    """
    prior, summary, cells, stream = state.prior[0], state.summary[0], state.cells, state.stream
    full, top, delta = prior.full, summary.top, prior.delta
    # Stages 0 and 1 are the cells inside and between occupied blocks; 2 and 3 are the rest.
    for stage in range(4):
        between, empty = stage % 2 == 1, stage >= 2
        count, total = 0, 0.0
        for a in range(top if full or not between else 0):
            for b in range(0 if between and directed else a, top if between else a + 1):
                unused = state.shares[0, a] == 0.0 or state.shares[0, b] == 0.0
                vacant = state.sizes[a] == 0 or state.sizes[b] == 0
                if unused or vacant != empty or (a != b) != between:
                    continue
                cell = cells[a, b * full]
                if prior.family != DOMINANT:
                    cell.rate = family.draw_rate(prior, cell.links, cell.pairs, a == b, stream)
                elif empty:
                    cell.rate = diagonally_dominant.prior_rate(cells, a, b, delta, stream)
                else:
                    diagonally_dominant.update_rate(
                        cells, state.sizes, a, b, delta, 1 + directed, stream
                    )
                if between and not directed:
                    cells[b, a].rate = cell.rate
                count += 1
                total += cell.rate
        if stage == 1 and not full:
            total = family.draw_rate(prior, summary.links, summary.pairs, False, stream)
            summary.rate, count = total, 1
        if stage == 0 and prior.learn_inside:
            prior.inside_decay = poisson.draw_decay(count, total - count * prior.divide, stream)
        if stage == 1 and prior.learn_between:
            prior.between_decay = poisson.draw_decay(count, total, stream)


@inlined
def set_rate(state: State, a: int, b: int, rate: float) -> None:
    """Write the gain and cost of the cell at ``[a, b]``."""
    prior = state.prior[0]
    gain, cost = family.gain_and_cost(prior, rate)
    if prior.full:
        state.gain[1, a, b], state.cost[1, a, b] = gain, cost
    else:
        shared_gain, shared_cost = family.gain_and_cost(prior, state.summary[0].rate)
        # The sweep relies on this order. Only the search, under a Bernoulli model, can break it.
        gain, cost = max(gain - shared_gain, 0.0), max(cost - shared_cost, 0.0)
    state.gain[0, b, a], state.cost[0, b, a] = gain, cost


@inlined
def set_pressure(state: State, a: int, directed: int) -> None:
    """Recompute block a's pressure from the costs."""
    summary, full = state.summary[0], state.prior[0].full
    first, last = (0, summary.top) if full else (a, a + 1)
    for channel in range(len(state.totals)):
        side, pressure = channel & directed & full, 0.0
        for b in range(first, last):
            pressure += state.cost[side, b * full, a] * state.totals[channel ^ directed, b]
        state.pressure[channel, a] = pressure
