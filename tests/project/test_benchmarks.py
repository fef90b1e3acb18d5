import gzip
from importlib import import_module

import pytest

from benchmarks import networks, workloads
from benchmarks.__main__ import SUITES
from nx_dynsbm import LayerStack


def test_networks_are_read_by_the_scoring_rules(tmp_path, monkeypatch):
    folder = tmp_path / "primary_school"
    folder.mkdir()
    edges = "source,target,time\n01,1,20\n1,01,40\n2,2,40\n3,4,3600\n4,5,3620\n"
    (folder / "edges.csv.gz").write_bytes(gzip.compress(edges.encode()))
    (folder / "labels.csv").write_text("node,label\n01,b\n01,a\n01,a\n1,a\n2,a\n3,a\n4,b\n")
    monkeypatch.setenv("NX_DYNSBM_DATA", str(tmp_path))

    network = networks.load("primary_school")
    assert list(network.graphs) == [0, 3600]
    assert list(network.graphs[0].edges(data=True)) == [("01", "1", {})]
    assert network.labels == {"01": "a", "1": "a", "3": "a", "4": "b"}
    assert network.K == 1
    assert network.score([{"01", "1", "3", "5"}, {"4"}]) == 1
    assert networks.load("primary_school", counts=True).graphs[0]["1"]["01"] == {"weight": 2}
    assert list(networks.load("primary_school", every=20).graphs) == [20, 40, 3600, 3620]


@pytest.mark.parametrize("form", workloads.FORMS)
def test_every_form_of_a_workload_holds_the_same_edges(form):
    data = workloads.load("easy-10k", n=50, T=3)
    read = LayerStack.from_edgelist if form == "table" else LayerStack.from_graphs
    found = [set(map(frozenset, G.edges)) for G in read(data.form(form)).to_networkx()]
    assert found == [set(map(frozenset, zip(*m.nonzero(), strict=True))) for m in data.matrices]


@pytest.mark.parametrize("suite", SUITES)
def test_every_suite_has_rows(suite):
    rows = import_module(f"benchmarks.suites.{suite}").ROWS
    assert set(map(callable, rows.values())) == {True}
