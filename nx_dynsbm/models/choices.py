"""The values that are chosen from the data before sampling."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Choices(NamedTuple):
    """All that stands between a stack and its likelihood. The sampler is exact given these."""

    layer_units: NDArray[np.float64]
    """What each layer's weights are divided by."""
    layer_weights: NDArray[np.float64]
    """How much each layer then counts, with mean 1."""
    negative_weights: NDArray[np.float64]
    """The nats that a unit of negative weight inside a community costs, in each layer."""
    turnover: bool = False
    two_modes: bool = False
    weight_power: float = 1.0
    dispersion: float = 1.0
    weight_cap: float = 0.0
    """The most that a pair's summed weight counts, in medians. 0 sets no cap."""
    negative_resolution: float = 1.0
    """What a unit of expected negative weight inside a community earns, over what one costs."""
    relative_weights: bool = False
    """Whether each pair's summed weight is first divided by the scales of its two nodes."""

    def as_settings(self) -> dict[str, Any]:
        """The same as plain numbers and lists."""
        return {name: np.asarray(value).tolist() for name, value in self._asdict().items()}

    @classmethod
    def from_settings(cls, chosen: dict[str, Any]) -> Choices:
        """Undo `as_settings`. A value that an earlier release did not choose takes its default."""
        known = {name: chosen[name] for name in cls._fields if name in chosen}
        arrays: Any = {
            name: np.array(v, np.float64) for name, v in known.items() if type(v) is list
        }
        return cls(**known | arrays)
