"""Check the arguments that the two entry points share."""

from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from ._checks import whole_number
from .models.prior import MAX_COMMUNITIES
from .posterior import check_estimate
from .sampler.shared import Init

GivenPartition = Iterable[Iterable[Hashable]] | Mapping[Hashable, Hashable]

CHAINS, WARMUP, DRAWS = 2, 40, 200


class Plan(NamedTuple):
    """How long to sample, and how to sum up."""

    chains: int
    warmup: int
    draws: int
    estimate: str
    may_extend: bool
    """Whether the user left the length to us."""


def make_plan(chains: int | None, warmup: int | None, draws: int | None, estimate: str) -> Plan:
    """Fill in the defaults, which keep at least ``CHAINS * DRAWS`` draws."""
    check_estimate(estimate)
    chains = CHAINS if chains is None else whole_number("chains", chains, 1)
    return Plan(
        chains,
        WARMUP if warmup is None else whole_number("warmup", warmup, 0),
        max(DRAWS, CHAINS * DRAWS // chains) if draws is None else whole_number("draws", draws, 1),
        estimate,
        may_extend=warmup is None and draws is None,
    )


def check_count(k: int | None, n: int) -> None:
    """Refuse more communities than there are nodes or labels for."""
    if k is not None and k > n > 0:
        raise ValueError(f"K is {k}, but there are only {n} nodes. Lower K, or pass K=None.")
    if k is not None and k > MAX_COMMUNITIES:
        raise ValueError(f"K is {k}, and at most {MAX_COMMUNITIES} communities are supported.")


def read_init(init: str | GivenPartition, nodes: list[Hashable]) -> Init:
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
