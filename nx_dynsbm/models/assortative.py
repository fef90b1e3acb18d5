"""The default model."""

from dataclasses import dataclass
from typing import ClassVar

from .poisson import PoissonModel


@dataclass(frozen=True, kw_only=True)
class Assortative(PoissonModel):
    """Each community has its own inside rate, and all share one rate between communities.

    The weight between two nodes, summed over snapshots, is Poisson with mean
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
        The power to which the summed weights are raised. Given, it also lifts the cap on outliers.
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

    full: ClassVar[bool] = False
    between_mean: float | None = 1.0
