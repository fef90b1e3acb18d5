"""Make the picture in the README. Needs the matplotlib extra.

python examples/overview.py docs/images/overview.png
"""

import argparse

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
from PIL import Image

import nx_dynsbm
from nx_dynsbm import plot
from nx_dynsbm.generators import stochastic_block_snapshots

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("figure", nargs="?", default="overview.png", help="the picture to write")
path = parser.parse_args().figure

rates = 0.0065 + np.diag([0.03, 0.038, 0.048, 0.06])
graphs, truth = stochastic_block_snapshots([48, 38, 30, 24], rates, T=4, seed=2)
communities = nx_dynsbm.dynamic_sbm_communities(graphs, seed=1)
print(communities, f"ARI {nx_dynsbm.metrics.adjusted_rand_index(communities, truth):.2f}")

figure = plt.figure(figsize=(12.5, 3.8), layout="constrained")
before, network, matrix = figure.subfigures(1, 3, width_ratios=[0.95, 1.35, 1.1], wspace=0.03)

before.suptitle("Sparse snapshots in")
for t, (G, ax) in enumerate(zip(graphs, before.subplots(2, 2).flat, strict=True)):
    pos = nx.spring_layout(G, k=0.2, seed=1)
    nx.draw(G, pos, ax=ax, node_size=4, node_color="#39424e", edge_color="#aab4c3", width=0.5)
    ax.text(0, 1, f"t = {t}", transform=ax.transAxes, va="top", fontsize="x-small")

network.suptitle("Communities out, with each node's confidence")
plot.draw_communities(communities, ax=network.subplots())

matrix.suptitle("Who belongs with whom")
plot.draw_coassignment(communities, ax=matrix.subplots())

figure.savefig(path, dpi=130)
# A palette makes the file less than half the size.
with Image.open(path) as picture:
    picture.convert("RGB").quantize(256, kmeans=3).save(path, optimize=True)
