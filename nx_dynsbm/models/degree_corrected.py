"""The degree-corrected block model with a full matrix of rates."""

from dataclasses import dataclass
from typing import ClassVar

from .poisson import PoissonModel


@dataclass(frozen=True, kw_only=True)
class DegreeCorrected(PoissonModel):
    """Like `Assortative`, with a rate for each pair of communities.

    It also finds bipartite and other patterns in which members of a group do not link to each
    other, so its rates have exponential priors with no bounds. It takes the settings of
    `Assortative`, and learns ``between_mean`` too by default.
    """

    full: ClassVar[bool] = True
