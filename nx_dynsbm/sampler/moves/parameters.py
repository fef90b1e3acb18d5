"""Draw the rates and shares given the partition, and turn them into the sweep's numbers."""

import math

from ..._jit import compactly, inlined
from ...models import dominant, likelihoods, partition
from ...models.prior import DOMINANT
from ..state import State


@compactly
def draw_parameters(state: State, directed: int) -> None:
    """Draw K, the shares and the rates, then refresh the natural form and the field."""
    prior, summary, shares = state.prior[0], state.summary[0], state.shares
    summary.top = top = partition.draw_shares(prior, state.sizes, shares[0], state.stream)
    cumulative = 0.0
    for a in range(top):
        cumulative += shares[0, a]
        shares[1, a], shares[2, a] = math.log(shares[0, a]), cumulative
    draw_rates(state, directed)
    shared = likelihoods.natural_form(prior, summary.rate)
    for a in range(top):
        if shares[0, a]:
            for b in range(top if prior.matrix else 1):
                if shares[0, b] or not prior.matrix:
                    set_rate(state, a, b, state.blocks[a, b].rate, shared)
    summary.typical_field = 0.0
    for a in range(top):
        set_field(state, a, directed)
        summary.typical_field += shares[0, a] ** 2 * state.normaliser[0, 0, a]


@inlined
def draw_rates(state: State, directed: int) -> None:
    """Draw the rates of the occupied blocks, then their prior means, then those of empty ones.

    The empty blocks' rates are integrated out of the first two steps, so they must come last.
    """
    prior, summary, blocks, stream = state.prior[0], state.summary[0], state.blocks, state.stream
    matrix, top, delta = prior.matrix, summary.top, prior.delta
    # Stages 0 and 1 are the rates inside and between occupied blocks; 2 and 3 are the rest.
    for stage in range(4):
        between, empty = stage % 2 == 1, stage >= 2
        count, total = 0, 0.0
        for a in range(top if matrix or not between else 0):
            for b in range(0 if between and directed else a, top if between else a + 1):
                unused = state.shares[0, a] == 0.0 or state.shares[0, b] == 0.0
                vacant = state.sizes[a] == 0 or state.sizes[b] == 0
                if unused or vacant != empty or (a != b) != between:
                    continue
                pair = blocks[a, b * matrix]
                if prior.rates != DOMINANT:
                    pair.rate = likelihoods.draw_rate(
                        prior, pair.links, pair.exposure, a == b, stream
                    )
                elif empty:
                    pair.rate = dominant.prior_rate(blocks, a, b, delta, stream)
                else:
                    dominant.update_rate(prior, blocks, state.sizes, a, b, 1 + directed, stream)
                if between and not directed:
                    blocks[b, a].rate = pair.rate
                count += 1
                total += pair.rate
        if stage == 1 and not matrix:
            total = likelihoods.draw_rate(prior, summary.links, summary.exposure, False, stream)
            summary.rate, count = total, 1
        if stage == 0 and prior.learn_inside:
            prior.inside_beta = likelihoods.draw_beta(
                count, total - count * prior.overall_rate, stream
            )
        if stage == 1 and prior.learn_between:
            prior.between_beta = likelihoods.draw_beta(count, total, stream)


@inlined
def set_rate(state: State, a: int, b: int, rate: float, shared: tuple[float, float]) -> None:
    """Write the natural form of the pair at ``[a, b]``. `shared` is that of the rate between."""
    prior = state.prior[0]
    natural, normaliser = likelihoods.natural_form(prior, rate)
    if prior.matrix:
        state.natural[1, a, b], state.normaliser[1, a, b] = natural, normaliser
    else:
        # Only the search, under a Bernoulli model, can draw a rate inside below the shared one.
        natural, normaliser = max(natural - shared[0], 0.0), max(normaliser - shared[1], 0.0)
    state.natural[0, b, a], state.normaliser[0, b, a] = natural, normaliser


@compactly
def set_field(state: State, a: int, directed: int) -> None:
    """Recompute block a's field from the normalisers."""
    summary, matrix = state.summary[0], state.prior[0].matrix
    first, last = (0, summary.top) if matrix else (a, a + 1)
    for factor in range(len(state.totals)):
        side, field = factor & directed & matrix, 0.0
        for b in range(first, last):
            field += state.normaliser[side, b * matrix, a] * state.totals[factor ^ directed, b]
        state.field[factor, a] = field
