"""Tell whether a person is waiting for the program."""

import sys


def is_watched() -> bool:
    """Whether standard error is a terminal or a notebook."""
    return sys.stderr is not None and ("ipykernel" in sys.modules or sys.stderr.isatty())
