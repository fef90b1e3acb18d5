"""graph-tool's side of a measurement, run by its own Python, which lacks this package."""

import json
import sys

import graph_tool.all as gt
import numpy as np

from .meter import repeat


def main(path, method, runs):
    saved = np.load(path)
    gt.openmp_set_num_threads(1)
    g = gt.Graph(int(saved["n"]), directed=False)
    g.add_edge_list(saved["edges"])
    if method == "sweep":
        state = gt.BlockState(g, b=g.new_vp("int", vals=saved["truth"]))
    model = gt.PPBlockState if method == "planted" else gt.BlockState

    def run(seed):
        gt.seed_rng(seed + 1)  # 0 would ask for a random seed.
        np.random.seed(seed)  # noqa: NPY002 (graph-tool draws from numpy's global generator too)
        if method == "sweep":
            state.mcmc_sweep()
            return state.get_blocks().a.copy()
        return gt.minimize_blockmodel_dl(g, state=model).get_blocks().a.copy()

    figures, answers = repeat(run, int(runs))
    print(json.dumps(figures | {"labels": [labels.tolist() for labels in answers]}))


if __name__ == "__main__":
    main(*sys.argv[1:])
