"""The models, made of parts: what is observed, a likelihood, rates, and priors on the labels."""

from .presets import (
    Assortative,
    Bernoulli,
    DegreeCorrected,
    DiagonallyDominant,
    Model,
    PoissonModel,
    as_model,
    name_of,
)

__all__ = [
    "Assortative",
    "Bernoulli",
    "DegreeCorrected",
    "DiagonallyDominant",
    "Model",
    "PoissonModel",
    "as_model",
    "name_of",
]
