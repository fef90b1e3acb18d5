"""The columns of a result's tables of layers and of communities."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..layers import LayerStack


def exact_column(pandas: Any, keys: list[Any]) -> Any:
    """Nodes or ids as a pandas array. Integers beside floats are not turned into floats."""
    column = pandas.Series(keys)
    if column.dtype.kind in "fc" and len(set(map(type, keys))) > 1:
        column = pandas.Series(keys, dtype=object)
    return column.array


def layer_columns(stack: LayerStack, labels: NDArray, chosen: dict[str, Any]) -> dict[str, Any]:
    """Say how far each layer's positive weight falls inside the communities."""
    inside, sent, received = _weight_by_layer(stack, labels)
    total = sent.sum(axis=1)
    columns = {
        "time": stack.times,
        "edges": np.diff(stack.indptr[stack.layer_start]),
        "inside": _share(inside.sum(axis=1), total),
        "expected_inside": _share((sent * received).sum(axis=1), total**2),
        "weight": chosen["layer_weights"],
    }
    if stack.signed:
        columns["negative_weight"] = chosen["negative_weights"]
    return columns


def community_columns(stack: LayerStack, labels: NDArray, chosen: dict[str, Any]) -> dict[str, Any]:
    """Say how much of each community's positive weight stays inside, as the layers count."""
    worth = np.divide(chosen["layer_weights"], chosen["layer_units"])
    inside, sent, received = (worth @ table for table in _weight_by_layer(stack, labels))
    strength = (sent + received) / 2
    return {
        "inside": _share(inside, strength),
        "expected_inside": _share(sent * received, strength * sent.sum()),
    }


def _weight_by_layer(stack: LayerStack, labels: NDArray) -> tuple[sparse.csr_array, ...]:
    """The weight inside, from and to each community. An undirected edge runs half each way."""
    layer, source, target, weight = stack.edges()
    weight = np.ones(len(layer)) if weight is None else weight.clip(0)
    a, b, shape = labels[source], labels[target], (len(stack), int(labels.max(initial=-1)) + 1)
    inside, sent, received = (
        sparse.csr_array((values, (layer, community)), shape)
        for values, community in ((weight * (a == b), a), (weight, a), (weight, b))
    )
    if not stack.directed:
        sent = received = (sent + received) / 2
    return inside, sent, received


def _share(part: NDArray, whole: NDArray) -> NDArray[np.float64]:
    return np.divide(part, whole, out=np.full(len(part), np.nan), where=whole > 0)
