"""Check the arguments of the two entry points, and turn them into a request for the sampler."""

from collections.abc import Hashable, Iterable, Mapping
from concurrent.futures import Executor
from itertools import pairwise
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._checks import whole_number
from ._seed import Seed, seed_sequence
from .fitting import Request, stage
from .layers import LayerStack
from .models import Model, PoissonModel, as_model
from .models.prior import MAX_COMMUNITIES
from .posterior import check_estimate
from .results import Communities, EvolvingCommunities
from .results.display import first_few
from .results.ids import Named
from .sampler.start.pool import Init

GivenPartition = Iterable[Iterable[Hashable]] | Mapping[Hashable, Hashable] | EvolvingCommunities
LayerWeights = str | Iterable[float] | Mapping[Any, float]

CHAINS, WARMUP, DRAWS = 2, 40, 200


class Call(NamedTuple):
    """The checked arguments: a request for the sampler, and those that it does not hold as such."""

    stack: LayerStack
    request: Request
    estimate: str
    turnover: bool | str
    layer_weights: str | list[float]
    weight: Hashable | None
    seed: int
    named: list[Named]
    """The sources of ids, of which the first counts most."""
    next_id: int


def read_call(
    graphs: Any,
    K: int | None,
    *,
    model: str | Model,
    turnover: bool | str,
    layer_weights: LayerWeights,
    weight: Hashable | None,
    seed: Seed,
    chains: int | None,
    warmup: int | None,
    draws: int | None,
    init: str | GivenPartition,
    estimate: str,
    progress: bool | None,
    executor: Executor | None,
    fixed: Mapping[Any, Hashable] | None = None,
    moving: bool = False,
) -> Call:
    """Check what can be checked without the snapshots, then read them and check the rest."""
    check_estimate(estimate)
    model, turnover = as_model(model), _read_turnover(turnover)
    k = None if K is None else whole_number("K", K, 1)
    chains = CHAINS if chains is None else whole_number("chains", chains, 1)
    warmup = WARMUP if warmup is None else whole_number("warmup", warmup, 0)
    if draws is None:
        draws = max(DRAWS, CHAINS * DRAWS // chains)
    draws = whole_number("draws", draws, 1)
    # An integer stands in for any other kind of seed, so that it can be recorded.
    number = int(seed) if isinstance(seed, Integral) else _first_word(seed)

    with stage("reading"):
        stack = LayerStack.from_graphs(graphs, weight=weight)
    nodes, learns = stack.nodes, isinstance(model, PoissonModel)
    _check_count(k, len(nodes))
    layer_weights = _read_layer_weights(layer_weights, stack.times, learns)
    known = _read_fixed(fixed, nodes, k)
    earlier, next_id = _read_earlier(init, stack, moving)
    if isinstance(init, EvolvingCommunities):
        init = _latest_ids(init)
    request = Request(
        model=model,
        k=k,
        turnover=None if turnover == "auto" and learns else turnover is True,
        layer_weights=_weights_to_request(layer_weights, len(stack), learns),
        fixed=None if known is None else known.labels.astype(np.int64),
        init=_read_init(init, nodes) if nodes else "auto",
        moving=moving,
        chains=chains,
        warmup=warmup,
        draws=draws,
        seed=_first_word(number),
        progress=progress,
        executor=executor,
    )
    named = [source for source in (known, earlier) if source is not None]
    return Call(stack, request, estimate, turnover, layer_weights, weight, number, named, next_id)


def _first_word(seed: Seed) -> int:
    return int(seed_sequence(seed).generate_state(1)[0])


def _read_turnover(turnover: bool | str) -> bool | str:
    if not isinstance(turnover, str):
        return bool(turnover)
    if turnover != "auto":
        raise ValueError(f"turnover must be 'auto', True or False, not {turnover!r}.")
    return turnover


def _read_layer_weights(given: Any, times: list[Hashable], learns: bool) -> str | list[float]:
    """Return "auto", "equal", or a weight for each layer in order."""
    refusal = (
        "layer_weights must be 'auto', 'equal', a sequence of numbers or a mapping from time to "
        f"number, not {given!r:.60}."
    )
    if isinstance(given, str):
        if given not in ("auto", "equal"):
            raise ValueError(refusal)
        return given
    if not isinstance(given, Iterable) or isinstance(given, set | frozenset):
        raise TypeError(refusal)
    if not learns:
        raise ValueError(
            "The Bernoulli models count all layers equally. Leave out layer_weights, or use "
            "model='assortative' or 'degree_corrected'."
        )
    values = _in_order(dict(given.items()), times) if hasattr(given, "items") else list(given)
    if len(values) != len(times):
        raise ValueError(
            f"layer_weights has {len(values)} numbers for the {len(times)} layers {_listed(times)}."
        )
    for time, value in zip(times, values, strict=True):
        if not isinstance(value, Real):
            raise TypeError(f"layer_weights must hold numbers, but layer {time!r} has {value!r}.")
        if not 0 <= float(value) < np.inf:
            raise ValueError(
                f"layer_weights must be finite and not negative, but layer {time!r} has {value}."
            )
    if not any(values):
        raise ValueError("layer_weights are all 0. Give at least one layer a positive weight.")
    return list(map(float, values))


def _in_order(by_time: dict[Hashable, Any], times: list[Hashable]) -> list[Any]:
    known = set(times)
    if unknown := [time for time in by_time if time not in known]:
        raise ValueError(
            f"layer_weights names {_listed(unknown)}, but the layers are {_listed(times)}."
        )
    if missing := [time for time in times if time not in by_time]:
        raise ValueError(f"layer_weights must name every layer, and lacks {_listed(missing)}.")
    return [by_time[time] for time in times]


def _weights_to_request(
    given: str | list[float], layers: int, learns: bool
) -> NDArray[np.float64] | None:
    if isinstance(given, str):
        return None if given == "auto" and learns else np.ones(layers)
    weights = np.divide(given, max(given))
    return weights / weights.mean()


def _read_fixed(fixed: Any, nodes: list[Hashable], k: int | None) -> Named | None:
    """Number the labels by their first node, so that the order of the mapping does not matter."""
    if fixed is None:
        return None
    if not hasattr(fixed, "items"):
        raise TypeError(f"fixed must be a mapping from node to label, not {fixed!r:.60}.")
    pending = dict(fixed.items())
    labels = np.full(len(nodes), -1, np.int64)
    numbers: dict[Hashable, int] = {}
    for index, node in enumerate(nodes):
        if node in pending:
            label = _read_label(node, pending.pop(node))
            labels[index] = numbers.setdefault(label, len(numbers))
    if pending:
        raise ValueError(
            f"fixed names nodes that are in no snapshot: {_listed(pending)}. Leave them out, or "
            "check that it names nodes as the snapshots do."
        )
    if len(numbers) > (k or MAX_COMMUNITIES):
        limit = f"K is {k}. Raise K, or pass K=None" if k else f"the most is {MAX_COMMUNITIES}"
        raise ValueError(f"fixed has {len(numbers)} labels ({_listed(numbers)}), but {limit}.")
    return Named(labels, list(numbers)) if numbers else None


def _read_label(node: Hashable, label: Any) -> Hashable:
    label = label.item() if isinstance(label, np.number | np.str_ | np.bool_) else label
    try:
        hash(label)
    except TypeError:
        raise TypeError(f"fixed gives node {node!r} the unhashable label {label!r:.60}.") from None
    # Missing values differ from themselves, or, in pandas, do not say.
    if label is None or (label == label) is not True:
        raise ValueError(
            f"fixed gives node {node!r} the label {label!r}. Leave out the nodes whose community "
            "is not known."
        )
    return label


def _read_earlier(init: Any, stack: LayerStack, moving: bool) -> tuple[Named | None, int]:
    """Return the ids that an earlier result passes on, and its counter.

    If members move, each appearance has the id of the same time, or else the node's latest.
    """
    if not isinstance(init, Communities | EvolvingCommunities):
        return None, 0
    if isinstance(init, Communities):
        ids, latest, by_time = init.ids, init.community_id, {}
    else:
        ids, latest = init._ids.tolist(), _latest_ids(init)
        by_time = {snapshot.time: snapshot.community_id for snapshot in init}
    # Ids that follow members over time are integers, so other labels are not passed on to them.
    ids = [name for name in ids if not moving or (type(name) is int and abs(name) < 2**62)]
    index = {name: position for position, name in enumerate(ids)}.get
    labels = np.array([index(latest.get(node), -1) for node in stack.nodes], np.int64)
    if moving:
        labels = labels[stack.present]
        for time, (first, end) in zip(stack.times, pairwise(stack.layer_start), strict=True):
            then = by_time.get(time, {})
            for unit, node in enumerate(stack.present[first:end].tolist() if then else (), first):
                labels[unit] = index(then.get(stack.nodes[node]), labels[unit])
    return Named(labels, ids), init._next_id


def _latest_ids(result: EvolvingCommunities) -> dict[Hashable, int]:
    return {node: name for snapshot in result for node, name in snapshot.community_id.items()}


def _listed(items: Iterable[object]) -> str:
    return first_few(map(repr, items))


def _check_count(k: int | None, n: int) -> None:
    """Refuse more communities than there are nodes or labels for."""
    if k is not None and k > n > 0:
        raise ValueError(f"K is {k}, but there are only {n} nodes. Lower K, or pass K=None.")
    if k is not None and k > MAX_COMMUNITIES:
        raise ValueError(f"K is {k}, and at most {MAX_COMMUNITIES} communities are supported.")


def _read_init(init: Any, nodes: list[Hashable]) -> Init:
    """Turn a starting partition into labels. Nodes that it lacks start in one more community."""
    if isinstance(init, str) and init in ("auto", "random"):
        return "auto" if init == "auto" else "random"
    refusal = (
        "init must be 'auto', 'random', a list of sets of nodes, or a mapping from node to "
        f"community, not {init!r:.60}."
    )
    if isinstance(init, str):
        raise ValueError(refusal)
    try:
        if hasattr(init, "items"):
            membership = dict(init.items())
        else:
            membership = {node: label for label, group in enumerate(init) for node in group}
        # Numbering by first node makes the start independent of the order of the groups.
        numbers: dict[Hashable, int] = {}
        missing = object()
        labels = [numbers.setdefault(membership.get(v, missing), len(numbers)) for v in nodes]
    except TypeError as error:
        raise TypeError(refusal) from error
    if list(numbers) == [missing]:
        raise ValueError(
            f"init has none of the snapshots' nodes, such as {nodes[0]!r}. "
            "Check that it names them in the same way."
        )
    return np.array(labels, np.int64)
