"""Agreement with known communities, and whether the reported confidence is earned."""

from functools import partial
from itertools import product
from statistics import fmean

from nx_dynsbm.metrics import classification_error

from .. import methods, networks, workloads
from ..bench import needs_data, target

PEERS = (*methods.PEERS, "graph-tool planted partition", "graph-tool degree-corrected")
QUICK_PEERS = ("igraph Leiden", "NetworKit PLM")
SCHOOLS_AND_OFFICE = ("primary_school", "highschool_2013", "workplace_2013")


def thesis(bench, model, least):
    cells = [
        bench.call(f"p = {p}, q = {q}, T = {T}", _thesis_cell, p, q, T, model, 20 * bench.runs)
        for (p, q), T in product([(0.3, 0.2), (0.15, 0.1)], [1, 3, 5, 7])
    ]
    target("mean ARI", fmean(cell["ari"] for cell in cells), least=least)


def planted(bench, name, given, inferred, peers=PEERS):
    source = partial(workloads.load, name)
    for is_given, least in [(True, given), (False, inferred)]:
        ours = bench.ours(source, form="scipy", given=is_given)
        if least:
            target("ARI", ours["ari"], least=least)
    for peer in peers:
        bench.peer(source, peer)


def calibration(bench, **changes):
    source = partial(workloads.load, "hard-10k", **changes)
    for label, given in [("K given", True), ("K inferred", False)]:
        figures = bench.call(label, _calibration, source, given, bench.runs)
        target("gap between confidence and accuracy", abs(figures["gap"]), most=0.03)


@needs_data
def real(bench, names, least, peers=(), **options):
    scores = {}
    for name in names:
        print(f" {name}")
        source = partial(networks.load, name, **options)
        figures = {
            "nx_dynsbm, K given": bench.ours(source, given=True),
            "nx_dynsbm, K inferred": bench.ours(source),
        } | {peer: bench.peer(source, peer) for peer in peers if bench.peers}
        scores[name] = {method: each["ari"] for method, each in figures.items()}
    print(" mean ARI, and the networks where a method beats nx_dynsbm with K inferred")
    for method in scores[names[0]]:
        mean = fmean(row[method] for row in scores.values())
        if method in peers:
            wins = [name for name, r in scores.items() if r[method] > r["nx_dynsbm, K inferred"]]
            print(f"  {method:38}  {mean:.3f}  {', '.join(wins)}")
        else:
            target(method, mean, least=least)


@needs_data
def unscored(bench, name):
    source = partial(networks.load, name)
    bench.ours(source)
    for peer in QUICK_PEERS:
        bench.peer(source, peer)


def _thesis_cell(p, q, T, model, count):
    cases = enumerate(workloads.thesis(p, q, T, seed) for seed in range(count))
    fit = partial(methods.ours, form="scipy", given=True, model=model)
    return {"ari": fmean(data.score(fit(data)(seed)) for seed, data in cases)}


def _calibration(source, given, runs):
    confidence = accuracy = 0
    for seed in range(runs):
        data = source(seed)
        communities = methods.ours(data, "scipy", given)(seed)
        confidence += fmean(communities.confidence.values()) / runs
        accuracy += (1 - classification_error(communities, data.truth)) / runs
    note = f"confidence {confidence:.3f}, accuracy {accuracy:.3f}"
    return {"gap": confidence - accuracy, "note": note}


_contacts = partial(real, names=SCHOOLS_AND_OFFICE, least=0.87, peers=QUICK_PEERS)
ROWS = {
    "thesis-bernoulli": partial(thesis, model="bernoulli", least=0.60),
    "thesis-default": partial(thesis, model="assortative", least=0.60),
    "easy-10k": partial(planted, name="easy-10k", given=0.985, inferred=0.985),
    "hard-10k": partial(planted, name="hard-10k", given=0.75, inferred=0.72),
    "hard-100k": partial(planted, name="hard-100k", given=0.96, inferred=0.96, peers=QUICK_PEERS),
    "many": partial(planted, name="many", given=None, inferred=0.97),
    "calibration-independent": calibration,
    "calibration-lasting": partial(calibration, T=30, mixing=0.5, persistence=0.8),
    "calibration-lasting-faint": partial(calibration, T=30, mixing=0.6, persistence=0.8),
    "networks": partial(real, names=networks.SCORED, least=0.73, peers=PEERS),
    "contacts-weighted": partial(_contacts, counts=True),
    "contacts-20-seconds": partial(_contacts, every=20),
    **{name: partial(unscored, name=name) for name in networks.UNSCORED},
}
