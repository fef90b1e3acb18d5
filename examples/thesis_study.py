"""Repeat the simulation study of the thesis, and draw it. Needs the matplotlib extra.

The study is Table 3 of K. Alaluusua, *Consistent Bayesian community detection* (master's thesis,
Aalto University, 2021): two communities of 50 nodes, linked with probability p inside and q
between, in T snapshots. Each network is fitted in the thesis's settings and in the defaults.
"""

import argparse
import warnings
from collections import Counter

import matplotlib.pyplot as plt
import numpy as np

import nx_dynsbm
from nx_dynsbm import theory
from nx_dynsbm.generators import planted_partition_snapshots
from nx_dynsbm.metrics import adjusted_rand_index, classification_error

N = 100
SETTINGS = {
    "thesis settings": {
        "model": "bernoulli",
        "init": "random",
        "chains": 1,
        "warmup": 1000,
        "draws": 100,
        "estimate": "dahl",
    },
    "defaults": {},
}
# For (p, q) and T: the mean and standard deviation of the classification error, then of the ARI.
TABLE_3 = {
    (0.3, 0.2): {
        1: (0.34, 0.13, 0.16, 0.20),
        3: (0.03, 0.01, 0.90, 0.05),
        5: (0.01, 0.01, 0.98, 0.03),
        7: (0.00, 0.01, 0.99, 0.03),
    },
    (0.15, 0.1): {
        1: (0.45, 0.03, 0.01, 0.01),
        3: (0.30, 0.15, 0.23, 0.23),
        5: (0.09, 0.09, 0.70, 0.23),
        7: (0.04, 0.02, 0.85, 0.08),
    },
}
TABLE_NETWORKS = 10


def run_cell(p, q, T, networks, rng, warned):
    """Return a row like those of TABLE_3 for each of the settings, and count warnings."""
    scores = {name: [] for name in SETTINGS}
    for _ in range(networks):
        layers, truth = planted_partition_snapshots(2, N // 2, p, q, T, matrices=True, seed=rng)
        for name, options in SETTINGS.items():
            with warnings.catch_warnings(record=True, action="always") as caught:
                found = nx_dynsbm.dynamic_sbm_communities(layers, K=2, seed=rng, **options)
            warned.update((name, p, T, warning.category.__name__) for warning in caught)
            scores[name].append(
                (classification_error(found, truth), adjusted_rand_index(found, truth))
            )
    return {
        name: np.column_stack([np.mean(rows, axis=0), np.std(rows, axis=0, ddof=1)]).ravel()
        for name, rows in scores.items()
    }


def gap(row, networks):
    """Return by how many standard errors the ARI in the thesis's settings exceeds the table's."""
    (*_, published, published_sd), (*_, mean, sd) = row["Table 3"], row["thesis settings"]
    # If the two agree they have one variance, and ten networks alone estimate it poorly.
    variance = np.average([published_sd**2, sd**2], weights=[TABLE_NETWORKS - 1, networks - 1])
    return (mean - published) / np.sqrt(variance * (1 / TABLE_NETWORKS + 1 / networks))


def print_table(results, networks):
    names = ["Table 3", *SETTINGS]
    print(f"Mean (standard deviation) over {networks} networks a cell; {TABLE_NETWORKS} in Table 3")
    print(f"{'':13}" + "".join(f"{name:^27}" for name in names))
    print("   p     q  T" + f"{'error':>11}{'ARI':>12}    " * len(names) + "  gap")
    for (p, q), rows in results.items():
        for T, row in rows.items():
            cells = ("    {:.2f} ({:.2f}) {:.2f} ({:.2f})".format(*row[name]) for name in names)
            print(f"{p:.2f}  {q:.2f} {T:2}{''.join(cells)}{gap(row, networks):+6.1f}")
    print("gap: the ARI in the thesis's settings minus that of Table 3, in standard errors")
    for name in names:
        mean = np.mean([row[name][2] for rows in results.values() for row in rows.values()])
        print(f"Mean ARI, {name}: {mean:.3f}")


def draw_panel(ax, p, q, rows, networks):
    for shift, name in enumerate(["Table 3", *SETTINGS], -1):
        _, _, mean, sd = np.transpose([row[name] for row in rows.values()])
        error = sd / np.sqrt(networks if name in SETTINGS else TABLE_NETWORKS)
        # Apart by a little, or equal means would hide each other.
        T = np.array(list(rows)) * 1.03**shift
        ax.errorbar(T, mean, error, marker="o", markersize=4, label=name)
    divergence = theory.renyi_divergence(p, q)
    thresholds = {
        "sharp threshold": theory.sharp_recovery_threshold(N, 1) / divergence,
        "sufficient threshold": theory.exact_recovery_threshold(N, 1) / divergence,
        "bound reaches 0.95": theory.snapshots_needed(N, p, q),
    }
    for name, T in thresholds.items():
        ax.axvline(T, color="0.5", linestyle="dashed", linewidth=0.8)
        ax.text(T, 0.02, name, rotation=90, ha="right", color="0.3", fontsize="small")
    ax.set(title=f"p = {p}, q = {q}", xlabel="snapshots, T", xscale="log")
    ticks = [1, 3, 5, 7, 10, 20, 50]
    ax.set_xticks(ticks, ticks)
    ax.minorticks_off()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--networks", type=int, default=10, help="networks a cell (default: 10)")
    parser.add_argument("--figure", default="thesis_study.png", help="the picture to write")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    if args.networks < 2:
        parser.error("a standard deviation needs at least 2 networks")

    rng, warned = np.random.default_rng(args.seed), Counter()
    results = {
        (p, q): {
            T: {"Table 3": published, **run_cell(p, q, T, args.networks, rng, warned)}
            for T, published in rows.items()
        }
        for (p, q), rows in TABLE_3.items()
    }
    print_table(results, args.networks)
    for (name, p, T, category), count in sorted(warned.items()):
        print(f"{category} from {count} of {args.networks} fits: {name}, p = {p}, T = {T}")

    figure, axes = plt.subplots(1, 2, figsize=(9, 3.8), sharey=True, layout="constrained")
    for ax, ((p, q), rows) in zip(axes, results.items(), strict=True):
        draw_panel(ax, p, q, rows, args.networks)
    axes[0].set_ylabel("adjusted Rand index, ± standard error")
    axes[1].legend(loc="upper left", frameon=False)
    figure.suptitle("Accuracy, and the thresholds of exact recovery")
    figure.savefig(args.figure, dpi=130)
    print(f"Wrote {args.figure}")


if __name__ == "__main__":
    main()
