"""The entry points."""

from collections.abc import Hashable, Mapping
from concurrent.futures import Executor
from typing import Any

from ._seed import Seed
from .arguments import GivenPartition, LayerWeights, read_call
from .backend.dispatch import check_backend
from .fitting import fit, stage, warn_if_amiss
from .models import Model
from .posterior import summarise
from .results import Communities, EvolvingCommunities
from .results.ids import inherit_ids
from .settings import record_settings
from .shared_fit import fit_communities


def dynamic_sbm_communities(
    graphs: Any,
    K: int | None = None,
    *,
    model: str | Model = "assortative",
    turnover: bool | str = "auto",
    layer_weights: LayerWeights = "auto",
    weight: Hashable | None = "weight",
    seed: Seed = None,
    chains: int | None = None,
    warmup: int | None = None,
    draws: int | None = None,
    init: str | GivenPartition = "auto",
    fixed: Mapping[Any, Hashable] | None = None,
    estimate: str = "auto",
    progress: bool | None = None,
    backend: str | None = None,
    executor: Executor | None = None,
) -> Communities:
    """Find the communities that a series of network snapshots share.

    Markov chains sample the posterior of a stochastic block model in which each node belongs to
    the same community in every snapshot [1]_. The result is a partition, as Louvain's is, that
    also carries that posterior.

    Parameters
    ----------
    graphs : iterable, mapping, graph or LayerStack
        NetworkX graphs, igraph graphs or square adjacency matrices, matched by node. They may be
        directed, weighted or multigraphs. Self-loops are ignored. They are not changed.
    K : int, optional
        The number of communities. By default it is inferred.
    model : str or model object, default "assortative"
        Or "degree_corrected", "bernoulli" or "diagonally_dominant". An object such as
        ``Assortative(alpha=10)`` fixes what is otherwise learned.
    turnover : bool or "auto", default "auto"
        If False, a node that is missing from a snapshot had no links in it. If True, members join
        and leave, and being around at the same time is no evidence of a shared community. With
        "auto" the data choose, except under the Bernoulli models, where it is False.
    layer_weights : "auto", "equal", sequence or mapping, default "auto"
        How much each layer counts. "auto" learns it, and "equal" sums the layers as they are.
        Numbers, in order or by time, set the weights up to a common factor. The Bernoulli models
        count layers equally, and refuse numbers.
    weight : hashable or None, default "weight"
        The edge attribute that holds weights. None ignores them.
    seed : int, random state or Generator, optional
        The same seed gives the same result, whatever the order of nodes or the executor.
    chains : int, default 2
    warmup, draws : int, optional
        The sweeps that each chain discards and keeps, by default 40 and 200. A chain divides them
        among up to three runs from independent starts.
    init : "auto", "random" or a partition, default "auto"
        A partition, as sets of nodes or a mapping from node to community, competes with the
        automatic start. With ``warmup=0`` the chains start from it as it is. An earlier result
        also passes on its `ids`, matched one to one by largest overlap.
    fixed : mapping from node to label, optional
        Nodes whose communities are known. Equal labels stay together and different ones apart,
        and a label becomes its community's id. Other communities may still be found.
    estimate : {"auto", "marginal", "dahl", "vi"}, default "auto"
        How the draws become one partition. "auto" gives each node its most probable community.
    progress : bool, optional
        By default a bar appears after a few seconds, on a terminal or in a notebook.
    backend : str, optional
        "dynsbm" is accepted, as on NetworkX's own functions.
    executor : concurrent.futures.Executor, optional
        Runs the chains. By default they run on threads.

    Returns
    -------
    Communities
        A list of sets of nodes, largest first, with `membership`, `confidence` and `posterior`,
        and with finer and coarser `levels`. The default model does not report a cut through a
        continuum, such as a cloud of points, as a boundary.
        Under the Poisson models, lone nodes and small components have no say in the rest. Each is
        a community of its own, or, if `K` is given, joins one with a confidence of ``1 / K``.

    Warns
    -----
    ConvergenceWarning
        If more chains would change the answer.
    UserWarning
        If the data fill fewer than `K` communities.

    Examples
    --------
    >>> import networkx as nx
    >>> from nx_dynsbm import dynamic_sbm_communities
    >>> graphs = [nx.planted_partition_graph(2, 8, 0.7, 0.1, seed=t) for t in range(5)]
    >>> communities = dynamic_sbm_communities(graphs, seed=1)
    >>> [sorted(community) for community in communities]
    [[0, 1, 2, 3, 4, 5, 6, 7], [8, 9, 10, 11, 12, 13, 14, 15]]
    >>> round(communities.posterior.coassignment(0, 1), 1)
    1.0

    References
    ----------
    .. [1] K. Alaluusua, "Consistent Bayesian community detection", master's thesis,
       Aalto University, 2021.
    """
    check_backend(backend)
    call = read_call(
        graphs,
        K,
        model=model,
        turnover=turnover,
        layer_weights=layer_weights,
        weight=weight,
        seed=seed,
        chains=chains,
        warmup=warmup,
        draws=draws,
        init=init,
        estimate=estimate,
        progress=progress,
        executor=executor,
        fixed=fixed,
    )
    communities = fit_communities(call)
    warn_if_amiss(communities.posterior.summary, K)
    return communities


def evolving_sbm_communities(
    graphs: Any,
    K: int | None = None,
    *,
    model: str | Model = "assortative",
    turnover: bool | str = "auto",
    layer_weights: LayerWeights = "auto",
    weight: Hashable | None = "weight",
    seed: Seed = None,
    chains: int | None = None,
    warmup: int | None = None,
    draws: int | None = None,
    init: str | GivenPartition = "auto",
    estimate: str = "auto",
    progress: bool | None = None,
    backend: str | None = None,
    executor: Executor | None = None,
) -> EvolvingCommunities:
    """Follow the members of a network as they move between communities.

    Each node has a Markov chain of labels over the snapshots [1]_, with a chance of staying that
    is learned. Each snapshot follows the block model of `dynamic_sbm_communities`, with rates that
    do not change. Communities may appear, vanish, merge and split.

    Parameters
    ----------
    graphs : iterable, mapping, graph or LayerStack
        The snapshots, in time order. A mapping's keys become the result's times.
    K : int, optional
        The number of communities over all time, of which a snapshot may use fewer. By default it
        is inferred.
    turnover : bool or "auto", default "auto"
        If False, a node that is missing from a snapshot had no links in it, so being active at
        the same time is evidence of a shared community. If True, it is not. With "auto" the data
        choose. Either way a snapshot's partition covers only the nodes that it lists.
    init : "auto", "random" or a partition, default "auto"
        One partition for all snapshots, from which the members then move. An earlier result of
        either kind also passes on its integer ids, matched one to one by largest overlap.
    model, layer_weights, weight, seed, chains, warmup, draws, estimate, progress, backend, executor
        As in `dynamic_sbm_communities`.

    Returns
    -------
    EvolvingCommunities
        One partition per snapshot, with `ids` that mean the same community at every time, and
        with `switches` and `stay_probability`.

    Warns
    -----
    ConvergenceWarning
        If more chains would change the answer.
    UserWarning
        If the data fill fewer than `K` communities.

    Examples
    --------
    >>> import networkx as nx
    >>> from nx_dynsbm import evolving_sbm_communities
    >>> before = nx.union(nx.complete_graph("abcde"), nx.complete_graph("vwxyz"))
    >>> after = nx.union(nx.complete_graph("abcd"), nx.complete_graph("evwxyz"))
    >>> graphs = {2021: before, 2022: before, 2023: after, 2024: after}
    >>> communities = evolving_sbm_communities(graphs, seed=1)
    >>> [(switch.node, switch.time) for switch in communities.switches()]
    [('e', 2023)]
    >>> ["".join(sorted(community)) for community in communities[-1]]
    ['evwxyz', 'abcd']

    References
    ----------
    .. [1] C. Matias and V. Miele, "Statistical clustering of temporal networks through a dynamic
       stochastic block model", Journal of the Royal Statistical Society B 79, 2017.
    """
    check_backend(backend)
    call = read_call(
        graphs,
        K,
        model=model,
        turnover=turnover,
        layer_weights=layer_weights,
        weight=weight,
        seed=seed,
        chains=chains,
        warmup=warmup,
        draws=draws,
        init=init,
        estimate=estimate,
        progress=progress,
        executor=executor,
        moving=True,
    )
    samples, choices = fit(call.stack, call.request)
    with stage("summary"):
        summary = summarise(samples, estimate, K is not None)
        ids, next_id = inherit_ids(summary.labels, call.named, call.next_id)
        communities = EvolvingCommunities(call.stack, samples, summary, ids, next_id)
    communities.settings = record_settings(call, choices)
    warn_if_amiss(summary, K)
    return communities
