"""The four public models, each a choice of parts."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ..layers import LayerStack
from . import prior as parts


@dataclass(frozen=True, kw_only=True)
class Model:
    """A likelihood, a pattern of rates and a prior on K. A setting that is None is learned."""

    likelihood: ClassVar[int]
    rates: ClassVar[int]
    count_prior: ClassVar[int]
    alpha: float | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is None:
                continue
            if isinstance(value, bool) or not isinstance(value, Real):
                raise TypeError(f"{name} must be a number or None, not {value!r}.")
            if not 0 < float(value) < math.inf:
                raise ValueError(f"{name} must be positive and finite, not {value!r}.")

    def prior(self, stack: LayerStack, k: int | None) -> NDArray[np.void]:
        """The model, as the sampler reads it."""
        choice = self.likelihood, self.rates, self.count_prior
        return parts.new_prior(len(stack.nodes), k, *choice, **self._settings(stack, k))

    def _settings(self, stack: LayerStack, k: int | None) -> dict[str, Any]:
        return {"alpha": self.alpha}


@dataclass(frozen=True, kw_only=True)
class PoissonModel(Model):
    """The settings that the degree-corrected models share. `Assortative` documents them."""

    likelihood = parts.POISSON
    count_prior = parts.HEAVY_TAIL
    dispersion: float | None = None
    weight_power: float | None = None
    inside_mean: float | None = None
    between_mean: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("dispersion", "inside_mean", "between_mean"):
            if not 1e-6 <= (value := getattr(self, name) or 1) <= 1e6:
                raise ValueError(f"{name} must be between 1e-6 and 1e6, not {value!r}.")

    def _settings(self, stack: LayerStack, k: int | None) -> dict[str, Any]:
        return {"alpha": self.alpha, "means": (self.inside_mean, self.between_mean)}


@dataclass(frozen=True, kw_only=True)
class Assortative(PoissonModel):
    """Each community has its own inside rate, and all share one rate between communities.

    The weight between two nodes, summed over snapshots and shaped, is Poisson with mean
    ``rate * d_i * d_j / (2 m)``, where ``d`` are the strengths and ``m`` is the total weight.
    Every rate inside is above that of the network as a whole, and the rate between is below it.
    A setting left as None is learned from the data. The dispersion and the two means must lie
    between 1e-6 and 1e6.

    Parameters
    ----------
    alpha : float, optional
        The Dirichlet concentration of the communities' shares. Large values favour equal sizes.
    dispersion : float, optional
        Divides the log-likelihood, in units of the median summed weight. Large values discount
        the data, as lasting ties require.
    weight_power : float, optional
        The power to which the summed weights are raised. Given, it also leaves them uncapped, and
        not divided by the scales of their nodes.
    inside_mean : float, optional
        The mean of the exponential prior on how far a rate inside exceeds the whole network's.
    between_mean : float, default 1
        The mean of the exponential prior on the rate between communities, before it is cut off.

    Examples
    --------
    >>> from nx_dynsbm import Assortative
    >>> Assortative(weight_power=0.5).weight_power
    0.5
    """

    rates = parts.PLANTED
    between_mean: float | None = 1.0


@dataclass(frozen=True, kw_only=True)
class DegreeCorrected(PoissonModel):
    """Like `Assortative`, with a rate for each pair of communities.

    It also finds the two sides of a bipartite graph and other patterns in which members of a group
    do not link to each other, so its rates have exponential priors with no bounds. It takes the
    settings of `Assortative`, and learns ``between_mean`` too by default.
    """

    rates = parts.FREE


@dataclass(frozen=True, kw_only=True)
class Bernoulli(Model):
    """Each pair of communities has one link probability, the same in every snapshot.

    With K given this is the model of Alaluusua (2021). With K unknown it is that of McDaid,
    Murphy, Friel and Hurley (2013), in which K is Poisson(1). Weights are ignored.

    Parameters
    ----------
    alpha : float, optional
        The Dirichlet concentration of the communities' shares: by default ``100 K`` when K is
        given, and 1 when it is not.
    """

    likelihood = parts.BERNOULLI
    rates = parts.FREE
    count_prior = parts.UNIT_POISSON

    def _settings(self, stack: LayerStack, k: int | None) -> dict[str, Any]:
        return {"alpha": self.alpha or (1 if k is None else 100 * k)}


@dataclass(frozen=True, kw_only=True)
class DiagonallyDominant(Bernoulli):
    """The model of Jiang and Tokdar (2021).

    The likelihood and the priors on the partition are those of `Bernoulli`. The link
    probabilities have ``Q[a, a] ~ Uniform(delta, 1)`` and
    ``Q[a, b] ~ Uniform(0, min(Q[a, a], Q[b, b]) - delta)``.

    Parameters
    ----------
    alpha : float, optional
        As in `Bernoulli`.
    delta : float, optional
        The gap, between 0 and 1. The default is ``log(n) / (n T)`` for n nodes and T snapshots.
    """

    rates = parts.DOMINANT
    delta: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.delta is not None and self.delta >= 1:
            raise ValueError(f"delta is a gap between probabilities: below 1, not {self.delta}.")

    def _settings(self, stack: LayerStack, k: int | None) -> dict[str, Any]:
        n = len(stack.nodes)
        return super()._settings(stack, k) | {"delta": self.delta or math.log(n) / (n * len(stack))}


_BY_NAME: dict[str, Model] = {
    "assortative": Assortative(),
    "degree_corrected": DegreeCorrected(),
    "bernoulli": Bernoulli(),
    "diagonally_dominant": DiagonallyDominant(),
}


def as_model(model: str | Model) -> Model:
    """The model object that the `model` argument stands for."""
    if isinstance(model, Model):
        return model
    if isinstance(model, str) and model in _BY_NAME:
        return _BY_NAME[model]
    raise ValueError(
        f"Unknown model {model!r}. Choose from {', '.join(map(repr, _BY_NAME))}, "
        "or pass an object such as Assortative(alpha=10)."
    )


def name_of(model: Model) -> str:
    """The name of the model's class, or of the nearest class that it derives from."""
    names = {type(preset): name for name, preset in _BY_NAME.items()}
    return next(names[kind] for kind in type(model).__mro__ if kind in names)
