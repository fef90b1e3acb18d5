"""Check stored settings, since levels and new nodes are computed from them."""

import math
from dataclasses import replace
from typing import Any

from ..models import as_model
from ..models.choices import Choices
from .archive import Archive, require

_NUMBER = int, float
_ARGUMENTS: dict[str, tuple[type, ...]] = {
    "version": (str,),
    "K": (int, type(None)),
    "model": (str,),
    "model_fields": (dict,),
    "turnover": (bool, str),
    "layer_weights": (str, list),
    "weight": (str, int, float, bool, type(None)),
    "seed": (int,),
    "chains": (int,),
    "warmup": (int,),
    "draws": (int,),
    "estimate": (str,),
    "given": (list,),
    "chosen": (dict,),
}
_CHOSEN: dict[str, tuple[type, ...]] = {
    "layer_units": (list,),
    "layer_weights": (list,),
    "negative_weights": (list,),
    "turnover": (bool,),
    "two_modes": (bool,),
    "weight_power": _NUMBER,
    "dispersion": _NUMBER,
}
_PER_LAYER = "layer_units", "layer_weights", "negative_weights"


def restore_settings(archive: Archive, layers: int, shape: tuple[int, ...]) -> dict[str, Any]:
    """Read the settings of a fit to so many layers, whose draws have this shape."""
    settings: dict[str, Any] = archive.field("settings", dict)
    _require_types(settings, _ARGUMENTS)
    _require_types(chosen := settings["chosen"], _CHOSEN)
    replace(as_model(settings["model"]), **settings["model_fields"])  # A model checks its fields.
    require((settings["chains"], settings["draws"]) == shape[:2], "it miscounts its draws")
    require(isinstance(settings.get("init", ""), str), "its setting 'init' is of the wrong type")
    k = settings["K"]
    require(settings["warmup"] >= 0 and (k is None or k > 0), "its settings are out of range")
    for name in _PER_LAYER:
        usable = all(type(value) in _NUMBER and 0 <= value < math.inf for value in chosen[name])
        require(usable and len(chosen[name]) == layers, f"its {name} do not fit its layers")
    positive = *chosen["layer_units"], chosen["dispersion"], sum(chosen["layer_weights"])
    usable = all(0 < value < math.inf for value in positive)
    scalars = Choices.from_settings(chosen)[len(_PER_LAYER) :]
    usable &= all(isinstance(value, _NUMBER) and 0 <= value < math.inf for value in scalars)
    require(usable, "a chosen value is out of range")
    return settings


def _require_types(settings: dict[str, Any], kinds: dict[str, tuple[type, ...]]) -> None:
    for name, allowed in kinds.items():
        sound = name in settings and type(settings[name]) in allowed
        require(sound, f"its setting {name!r} is missing or of the wrong type")
