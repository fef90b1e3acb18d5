"""Bayesian community detection across network snapshots."""

# Every `import networkx` imports this package for its backend entry point, so nothing may load
# until it is used.
lazy from . import generators, metrics, plot, theory
lazy from ._version import __version__
lazy from .api import dynamic_sbm_communities, evolving_sbm_communities
lazy from .comparison import compare_models
lazy from .fitting import ConvergenceWarning
lazy from .layers import LayerStack
lazy from .models import Assortative, Bernoulli, DegreeCorrected, DiagonallyDominant
lazy from .posterior import Posterior
lazy from .results import Communities, EvolvingCommunities
lazy from .results.loading import load

__all__ = [
    "Assortative",
    "Bernoulli",
    "Communities",
    "ConvergenceWarning",
    "DegreeCorrected",
    "DiagonallyDominant",
    "EvolvingCommunities",
    "LayerStack",
    "Posterior",
    "__version__",
    "compare_models",
    "dynamic_sbm_communities",
    "evolving_sbm_communities",
    "generators",
    "load",
    "metrics",
    "plot",
    "theory",
]
