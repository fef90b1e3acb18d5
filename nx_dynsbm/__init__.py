"""Bayesian community detection across network snapshots."""

import importlib
import os
import re
from functools import cache

# Every `import networkx` imports this package for its backend entry point, so nothing may load
# until it is used. lazy_loader would, under EAGER_IMPORT=1, and import NetworkX in a circle.


@cache
def _homes() -> dict[str, str]:
    """The module of each public name, as `__init__.pyi` lists them; "." for a module itself."""
    with open(os.path.join(os.path.dirname(__file__), "__init__.pyi"), encoding="utf-8") as stub:
        return {name: home for home, name in re.findall(r"from (\S+) import (\w+)", stub.read())}


def __getattr__(name: str) -> object:
    if name == "__all__":
        return sorted(_homes())
    home = _homes().get(name)
    if home is None:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if home == ".":
        return importlib.import_module(f".{name}", __name__)
    return getattr(importlib.import_module(home, __name__), name)


def __dir__() -> list[str]:
    return sorted(_homes())
