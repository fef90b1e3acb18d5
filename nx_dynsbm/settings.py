"""What decided a result, as plain data."""

from collections.abc import Hashable
from dataclasses import asdict
from typing import Any

from ._version import __version__
from .arguments import Call
from .models import name_of
from .models.choices import Choices


def record_settings(call: Call, choices: Choices) -> dict[str, Any]:
    """Return a JSON-ready mapping. A key that names an argument holds a valid value for it.

    A partition as ``init`` and the mapping ``fixed`` are data, like the graphs, so they are only
    listed under ``given``.
    """
    request = call.request
    start = {"init": request.init} if isinstance(request.init, str) else {}
    return {
        "version": __version__,
        "K": request.k,
        "model": name_of(request.model),
        "model_fields": {
            name: value if value is None else float(value)
            for name, value in asdict(request.model).items()
        },
        "turnover": call.turnover,
        "layer_weights": call.layer_weights,
        "weight": _plain(call.weight),
        "seed": call.seed,
        "chains": request.chains,
        "warmup": request.warmup,
        "draws": request.draws,
        **start,
        "estimate": call.estimate,
        "given": ["init"] * (not start) + ["fixed"] * (request.fixed is not None),
        "chosen": choices.as_settings(),
    }


def _plain(name: Hashable | None) -> Hashable | None:
    return name if isinstance(name, str | int | float | None) else repr(name)
