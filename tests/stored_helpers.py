"""Everything that a user can read from a result, and ways to tamper with a file."""

import json

import numpy as np

from nx_dynsbm import Communities


def typed(value):
    return [type(value), *map(typed, value)] if type(value) is tuple else [type(value), value]


def stack_answers(stack):
    graphs = [(list(G.nodes(data=True)), list(G.edges(data=True))) for G in stack.to_networkx()]
    names = [list(map(typed, each)) for each in (stack.nodes, stack.times)]
    return graphs, names, stack.timed, stack.directed, stack.node_key, stack.node_attributes


def answers(result):
    """For `numpy.testing.assert_equal`, under which NaN equals itself."""
    common = type(result), repr(result), result._repr_html_(), result.settings, result.summary()
    if not isinstance(result, Communities):
        steps = [(list(s), s.time, s.ids, s.membership, s.confidence) for s in result]
        moves = result.switches(), result.events(), result.stay_probability
        chains = result.traces, repr(result.diagnostics), result.to_pandas().to_dict("list")
        return common, steps, moves, chains, stack_answers(result._stack)
    posterior = result.posterior
    pairs = list(zip(posterior.nodes, reversed(posterior.nodes), strict=True))
    return {
        "common": common,
        "partition": (list(result), result.ids, result.membership, result.confidence),
        "levels": [(level.community_id, level.confidence) for level in result.levels],
        "counter": result._next_id,
        "graph": (list(result.graph.nodes(data=True)), list(result.graph.edges(data=True))),
        "tables": [result.to_pandas(r).to_dict("list") for r in ("nodes", "communities", "layers")],
        "stack": stack_answers(posterior.stack),
        "chains": (posterior.draws, posterior.traces, repr(posterior.diagnostics)),
        "pairs": (posterior.coassignment_matrix(), posterior.edge_probability(pairs)),
        "rates": (posterior.connectivity, posterior.connectivity_interval(), posterior.sampled),
        "shares": (posterior.proportions, posterior.membership_probabilities),
        "counts": (posterior.n_communities, posterior.layer_weights),
    }


def unpack(path):
    with np.load(path, allow_pickle=False) as file:
        arrays = dict(file)
    return json.loads(arrays.pop("header").tobytes()), arrays


def repack(path, header, arrays):
    np.savez(path, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)
    return path
