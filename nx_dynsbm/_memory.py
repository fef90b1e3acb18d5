"""Refuse work whose result cannot fit in memory."""


def require_memory(size: float, what: str, remedy: str) -> None:
    """Raise `ValueError` if `size` bytes are more than this machine has free."""
    import psutil

    free = psutil.virtual_memory().available
    if size > free:
        raise ValueError(
            f"{what} would take {size / 2**30:,.1f} GiB of memory and "
            f"{free / 2**30:,.1f} GiB is free. {remedy}"
        )
