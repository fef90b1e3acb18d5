"""Import the optional libraries on first use."""

import importlib
from types import ModuleType


def import_extra(name: str) -> ModuleType:
    """Import the module `name`, or say which extra provides it."""
    try:
        return importlib.import_module(name)
    except ImportError as error:
        extra = name.partition(".")[0]
        raise ImportError(f'This needs {extra}: pip install "nx-dynsbm[{extra}]"') from error
