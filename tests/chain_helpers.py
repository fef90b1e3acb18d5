"""Drive one chain by hand, and compare it with enumeration."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import exact
import numpy as np

from nx_dynsbm import Assortative, Bernoulli, DegreeCorrected, DiagonallyDominant, LayerStack
from nx_dynsbm.layers.components import find_components
from nx_dynsbm.models import Model
from nx_dynsbm.models.choices import Choices
from nx_dynsbm.models.observe import Observed, trials_network
from nx_dynsbm.sampler.chain import Chain, Context

TOLERANCE = 0.01
"""A chain by itself is quick enough to be held closer than the public call."""

PLAIN = {"dispersion": 1, "weight_power": 1}
LEARNED = {
    "assortative": Assortative(**PLAIN),
    "degree_corrected": DegreeCorrected(dispersion=1, weight_power=1.5),
    "bernoulli": Bernoulli(),
    "diagonally_dominant": DiagonallyDominant(),
}
"""Alpha and the means of the rates are as they are by default."""
SET = {
    "assortative": Assortative(alpha=3, inside_mean=0.6, between_mean=0.8, **PLAIN),
    "degree_corrected": DegreeCorrected(alpha=3, inside_mean=1.2, between_mean=0.9, **PLAIN),
    "bernoulli": Bernoulli(alpha=2),
    "diagonally_dominant": DiagonallyDominant(alpha=0.8, delta=0.05),
}


class Case(NamedTuple):
    """A posterior that can be enumerated."""

    model: Model
    k: int | None = None
    directed: bool = False
    turnover: bool = False
    signed: bool = False
    weighed: bool = False
    two_modes: bool = False
    fixed: bool = False
    n: int = 5

    def __str__(self):
        return "-".join([type(self.model).__name__, f"K={self.k}", *self.flags])

    @property
    def flags(self):
        return [name for name, value in self._asdict().items() if value is True]

    @property
    def graphs(self):
        if self.two_modes:
            graphs = exact.two_modes(self.directed, self.n + 1)
        else:
            graphs = exact.small_snapshots(self.directed, self.n)
        return exact.friends_and_foes(graphs) if self.signed else graphs

    @property
    def chosen(self):
        count = len(self.graphs)
        return {
            "layer_units": [1, 2, 0.5][:count] if self.weighed else [1] * count,
            "layer_weights": [0.4, 1.9, 0.7][:count] if self.weighed else [1] * count,
            "negative_weights": [0.6, 1.1, 0.9][:count],
            "negative_resolution": 0.8,
            "two_modes": self.two_modes,
        }

    @property
    def known(self):
        return {0: 0, 1: 1, 4: 0} if self.fixed else {}

    def pairs(self):
        return exact.pairs_of(self.graphs, self.model, self.turnover, self.chosen)

    def law(self, empty=None):
        law = _law(self._replace(fixed=False), empty)
        return exact.respecting(law, self.known) if self.fixed else law

    def chain(self, labels=None, empty=0):
        context = context_of(self.graphs, self.model, self.k, self.turnover, self.chosen)
        nodes = range(len(context.network.strength))
        if self.fixed:
            context = context._replace(fixed=np.array([self.known.get(i, -1) for i in nodes]))
        labels = [self.known.get(i, i % 2) for i in nodes] if labels is None else labels
        return new_chain(context, labels, empty)


@cache
def _law(case, empty):
    return exact.posterior(case.graphs, case.model, case.k, case.turnover, empty, case.chosen)


def every_model(models, k):
    """Each model with K given and inferred. Direction and turnover come in every combination."""
    cases = []
    for model in models.values():
        # At full strength, these data would put nearly all the mass on one community.
        mild = model if isinstance(model, Bernoulli) else replace(model, dispersion=3)
        cases += [Case(model, k), Case(model, k, directed=True, turnover=True)]
        cases += [Case(mild, directed=True), Case(mild, turnover=True)]
    return cases


def every_kind_of_data(models):
    """Signs, layer weights, two modes and fixed nodes, alone and together."""
    planted, matrix = models["assortative"], models["degree_corrected"]
    return [
        Case(planted, signed=True),
        Case(planted, 3, directed=True, signed=True, weighed=True),
        Case(matrix, signed=True, turnover=True, weighed=True),
        Case(matrix, 3, directed=True, signed=True),
        Case(planted, two_modes=True),
        Case(planted, 3, directed=True, turnover=True, two_modes=True, weighed=True),
        Case(planted, signed=True, two_modes=True),
        Case(planted, 3, signed=True, fixed=True),
        Case(planted, fixed=True),
        Case(matrix, 3, fixed=True),
    ]


def context_of(graphs, model, k=None, turnover=False, chosen=None):
    """What the sampler reads, with nothing left for a first fit to choose."""
    stack = LayerStack.from_graphs(graphs)
    assert list(stack.nodes) == list(range(len(stack.nodes)))
    if isinstance(model, Bernoulli):
        return Context(trials_network(stack, turnover), model.prior(stack, k))
    ones = np.ones(len(stack))
    choices = Choices(ones, ones, 0 * ones, turnover, weight_power=model.weight_power or 1)
    choices = Choices.from_settings(choices.as_settings() | (chosen or {}))
    sides = find_components(stack).sides if choices.two_modes else None
    network = Observed(stack, choices.layer_units, sides).network(choices)
    return Context(network.tempered(model.dispersion or 1), model.prior(stack, k))


def new_chain(context, labels, empty=0):
    """A chain at `labels`. If K is inferred, it starts with so many `empty` communities."""
    chain = Chain(context, np.array(labels), np.random.default_rng(1), lambda: None)
    chain.state.prior["k"] += empty * (not context.prior["k"][0])
    return chain


def draw(chain, count, **options):
    """The labels of `count` kept iterations."""
    labels = np.empty((count, len(chain.labels)), np.uint16)
    chain.advance(count, labels, **options)
    return labels


def assert_samples(chain, law, count=5000, **options):
    exact.assert_converges(
        lambda _: exact.figures_of(draw(chain, count, **options)), law, TOLERANCE
    )
