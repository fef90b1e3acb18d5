"""The result of `evolving_sbm_communities`."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._extras import import_extra
from ..layers import LayerStack, snapshots_of
from ..posterior import Diagnostics, Summary, coassignment
from ..posterior.runs import flatten
from ..sampler.samples import Samples
from ..storage.archive import FilePath
from . import display
from .annotation import annotate, require_own_attributes
from .events import Event, consecutive_appearances, find_events
from .partition import Partition
from .report import describe_evolving
from .saving import save_evolving
from .tables import exact_column


class Switch(NamedTuple):
    """A node whose community differs from that of its previous appearance."""

    node: Any
    time: Any
    """The first snapshot in which it is in the new community."""
    from_id: int
    to_id: int
    probability: float
    """The posterior probability that the node changed community at just this step."""


class SnapshotCommunities(Partition):
    """The communities of one snapshot: a list of sets over its nodes, largest first.

    Attributes
    ----------
    time : hashable
        The snapshot's key.
    ids : list of int
        Runs parallel to the list. An id means the same community at every time.
    membership : dict
        The index of each node's community in this list. The list is ordered by size, so an index
        means different communities at different times. The id is ``ids[membership[node]]``.
    confidence : dict
        The posterior probability of each node's community at this time.
    """

    def __init__(self, stack: LayerStack, summary: Summary, layer: int, ids: NDArray) -> None:
        self.time = stack.times[layer]
        start, end = stack.layer_start[layer : layer + 2].tolist()
        nodes = list(map(stack.nodes.__getitem__, stack.present[start:end].tolist()))
        super().__init__(nodes, summary.labels[start:end], f"the fitted snapshot {self.time!r}")
        self._confidence = summary.confidence[start:end]
        self._runs, self._start = summary.runs, start
        self.ids: list[int] = ids[self._ids].tolist()
        self._labels = ids[self._labels]

    def coassignment(self, u: Hashable, v: Hashable) -> float:
        """Return the probability that nodes `u` and `v` share a community at this time."""
        return float(self._coassignment(self._positions.of([u]), self._positions.of([v]))[0])

    def _coassignment(self, first: NDArray[np.intp], second: NDArray[np.intp]) -> NDArray:
        return coassignment.of_pairs(self._runs, first + self._start, second + self._start)

    def _headline(self) -> str:
        if not self._nodes:
            return "no nodes"
        return (
            f"{display.count(len(self._nodes), 'node', 'nodes')} at time {self.time}, "
            f"sizes by id {{{self._sizes_by_id()}}}, mean confidence {self._confidence.mean():.2f}"
        )

    def _sizes_by_id(self) -> str:
        return display.first_few(map("{}: {}".format, self.ids, map(len, self), strict=True))


class EvolvingCommunities(Sequence[SnapshotCommunities]):
    """A sequence with one partition per snapshot, each a `SnapshotCommunities`.

    Ids count from 0, for the community with most members summed over time, unless they were
    inherited through ``init``.

    Attributes
    ----------
    times : list
        The key of each snapshot.
    stay_probability : float
        The posterior mean of the probability that a node keeps its community for one step.
    traces : dict
        Quantities that do not depend on labels, each of shape ``(chains, draws)``.
    diagnostics : Diagnostics
        ``rhat``, ``ess``, ``agreement`` and ``converged``.
    settings : dict
        What decided the result, as in `Communities`.
    """

    settings: dict[str, Any]

    def __init__(
        self,
        stack: LayerStack,
        samples: Samples,
        summary: Summary,
        ids: Sequence[Any] = (),
        next_id: int = 0,
    ) -> None:
        self._ids = np.array(ids or range(summary.alignment.host.shape[1]), np.int64)
        self._next_id = max(next_id, int(self._ids.max(initial=-1)) + 1)
        self.times = list(stack.times)
        self.stay_probability = float(samples.traces["stay_probability"].mean())
        self.traces = samples.traces
        self.diagnostics = Diagnostics(samples.traces, summary)
        self._stack, self._samples, self._summary = stack, samples, summary
        self._partitions = [
            SnapshotCommunities(stack, summary, t, self._ids) for t in range(len(stack))
        ]

    def switches(self) -> list[Switch]:
        """List the changes of community between each node's consecutive appearances, by time.

        Each is a named tuple of ``node``, ``time``, ``from_id``, ``to_id`` and ``probability``.
        The last is that of a change at just this step, so a sure move of uncertain date has a
        low one.
        """
        stack, labels = self._stack, self._summary.labels
        before, after = self._moves
        return list(
            map(
                Switch,
                map(stack.nodes.__getitem__, stack.present[after].tolist()),
                map(stack.times.__getitem__, self._layers()[after].tolist()),
                self._ids[labels[before]].tolist(),
                self._ids[labels[after]].tolist(),
                (1 - coassignment.of_pairs(self._summary.runs, before, after)).tolist(),
                strict=True,
            )
        )

    def events(self) -> list[Event]:
        """List the births, deaths, mergers and splits of communities, by time.

        Each is a named tuple of ``time`` (the first snapshot of the new state), ``kind``
        ("birth", "death", "merge" or "split"), ``from_ids``, ``to_ids`` and ``probability``, which
        is the share of draws with that event at just that step.

        A community ends when it keeps at most a tenth of its members, or one of five or more. If
        over two thirds of them go to one community, that is a merger, and otherwise a death. Splits
        and births are the same with time reversed. Members that drift make no event, nor does a
        community that only changes its id, or whose members are away for a while and come back.
        """
        events = find_events(self._stack, self._summary.labels, flatten(self._samples.labels))

        def named(labels: tuple[int, ...]) -> tuple[int, ...]:
            return tuple(self._ids[list(labels)].tolist())

        return [e._replace(from_ids=named(e.from_ids), to_ids=named(e.to_ids)) for e in events]

    def annotate(self, graphs: Any, *, prefix: str = "") -> None:
        """Write on each snapshot its own attributes, as plain `int` and `float`.

        Nodes get ``community`` and ``community_id`` (both the id) and ``community_confidence``,
        edges ``coassignment``, and the graph ``n_communities``.

        Parameters
        ----------
        graphs : iterable of graphs, or mapping from time to graph
            NetworkX or igraph graphs: one for each snapshot in order, or a mapping with any of
            `times` as keys.
        prefix : str
            Put before every name, such as ``"sbm_"``, to spare attributes of the same name.

        Raises
        ------
        ValueError, networkx.NodeNotFound
            If the graphs do not match the fitted snapshots, or share their attributes as subgraph
            views do. Nothing is written then.
        """
        snapshots = list(snapshots_of(graphs))
        if not hasattr(graphs, "keys"):
            if len(snapshots) != len(self):
                raise ValueError(
                    f"The fit has {len(self)} snapshots and annotate got {len(snapshots)}. To "
                    "annotate only some, pass a mapping from time to graph."
                )
            snapshots = [(self.times[layer], graph) for layer, graph in snapshots]  # type: ignore[call-overload]
        at_time = dict(zip(self.times, self._partitions, strict=True))
        for time, _ in snapshots:
            if time not in at_time:
                known = display.first_few(map(repr, self.times))
                raise ValueError(f"The fit has no snapshot {time!r}. Its times are {known}.")
        require_own_attributes(snapshots)
        annotate(((at_time[time], G) for time, G in snapshots), self._stack.node_key, prefix, {})

    def to_pandas(self) -> Any:
        """Return a DataFrame with a row per node and snapshot in which it appears.

        The columns are ``time``, ``node``, ``community`` (the id) and ``confidence``.
        """
        pandas, stack = import_extra("pandas"), self._stack
        return pandas.DataFrame(
            {
                "time": exact_column(pandas, stack.times).take(self._layers()),
                "node": exact_column(pandas, stack.nodes).take(stack.present),
                "community": self._ids[self._summary.labels],
                "confidence": self._summary.confidence,
            }
        )

    def summary(self) -> str:
        """Describe the data, the model, the settings and the findings, for a methods section."""
        return describe_evolving(self, self._stack, self._summary.confidence)

    def save(self, path: FilePath) -> None:
        """Write the whole result to one file, as `Communities.save` does."""
        header = {"settings": self.settings, "ids": self._ids.tolist(), "next_id": self._next_id}
        save_evolving(path, self._stack, self._samples, self._summary.labels, header)

    def __len__(self) -> int:
        return len(self._partitions)

    def __getitem__(self, index: Any) -> Any:
        return self._partitions[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._partitions == list(other)

    def __repr__(self) -> str:
        return f"<EvolvingCommunities: {self._headline()}; follow a community by each step's ids>"

    def _repr_html_(self) -> str:
        arrivals = np.bincount(self._layers()[self._moves[1]], minlength=len(self))
        rows = [
            (
                partition.time,
                sum(map(len, partition)),
                partition._sizes_by_id(),
                switches,
            )
            for partition, switches in zip(self[: display.ROWS], arrivals, strict=False)
        ]
        columns = "time", "nodes", "communities (id: size)", "switches"
        return display.table(self._headline(), columns, rows, len(self))

    def _headline(self) -> str:
        counts = (
            display.count(len(self), "snapshot", "snapshots"),
            display.count(len(self._stack.nodes), "node", "nodes"),
            display.count(self._summary.alignment.host.shape[1], "community", "communities"),
            display.count(len(self._moves[1]), "switch", "switches"),
        )
        return f"{', '.join(counts)}, stay probability {self.stay_probability:.3f}"

    def _layers(self) -> NDArray[np.intp]:
        return np.arange(len(self)).repeat(np.diff(self._stack.layer_start))

    @cached_property
    def _moves(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The appearances before and after each switch."""
        before, after = consecutive_appearances(self._stack)
        moved = np.flatnonzero(self._summary.labels[before] != self._summary.labels[after])
        moved = moved[np.argsort(after[moved])]
        return before[moved], after[moved]
