"""Births, deaths, mergers and splits, and the share of draws that have each."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..layers import LayerStack
from ..posterior.flows import ABSENT, Endings, Flows, count_flows, find_endings, remnant
from ..posterior.parameters import blocks


class Event(NamedTuple):
    """A change in which communities there are."""

    time: Any
    """The first snapshot of the new state."""
    kind: str
    """One of "birth", "death", "merge" and "split"."""
    from_ids: tuple[int, ...]
    to_ids: tuple[int, ...]
    probability: float
    """The share of draws in which the same groups have this event at just this step."""


class _Ending(NamedTuple):
    """A death or a merger. Read backwards in time, it is a birth or a split."""

    step: int
    backwards: bool
    parts: tuple[int, ...]
    heir: tuple[int, ...]


class _Steps(NamedTuple):
    """Each node of two consecutive snapshots, as its appearance in each or `ABSENT`, by step."""

    step: NDArray[np.intp]
    before: NDArray[np.intp]
    after: NDArray[np.intp]


def consecutive_appearances(stack: LayerStack) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Pair each appearance of a node with its next."""
    by_node = np.argsort(stack.present, kind="stable")
    before, after = by_node[:-1], by_node[1:]
    same = stack.present[before] == stack.present[after]
    return before[same], after[same]


def find_events(stack: LayerStack, labels: NDArray, draws: NDArray) -> list[Event]:
    """List the events of `labels`, which like each row of `draws` has one for each appearance."""
    sizes = np.diff(stack.layer_start)
    layers = np.flatnonzero(sizes)  # An empty snapshot says nothing, so steps pass over it.
    place = np.arange(len(layers)).repeat(sizes[layers])
    earlier, later = consecutive_appearances(stack)
    steps = _pair_up(place, earlier, later)
    flows = count_flows(steps.step, _at(labels, steps.before), _at(labels, steps.after))

    endings: list[_Ending] = []
    for backwards, last, following in (False, earlier, later), (True, later, earlier):
        view = flows.reversed() if backwards else flows
        paused = _paused(place - backwards, labels, last, following)
        endings += _without_remnants(view, backwards, _list_endings(view, backwards, paused))

    events: list[Event] = []
    for step, group in groupby(sorted(endings), attrgetter("step")):
        here, span = list(group), slice(*np.searchsorted(steps.step, [step, step + 1]))
        shares = _shares_of_draws(here, steps.before[span], steps.after[span], labels, draws)
        events += map(
            _as_event, here, [stack.times[layers[step + 1]]] * len(here), shares, strict=True
        )
    return events


def _as_event(ending: _Ending, time: Any, probability: float) -> Event:
    if ending.backwards:
        kind = "split" if ending.heir else "birth"
        return Event(time, kind, ending.heir, ending.parts, probability)
    return Event(time, "merge" if ending.heir else "death", ending.parts, ending.heir, probability)


def _pair_up(place: NDArray, earlier: NDArray, later: NDArray) -> _Steps:
    adjacent = place[later] == place[earlier] + 1
    following = np.full(len(place), ABSENT)
    following[earlier[adjacent]] = later[adjacent]
    arrives = place > 0
    arrives[later[adjacent]] = False
    old, new = np.flatnonzero(place < place.max(initial=0)), np.flatnonzero(arrives)
    step = np.concatenate([place[old], place[new] - 1])
    before = np.concatenate([old, np.full(len(new), ABSENT)])
    order = np.argsort(step, kind="stable")
    return _Steps(step[order], before[order], np.concatenate([following[old], new])[order])


def _at(labels: NDArray, units: NDArray) -> NDArray[np.int32]:
    return np.where(units == ABSENT, np.int32(ABSENT), labels[..., units])


def _paused(step: NDArray, labels: NDArray, last: NDArray, following: NDArray) -> set[tuple]:
    """The steps and communities whose members are in the same community when next seen."""
    next_label = np.full(len(labels), ABSENT)
    next_label[last] = labels[following]
    flows = count_flows(step + 1, labels, next_label)
    size, seen, back = (
        np.bincount(flows.source, flows.members * chosen, len(flows.step))
        for chosen in (True, flows.label[flows.target] != ABSENT, flows.source == flows.target)
    )
    paused = (back > seen / 2) & (back > remnant(size))
    return set(zip((flows.step[paused] - 1).tolist(), flows.label[paused].tolist(), strict=True))


def _list_endings(flows: Flows, backwards: bool, paused: set[tuple]) -> list[_Ending]:
    heir, merges, dies = find_endings(flows)
    step, label = flows.step.tolist(), flows.label.tolist()
    parts = defaultdict(list)
    for cell in np.flatnonzero(merges).tolist():
        parts[heir[cell]].append(label[cell])
    endings = [_Ending(step[h], backwards, tuple(p), (label[h],)) for h, p in parts.items()]
    endings += (
        _Ending(step[cell], backwards, (label[cell],), ())
        for cell in np.flatnonzero(dies).tolist()
        if (step[cell], label[cell]) not in paused
    )
    return sorted(endings, reverse=backwards)


def _without_remnants(flows: Flows, backwards: bool, endings: list[_Ending]) -> Iterator[_Ending]:
    """A few members may linger in a community that has ended. It does not end again. Nor does
    one end before it has begun, if a few stray into it ahead of time."""
    cells = zip(flows.step.tolist(), flows.label.tolist(), strict=True)
    sizes = np.bincount(flows.source, flows.members, len(flows.step))
    size = dict(zip(cells, sizes.tolist(), strict=True))
    ended: dict[int, int] = {}
    peak = np.zeros(flows.label.max(initial=0) + 2)  # The last entry takes those who are absent.
    np.maximum.at(peak, flows.label, sizes)
    np.maximum.at(peak, flows.label, np.bincount(flows.target, flows.members, len(sizes)))
    order, grown = -1 if backwards else 1, sizes > remnant(peak[flows.label])
    begun = np.full(len(peak), np.inf)
    np.minimum.at(begun, flows.label[grown], order * flows.step[grown])

    def strays(label: int, ending: _Ending) -> bool:
        step = ending.step
        if label not in ended:
            return (label,) != ending.heir and order * step < begun[label]
        since = range(step, ended[label], -order)
        return all(0 < size.get((s, label), 0) <= remnant(size[ended[label], label]) for s in since)

    for ending in endings:
        parts = tuple(label for label in ending.parts if not strays(label, ending))
        ended.update((label, ending.step) for label in parts if (label,) != ending.heir)
        if len(parts) > len(ending.heir):
            yield ending._replace(parts=parts)


def _shares_of_draws(
    endings: list[_Ending], before: NDArray, after: NDArray, labels: NDArray, draws: NDArray
) -> list[float]:
    """Look for the events of one step in every draw.

    A draw may give a merger the label of either part, or a new one. So a community stands for the
    draw's community that holds most of its members in that snapshot, whatever its label.
    """
    votes = np.zeros(len(endings))
    sides = {False: before, True: after}
    sides = {e.backwards: sides[e.backwards] for e in endings}
    groups = {backwards: _at(labels, units) for backwards, units in sides.items()}
    for block in blocks(len(draws), len(before)):
        chunk = draws[block]
        rows = np.arange(len(chunk))[:, None]
        flows = count_flows(rows, _at(chunk, before), _at(chunk, after))
        for backwards, units in sides.items():
            fates = find_endings(flows.reversed() if backwards else flows)
            chosen = [i for i, ending in enumerate(endings) if ending.backwards == backwards]
            parts = [part for i in chosen for part in endings[i].parts]
            hosts = [_commonest(chunk[:, units[groups[backwards] == part]]) for part in parts]
            cells = flows.cells(
                np.broadcast_to(rows, (len(chunk), len(parts))), np.transpose(hosts)
            )
            bounds = np.cumsum([len(endings[i].parts) for i in chosen])
            for i, own in zip(chosen, np.split(cells, bounds[:-1], axis=1), strict=True):
                votes[i] += _agree(fates, own).sum()
    return (votes / len(draws)).tolist()


def _commonest(rows: NDArray) -> NDArray:
    """The most frequent entry of each row."""
    width = int(rows.max()) + 1
    counts = np.bincount(
        (np.arange(len(rows))[:, None] * width + rows).ravel(), None, len(rows) * width
    )
    return counts.reshape(len(rows), width).argmax(axis=1)


def _agree(fates: Endings, cells: NDArray) -> NDArray[np.bool_]:
    """Whether in each draw the one cell dies, or the several are distinct and merge."""
    if cells.shape[1] == 1:
        return fates.dies[cells[:, 0]]
    distinct = np.diff(np.sort(cells, axis=1), axis=1).all(axis=1)
    one_heir = np.ptp(fates.heir[cells], axis=1) == 0
    return distinct & one_heir & fates.merges[cells[:, 0]]
