"""Import the optional libraries that results convert to."""

import importlib
from types import ModuleType


def import_extra(name: str) -> ModuleType:
    """Import the library `name`, or say which extra provides it."""
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise ImportError(f'This needs {name}: pip install "nx-dynsbm[{name}]"') from error
