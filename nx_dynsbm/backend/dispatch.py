"""The `backend` argument of this package's own functions."""

from networkx.utils import backends


def check_backend(name: str | None) -> None:
    """Accept None, "dynsbm" and "networkx"; refuse others as NetworkX's functions do."""
    if name in (None, "dynsbm", "networkx"):
        return
    if name not in backends.backends:
        raise ImportError(f"'{name}' backend is not installed")
    raise NotImplementedError(
        f"This function is not implemented by '{name}' backend. Use backend='dynsbm'."
    )
