"""What all figures share: their axes, plain text, and thinning to what can be seen."""

import unicodedata
from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import matplotlib.axes

from .._extras import import_extra

type Axes = matplotlib.axes.Axes

PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
"""Text properties under which the user's names are not typeset as formulas."""

_LABEL_WIDTH = 26


def axes(ax: Axes | None) -> Axes:
    """Return `ax`, or the axes of a new figure."""
    if ax is None:
        _, ax = import_extra("matplotlib.pyplot").subplots(layout="constrained")
    return ax


def require(result: object, *kinds: type) -> None:
    """Refuse a result that the figure cannot show."""
    if not isinstance(result, kinds):
        wanted = " or ".join(kind.__name__ for kind in kinds)
        raise TypeError(f"This figure draws a fit's {wanted}, not {type(result).__name__}.")


def label(key: Hashable) -> str:
    """Return a node or a time as one short line, with escapes for what no file can hold."""
    text = "".join(map(_legible, " ".join(str(key).split())))
    return text if len(text) <= _LABEL_WIDTH else text[: _LABEL_WIDTH - 1] + "…"


def _legible(character: str) -> str:
    unwritable = unicodedata.category(character) in ("Cc", "Cs") or character in "\ufffe\uffff"
    return ascii(character)[1:-1] if unwritable else character


def evenly(count: int, most: int) -> NDArray[np.intp]:
    """Return all of ``range(count)``, or `most` evenly spaced entries with both ends."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def portion(shown: int, total: int, things: str) -> str:
    """Return the words that admit to thinning, or none if everything is shown."""
    return f"{shown:,} of {total:,} {things}" if shown < total else ""


def spaced(positions: NDArray, gap: float) -> list[int]:
    """Choose from rising positions those that are about `gap` apart, or more."""
    kept = [0]
    for index, position in enumerate(positions[1:], 1):
        if position - positions[kept[-1]] >= 0.9 * gap:
            kept.append(index)
    return kept


def side_legend(ax: Axes, keys: list[Any]) -> None:
    """Put a legend to the right of the axes."""
    place: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1, 0.5)}
    # matplotlib would drop a label that starts with an underscore, so they are set afterwards.
    legend = ax.legend(keys, [""] * len(keys), frameon=False, fontsize="small", **place)
    for text, key in zip(legend.get_texts(), keys, strict=True):
        text.set(text=key.get_label(), **PLAIN)
