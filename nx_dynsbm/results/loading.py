"""Read a result from the stored format."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._memory import require_memory
from ..layers import LayerStack
from ..posterior import summarise
from ..posterior.strays import SAMPLED, Strays
from ..posterior.summary import largest_first
from ..sampler.samples import Samples
from ..storage.archive import Archive, FilePath, read_archive, require
from ..storage.draws import MOST_SLOTS, restore_draws
from ..storage.settings import restore_settings
from ..storage.stacks import decode_names, restore_stack
from .communities import Communities
from .evolving import EvolvingCommunities
from .record import Record


def load(path: FilePath) -> Communities | EvolvingCommunities:
    """Read a result that its ``save`` method wrote, in this release or an earlier one.

    The file holds plain arrays and JSON, so loading runs no code from it.

    Parameters
    ----------
    path : str or path-like

    Returns
    -------
    Communities or EvolvingCommunities

    Raises
    ------
    ValueError
        If the file is no saved result, is damaged, is in a later version of the format, or would
        not fit in memory.
    OSError
        If it cannot be opened.

    Examples
    --------
    >>> import tempfile
    >>> import networkx as nx
    >>> from nx_dynsbm import dynamic_sbm_communities
    >>> communities = dynamic_sbm_communities(nx.barbell_graph(8, 0), seed=1)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     communities.save(f"{folder}/fit.npz")
    ...     load(f"{folder}/fit.npz").confidence == communities.confidence
    True
    """
    with read_archive(path) as archive:
        kind = archive.field("kind", str)
        require(kind in ("communities", "evolving"), f"it holds an unknown kind, {kind!r:.40}")
        return (_evolving if kind == "evolving" else _communities)(archive, restore_stack(archive))


def _communities(archive: Archive, stack: LayerStack) -> Communities:
    n = len(stack.nodes)
    piece = archive.integers("stray_piece", np.int32, (n,), SAMPLED, n)
    strays = Strays(piece, archive.field("strays_float", bool))
    samples = restore_draws(archive, len(strays.sampled))
    settings = restore_settings(archive, len(stack), samples.labels.shape)
    labels = _partition(archive, "community", n, strays.sampled, samples)
    ids, next_id = _ids(archive, labels)

    fixed = None
    if "fixed_label" in archive:
        fixed = archive.integers("fixed_label", np.int64, (n,), -1, n)
        known = fixed >= 0
        sound = np.bincount(fixed[known]).all() and (piece[known] == SAMPLED).all()
        require(sound, "its fixed labels are unsound")
    record = shown = Record(stack, samples, strays, fixed, labels, ids, next_id, settings)
    if "level_community" in archive:
        samples = restore_draws(archive, len(strays.sampled), "level_")
        level = _partition(archive, "level_community", n, strays.sampled, samples)
        record, shown = record._replace(level=level), record._replace(samples=samples, labels=level)
    return Communities(record, shown.posterior())


def _evolving(archive: Archive, stack: LayerStack) -> EvolvingCommunities:
    units = len(stack.present)
    samples = restore_draws(archive, units)
    require("stay_probability" in samples.traces, "it lacks the trace 'stay_probability'")
    labels = _partition(archive, "community", units, np.arange(units), samples)
    ids, next_id = _ids(archive, labels) if "ids" in archive.header else ([], 0)
    require(all(type(name) is int and abs(name) < 2**63 for name in ids), "an id is no integer")
    result = EvolvingCommunities(stack, samples, summarise(samples, partition=labels), ids, next_id)
    result.settings = restore_settings(archive, len(stack), samples.labels.shape)
    return result


def _ids(archive: Archive, labels: NDArray[np.int32]) -> tuple[list[Any], int]:
    ids, next_id = decode_names(archive, "ids"), archive.field("next_id", int)
    require(len(ids) == labels.max(initial=-1) + 1, "its ids do not fit its communities")
    require(all(name < next_id for name in ids if type(name) is int), "its next id is taken")
    return ids, next_id


def _partition(
    archive: Archive, name: str, units: int, sampled: NDArray[np.intp], samples: Samples
) -> NDArray[np.int32]:
    """Read labels to which the draws can be aligned."""
    labels = archive.integers(name, np.int32, (units,), 0, units)
    require(np.array_equal(labels, largest_first(labels)), f"{name!r} is not numbered by size")
    communities = np.count_nonzero(np.bincount(labels[sampled]))
    require(communities <= MOST_SLOTS, f"{name!r} has too many communities")
    chains, draws, slots = samples.shares.shape
    size = 4.0 * communities * (slots + chains * draws)
    require_memory(size, "aligning its draws", "Use a larger machine")
    return labels
