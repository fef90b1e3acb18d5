"""From a stack to the posterior over paths, and to where its chains start."""

import numpy as np
from numpy.typing import NDArray

from ...layers import LayerStack
from ...models import Model, PoissonModel
from ...models.choices import Choices
from ...models.observe import Ties
from ..chain import Context
from ..start.search import Start
from ..state import Labels
from ..workers import Monitor, Workers
from .chain import PathChain
from .dispersion import path_dispersion
from .ids import rename_like
from .search import search_paths
from .target import MovingMembers
from .units import lay_out


def set_moving(
    stack: LayerStack,
    model: Model,
    prior: NDArray[np.void],
    choices: Choices,
    shared: list[Start],
    workers: Workers,
) -> tuple[MovingMembers, list[Labels]]:
    """Let the members of each shared partition move."""
    poisson, weights = isinstance(model, PoissonModel), np.ones(len(stack.edges()[0]))
    if poisson and len(weights):
        weights = Ties(stack, choices.layer_units).by_edge(choices, np.ones(len(stack)))
    network, paths = lay_out(stack, weights, poisson, choices.turnover)
    dispersion = model.dispersion if isinstance(model, PoissonModel) else 1.0

    def search(chain: int, monitor: Monitor) -> tuple[Labels, float]:
        labels, rng = shared[chain].labels[paths.node], np.random.default_rng(chain)
        tempered = network.tempered(dispersion or choices.dispersion)
        return search_paths(tempered, paths, prior, labels, rng, monitor.pause)

    if dispersion is None:
        first = search(0, Monitor())[0]
        rng = np.random.default_rng(0)
        chain = PathChain(Context(network, prior), paths, first, rng, Monitor().pause)
        dispersion = path_dispersion(network, chain)
    found = workers.run(search, list(range(len(shared))))
    best = max(found, key=lambda each: each[1])[0]
    target = MovingMembers(Context(network.tempered(dispersion), prior), paths)
    return target, [rename_like(labels, best, paths) for labels, _ in found]
