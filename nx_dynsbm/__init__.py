"""Bayesian community detection across network snapshots."""

import lazy_loader

# Every `import networkx` imports this package for its backend entry point, so nothing may load
# until it is used. The public names are listed in `__init__.pyi`.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
