import gzip
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pytest

from nx_dynsbm.generators import planted_partition_snapshots
from nx_dynsbm.metrics import adjusted_rand_index

EXAMPLES = Path(__file__).parents[2] / "examples"

pytestmark = pytest.mark.filterwarnings("error::nx_dynsbm.ConvergenceWarning")


@pytest.fixture
def run(monkeypatch, tmp_path, capsys):
    """Run an example in an empty folder, and return its variables and what it printed."""

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        variables = runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return variables, capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    yield run
    plt.close("all")


def figure_after(words, output):
    return float(re.search(rf"{re.escape(words)}:? +([\d.]+)", output)[1])


def test_quickstart_finds_the_two_circles_without_any_extra():
    code = (
        "import runpy, sys\n"
        "sys.modules.update(dict.fromkeys(['arviz', 'dask', 'igraph', 'matplotlib', 'pandas']))\n"
        "runpy.run_path(sys.argv[1])"
    )
    command = [sys.executable, "-c", code, EXAMPLES / "quickstart.py"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    circles = [set(re.findall(r"\d  (.+)", text)) for text in done.stdout.split("Circle")[1:]]
    # Published analyses differ only on Pearl Oglethorpe, the eighth, who went to events of both.
    women = nx.davis_southern_women_graph().graph["top"]
    assert [circle - {women[7]} for circle in sorted(circles, key=lambda c: women[0] not in c)] == [
        {*women[:7], women[8]},
        set(women[9:]),
    ]


def test_beside_louvain(run):
    variables, output = run("beside_louvain.py")
    ours, louvain = (
        adjusted_rand_index(variables[name], variables["truth"])
        for name in ("communities", "louvain")
    )
    assert ours > max(0.8, louvain)
    assert f"{ours:.3f}" in output
    assert figure_after("at least 0.95", output) > 0.94


def test_igraph_snapshots(run):
    variables, output = run("igraph_snapshots.py")
    assert figure_after("against the teams", output) == 1
    for g in variables["weeks"]:
        assert adjusted_rand_index(g.vs["community"], g.vs["team"]) == 1


@pytest.mark.parametrize(
    ("line", "with_groups"),
    [("{t}\t0{u}\t0{v}\t<{a}&\t<{b}&\n", True), ("{t:e} 0{u} 0{v}\r\n", False)],
)
def test_contacts_to_graphml(run, line, with_groups):
    graphs, truth = planted_partition_snapshots(3, 12, 0.5, 0.03, T=4, seed=1)
    with gzip.open("contacts.csv.gz", "wt", newline="") as file:
        for hour, G in enumerate(graphs):
            for u, v in G.edges:
                file.write(line.format(t=3600 * hour + 20 * u, u=u, v=v, a=u // 12, b=v // 12))
    _, output = run("contacts_to_graphml.py", "contacts.csv.gz", "out.graphml")
    G = nx.read_graphml("out.graphml")
    assert "4 snapshots" in output
    groups = [{f"0{node}" for node in group} for group in truth]
    assert adjusted_rand_index(dict(G.nodes(data="community")), groups) == 1
    assert G.size("weight") == sum(snapshot.size() for snapshot in graphs)
    assert G.nodes["012"].get("known_group") == ("<1&" if with_groups else None)


def test_names_between_tabs_may_hold_spaces(run):
    Path("contacts.tsv").write_text("20\tAnn Lee\tBob Ray \n\t\t\n")
    run("contacts_to_graphml.py", "contacts.tsv", "out.graphml")
    assert list(nx.read_graphml("out.graphml").edges) == [("Ann Lee", "Bob Ray")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("20,1,2\n", "first line has 1 field"),
        ("t i j\n20 1 2\n", "Row 1 is 't i j'"),
        ("20 1 2\n40 1\n", "Row 2 is '40 1"),
        ("20 1 2\n31.240 1 2\n", "Row 2 is '31.240"),
    ],
)
def test_a_malformed_contact_file_is_named(run, capsys, text, message):
    Path("contacts.txt").write_text(text)
    with pytest.raises(SystemExit, match="1"):
        run("contacts_to_graphml.py", "contacts.txt", "out.graphml")
    assert message in capsys.readouterr().err
    assert not Path("out.graphml").exists()


@pytest.mark.skipif("NX_DYNSBM_DATA" not in os.environ, reason="needs the public networks")
@pytest.mark.parametrize(
    ("folder", "file", "options", "least"),
    [
        ("primary_school", "primaryschool.csv.gz", ["-K", 10], 0.9),
        ("highschool_2013", "HighSchool2013_proximity_net.csv.gz", [], 0.9),
        ("workplace_2013", "workplace_InVS_tij.dat.zip", [], 0.7),
    ],
)
def test_published_contact_files(run, folder, file, options, least):
    raw = Path(os.environ["NX_DYNSBM_DATA"], folder, "raw")
    run("contacts_to_graphml.py", raw / file, "out.graphml", *options)
    found = dict(nx.read_graphml("out.graphml").nodes(data="community"))
    lines = next(raw.glob("*metadata.txt")).read_text().splitlines()
    known = dict(line.split()[:2] for line in lines)
    assert adjusted_rand_index(found, {node: known[node] for node in found}) >= least


def test_thesis_study(run):
    _, output = run("thesis_study.py", "--networks", 4, "--figure", "study.png")
    cells = np.array(re.findall(r"([-\d.]+) \(([\d.]+)\)", output), float).reshape(8, 3, 2, 2)
    (table, table_sd), (ours, our_sd) = cells[:, 0, 1].T, cells[:, 1, 1].T
    # Three standard errors. Figures of two decimals cannot vouch for a deviation under 0.03.
    sd = np.maximum(np.maximum(table_sd, our_sd), 0.03)
    assert (abs(ours - table) < 3 * sd * np.sqrt(1 / 10 + 1 / 4)).all()
    published = figure_after("Mean ARI, Table 3", output)
    assert published == pytest.approx(0.6025, abs=0.001)
    # Three standard errors of such a difference.
    assert figure_after("thesis settings", output) == pytest.approx(published, abs=0.09)
    assert figure_after("Mean ARI, defaults", output) == pytest.approx(published, abs=0.09)
    marks = {text.get_text(): text.get_position()[0] for text in plt.gcf().axes[0].texts}
    assert np.ceil(list(marks.values())).tolist() == [7, 14, 21]
    assert plt.imread("study.png").std() > 0


def test_overview(run):
    variables, _ = run("overview.py", "overview.png")
    assert len(variables["communities"]) == 4
    assert adjusted_rand_index(variables["communities"], variables["truth"]) > 0.8
    assert 20_000 < Path("overview.png").stat().st_size < 200_000


def test_weekly_refit_keeps_ids_and_finds_the_one_move(run):
    _, output = run("weekly_refit.py")
    assert "Week 1: size by id {0: 40, 1: 32, 2: 28}" in output
    assert "Week 8: size by id {2: 49, 0: 39, 1: 33}" in output
    assert re.findall(r"(\S+) went from (\d) to (\d)", output) == [("sales-7", "0", "1")]
    assert "The intern is in community 2." in output


def test_clustering_points_finds_the_clouds(run):
    variables, output = run("clustering_points.py")
    assert adjusted_rand_index(variables["communities"], variables["truth"]) > 0.95
    assert len(variables["patches"]) == 10
    assert output.count("<- returned") == 1
