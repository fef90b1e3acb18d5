"""The colour of each community."""

import colorsys
import zlib
from collections.abc import Hashable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

INK = "#39424e"
"""For marks that stand for no community."""
GREY = -1
"""Stands for a community in `colors_of`, for members that have no colour of their own."""

_FIRST = bytes.fromhex("2b7bba f08a24 2fa37c d6455d 8a63c7 e3bb1c 45bcd8 e887c0 96603d 8fb339")
_GOLDEN_RATIO = (1 + 5**0.5) / 2


def community_color(community: Hashable) -> tuple[float, float, float]:
    """Return the colour that every figure gives a community.

    Parameters
    ----------
    community : hashable
        One of a result's ``ids``, which are its indices unless ``init`` or ``fixed`` gave others.

    Returns
    -------
    tuple of float
        Red, green and blue, from 0 to 1. No colour repeats, but only the first ten or so are easy
        to tell apart. The colour of an id that is no whole number follows from its text.

    Examples
    --------
    >>> [round(channel, 2) for channel in community_color(0)]
    [0.17, 0.48, 0.73]
    """
    whole = isinstance(community, Integral) and 0 <= int(community) < 2**32
    number = int(community) if whole else zlib.crc32(ascii(str(community)).encode())  # type: ignore[call-overload]
    if chosen := _FIRST[3 * number : 3 * number + 3]:
        red, green, blue = chosen
        return red / 255, green / 255, blue / 255
    # Steps of the golden ratio never return to a hue, and keep consecutive hues far apart.
    lightness = (0.3, 0.66, 0.46)[number % 3]
    return colorsys.hls_to_rgb(number * _GOLDEN_RATIO % 1, lightness, 0.55)


def colors_of(
    communities: ArrayLike, ids: Sequence[Any] | Mapping[int, Any] | None = None
) -> NDArray[np.float64]:
    """Return a row of red, green and blue for each entry: an id, or else a key of `ids`."""
    distinct, index = np.unique(np.asarray(communities, int), return_inverse=True)
    colors = [
        (0.7, 0.7, 0.7) if c == GREY else community_color(c if ids is None else ids[c])
        for c in distinct.tolist()
    ]
    return np.reshape(colors, (-1, 3))[index]


def ink_on(color: NDArray[np.float64]) -> str:
    """Return black or white, whichever is easier to read on this colour."""
    return "black" if color @ (0.3, 0.59, 0.11) > 0.55 else "white"
