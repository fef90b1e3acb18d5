"""Reading tables of edges."""

import datetime as dt
import io
import os
from pathlib import Path
from zoneinfo import ZoneInfo

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest

from nx_dynsbm.layers import LayerStack

read = LayerStack.from_edgelist
PARIS = ZoneInfo("Europe/Paris")
HOUR, DAY = dt.timedelta(hours=1), dt.timedelta(days=1)
MONDAY = dt.datetime(2024, 1, 1)


@pytest.fixture(params=[pd, pl], ids=["pandas", "polars"])
def lib(request):
    return request.param


def at_times(lib, times):
    """Row i links i and i + 1."""
    rows = range(len(times))
    return lib.DataFrame({"source": list(rows), "target": [i + 1 for i in rows], "time": times})


def csv(lib, text, header="source,target,time"):
    return lib.read_csv(io.StringIO("\n".join([header, *text.split()])))


def edges(stack):
    return [sorted(G.edges(data="weight", default=1)) for G in stack.to_networkx()]


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("name", [int, str, lambda i: 10**17 + i * 10**9 + 1])
def test_same_as_graphs(lib, directed, name):
    rows = np.random.default_rng(0).integers([20, 20, 3, 4], size=(300, 4)).tolist()
    rows = [(name(u), name(v), t, w) for u, v, t, w in rows]
    graphs = [nx.MultiDiGraph() if directed else nx.MultiGraph() for _ in range(3)]
    for u, v, t, w in rows:
        graphs[t].add_edge(u, v, w=w)
    table = lib.DataFrame(dict(zip("uvtw", map(list, zip(*rows, strict=True)), strict=True)))
    for options, weight in ({}, None), ({"count": True}, "weight"), ({"weight": "w"}, "w"):
        stack = read(table, "u", "v", "t", directed=directed, **options)
        expected = LayerStack.from_graphs(graphs, weight=weight)
        assert (stack.nodes, stack.directed) == (expected.nodes, directed)
        assert type(stack.nodes[0]) is type(expected.nodes[0])
        for field in "layer_start", "present", "indptr", "indices", "weights":
            np.testing.assert_array_equal(
                getattr(stack, field), getattr(expected, field), strict=True
            )


@pytest.mark.parametrize(
    ("start", "step", "every"),
    [
        (-20, 10, 10),
        (1_700_000_000_000_000_000, 10, 10.0),
        (0.5, 0.25, 0.25),
        (MONDAY, HOUR, "1h"),
        (MONDAY, 1.5 * HOUR, "90min"),
        (MONDAY, HOUR, HOUR),
        (MONDAY, HOUR, pd.Timedelta("1h")),
        (MONDAY, HOUR, np.timedelta64(1, "h")),
        (MONDAY, 7 * DAY, "1 week"),
        (MONDAY.replace(tzinfo=PARIS), DAY, "1D"),
        (MONDAY.replace(tzinfo=ZoneInfo("Asia/Kolkata")), HOUR, "h"),
        (MONDAY.date(), DAY, "1d"),
        (MONDAY.date(), 7 * DAY, 7 * DAY),
        (HOUR, HOUR, "1h"),
    ],
)
def test_kinds_of_time(lib, start, step, every):
    times = [start + i * step for i in range(4)]
    table = at_times(lib, [times[3], times[0], times[1]])
    stack = read(table, every=every)
    assert stack.times == times
    assert edges(stack) == [[(1, 2, 1)], [(2, 3, 1)], [], [(0, 1, 1)]]
    assert read(table).times == [times[0], times[1], times[3]]
    assert edges(read(table)) == [[(1, 2, 1)], [(2, 3, 1)], [(0, 1, 1)]]


def test_bins_are_keyed_by_their_start(lib):
    assert read(at_times(lib, [-1, 19]), every=10).times == [-10, 0, 10]
    dates = at_times(lib, [dt.datetime(2024, 2, 29, 23), dt.datetime(2024, 4, 1)])
    assert [t.month for t in read(dates, every="1mo").times] == [2, 3, 4]
    assert read(dates, every="1q").times == [MONDAY, dt.datetime(2024, 4, 1)]
    assert read(dates, every="1y").times == [MONDAY]


def test_clocks_going_back(lib):
    start = dt.datetime(2024, 10, 26, 22, tzinfo=dt.UTC)
    table = at_times(lib, [start + i * HOUR for i in range(26)])
    if lib is pd:
        table["time"] = table["time"].dt.tz_convert("Europe/Paris")
    else:
        table = table.with_columns(pl.col("time").dt.convert_time_zone("Europe/Paris"))
    for stack in read(table, every="1h"), read(table):
        assert list(map(len, edges(stack))) == [1] * 26
        assert len(set(stack.times)) == 26
    days = read(table, every="1d")
    assert list(map(len, edges(days))) == [25, 1]
    assert days.times == [dt.datetime(2024, 10, day, tzinfo=PARIS) for day in (27, 28)]


def test_layer_names(lib):
    assert read(at_times(lib, ["w10", "w2", "lunch"])).times == ["lunch", "w2", "w10"]
    names, order = ["feb", "jan", "feb"], ["jan", "feb", "mar"]
    if lib is pd:
        column = pd.Categorical(names, order, ordered=True)
    else:
        column = pl.Series(names, dtype=pl.Enum(order))
    stack = read(at_times(lib, column))
    assert (stack.times, list(map(len, edges(stack)))) == (["jan", "feb"], [1, 2])


@pytest.mark.parametrize(
    "times",
    [
        ["2023-12-28", "2024-01-15", "2024-01-15 09:00"],
        ["2024-10-27T02:30+02:00", "2024-10-27T02:10+01:00"],
        ["2024-01-01 00:00:00.25", "2024-01-01 00:00:00.5", "2024-01-01 00:00:00.500000001"],
        ["2023/12/28", "2024/1/5", "2024/1/15"],
        ["2023-12", "2024-01"],
        ["2023 Q4", "2024 Q1"],
        ["2019-2020", "2020-2021"],
        ["Q1 2024", "Q2 2024"],
        ["9:30", "10:00"],
        ["9", "10", "20231228"],
        ["Jan", "Feb", "Mar", "Apr"],
        ["monday", "tuesday", "wednesday", "thursday"],
        ["calls 2020", "emails 2019", "market"],
        ["28/12/2023"],
    ],
)
def test_text_whose_order_is_certain(lib, times):
    assert read(at_times(lib, times[::-1])).times == times


@pytest.mark.parametrize(
    "times",
    [
        ["28/12/2023", "15/01/2024"],
        ["12/28/23 9:00", "1/15/24 9:00"],
        ["01.02.2024", "02.01.2024"],
        ["28-Dec-23", "15-Jan-24"],
        ["December 28, 2023", "January 15, 2024"],
        ["28 déc. 2023", "15 janv. 2024"],
        ["2024-Jan", "2024-Feb"],
        ["12/2023", "01/2024"],
        ["Q4 2023", "Q1 2024"],
        ["Spring 2024", "Fall 2024"],
        ["Nov", "Dec", "Jan"],
        ["11:00 AM", "1:00 PM"],
        ["12:00 PM", "1:00 PM"],
        ["2024-01-01", "2024-01-01 00:00"],
        ["2024-01-01", "unknown"],
        ["0,25", "0,5"],
        ["-2", "-1"],
    ],
)
def test_text_whose_order_is_a_guess(lib, times):
    with pytest.raises(ValueError, match=r"'time' holds dates or numbers as text.*Parse"):
        read(at_times(lib, times))


def test_dates_that_a_spreadsheet_read_in_part():
    with pytest.raises(TypeError, match="mixes text with dates"):
        read(at_times(pd, [MONDAY, "15/01/2024"]))


@pytest.mark.parametrize("space", [" ", "\t", "\N{NO-BREAK SPACE}"])
@pytest.mark.parametrize("column", ["source", "target", "time"])
def test_stray_spaces(lib, column, space):
    table = {"source": ["a", "b"], "target": ["b", "a"], "time": ["b", "b"]}
    for cell, message in (space + "b", "spaces"), ("b" + space, "spaces"), (space, "blank"):
        with pytest.raises(ValueError, match=f"(?=.*'{column}').*{message}"):
            read(lib.DataFrame(table | {column: ["b", cell]}))
    assert len(read(lib.DataFrame({c: [*v, space] for c, v in table.items()})).nodes) == 2


@pytest.mark.parametrize("twin", ["Zoe\u0308", "\ufeffZoë", "Zoë\0", "Zoë\u200b"])
def test_differences_that_cannot_be_seen(lib, twin):
    with pytest.raises(ValueError, match="cannot be seen"):
        read(lib.DataFrame({"source": ["Zoë"], "target": [twin]}), time=None)


def test_a_time_on_a_boundary_starts_its_snapshot(lib):
    stack = read(at_times(lib, [0.1, 0.3, 0.39]), every=0.1)
    assert (stack.times, list(map(len, edges(stack)))) == ([0.1, 0.2, 0.3], [1, 0, 2])


@pytest.mark.parametrize("unit", ["M8[ns]", "m8[ns]"])
def test_nanoseconds(lib, unit):
    times = (1_700_000_000_000_000_000 + np.array([1, 2, 1000])).astype(unit)
    for every, offsets in (None, [0, 1, 999]), ("500ns", [-1, 499, 999]):
        stack = read(at_times(lib, times), every=every)
        assert list(pd.Series(stack.times)) == list(pd.Series(times[0] + offsets))
    assert read(at_times(lib, times), every=pd.Timedelta(500)).times == stack.times


def test_wide_integers_and_objects():
    huge = pl.Series([2**100 + 11, 2**100 + 2], dtype=pl.Int128)
    objects = pl.Series([("a", 1), "b"], dtype=pl.Object)
    table = pl.DataFrame({"source": huge, "target": objects, "time": huge})
    assert read(table).nodes == [*sorted(huge), "b", ("a", 1)]
    assert read(table).times == sorted(huge)
    assert read(table, every=8).times == [2**100, 2**100 + 8]
    unsigned = np.array([2**63 + 1, 2**63 - 1], np.uint64)
    assert read(at_times(pl, unsigned), every=2).times == [2**63 - 2, 2**63]
    with pytest.raises(TypeError, match=r"'source'.*explode"):
        read(table.with_columns(source=pl.Series([[1], [2]])))


def test_arrows_views_of_strings():
    pa = pytest.importorskip("pyarrow")
    columns = {"source": ["a", None, "b"], "target": ["b", None, "c"], "time": ["x", None, "y"]}
    table = pa.table({name: pa.array(cells, pa.string_view()) for name, cells in columns.items()})
    for form in table, table.to_pandas(types_mapper=pd.ArrowDtype):
        assert edges(read(form)) == [[("a", "b", 1)], [("b", "c", 1)]]


def test_other_column_types():
    mixed = pd.DataFrame(
        {0: [1, "a"], 1: [("b", 2), 1], 2: pd.period_range("2024-01", periods=2, freq="M")}
    )
    stack = read(mixed, 0, 1, 2)
    assert (stack.nodes, stack.times) == ([1, "a", ("b", 2)], list(mixed[2]))
    numbers, text = at_times(pd, [0, 7]), csv(pl, "a,b,0 b,c,7")
    for dtype in "Int64", "uint8", "uint64", "float32", "category", object:
        assert edges(read(numbers.astype(dtype), every=5)) == [[(0, 1, 1)], [(1, 2, 1)]]
    assert edges(read(numbers.astype("category"))) == [[(0, 1, 1)], [(1, 2, 1)]]
    for table in text.lazy(), text.cast({"source": pl.Categorical}):
        assert edges(read(table)) == [[("a", "b", 1)], [("b", "c", 1)]]


@pytest.mark.parametrize(
    ("times", "every", "error", "message"),
    [
        (["2024-01-01"], "1d", TypeError, "Parse the column first"),
        ([5], "1h", TypeError, "every=3600 "),
        ([5], HOUR, TypeError, "every=3600 "),
        ([MONDAY], 3600, TypeError, "needs a unit"),
        ([MONDAY], "1M", ValueError, "min.*mo"),
        ([MONDAY], "0h", ValueError, "positive"),
        ([MONDAY.date()], "1h", ValueError, "whole days"),
        ([HOUR], "1mo", ValueError, "days or less"),
        ([5], 0, ValueError, "positive"),
        ([5], np.nan, ValueError, "positive"),
        ([5], True, TypeError, "must be a number"),
        ([0, 1_700_000_000], 20, ValueError, "from 0 to 1700000000 into 85,000,001.*only 2"),
        ([0.0, 1e30], 1, ValueError, "stray"),
        ([dt.datetime(1970, 1, 1), MONDAY], "1h", ValueError, "from 1970-01-01.*stray"),
        ([1.0, np.inf], 1, ValueError, "'time', row 1"),
        ([MONDAY, None], "1h", ValueError, "'time', row 1"),
    ],
)
def test_unsuitable_time(lib, times, every, error, message):
    with pytest.raises(error, match=message):
        read(at_times(lib, times), every=every)


@pytest.mark.parametrize(
    ("row", "column"), [(",2,0", "source"), ("1,,0", "target"), ("1,2,", "time")]
)
@pytest.mark.parametrize("first", ["1,2,0", "a,b,c"])
def test_blank_cells(lib, first, row, column):
    with pytest.raises(ValueError, match=f"'{column}', row 2 .*blank"):
        read(csv(lib, f"{first} ,, {row}"))


def test_empty_rows_are_skipped(lib):
    stack = read(csv(lib, "1,2,0 ,, 2,3,0"))
    assert edges(stack) == [[(1, 2, 1), (2, 3, 1)]]
    assert set(map(type, stack.nodes)) == {int}
    assert len(read(lib.DataFrame({c: ["a", ""] for c in ("source", "target", "time")}))) == 1
    with pytest.raises(ValueError, match="no rows"):
        read(csv(lib, ",,"))


def test_ids_rounded_by_an_empty_row():
    with pytest.raises(ValueError, match=r"'target', row 1 .*lost digits"):
        read(csv(pd, ",, 1,123456789012345678,0"))


def test_extra_nodes_and_self_loops(lib):
    stack = read(csv(lib, "2,3,0 5,5,0"), nodes=lib.Series([3, 1, 1]))
    assert (stack.nodes, stack.present.tolist()) == ([1, 2, 3, 5], [1, 2, 3])
    assert edges(stack) == [[(2, 3, 1)]]


def test_without_a_time_all_rows_are_one_snapshot(lib):
    table = csv(lib, "1,2,3 2,1,-5 2,3,1", "source,target,w")
    stack = read(table, time=None, weight="w")
    assert (stack.times, edges(stack)) == ([0], [[(1, 2, -2), (2, 3, 1)]])
    assert (stack + stack).times == [0, 1]
    with pytest.raises(ValueError, match="time is None"):
        read(table, time=None, every=5)


def test_two_kinds_of_node_may_share_ids(lib):
    table = csv(lib, "7,7,0 8,7,0", "user,item,time")
    stack = read(table, "user", "item", bipartite=True, nodes=[("item", 9)])
    assert stack.nodes == [("item", 7), ("item", 9), ("user", 7), ("user", 8)]
    assert edges(stack) == [[(("item", 7), ("user", 7), 1), (("item", 7), ("user", 8), 1)]]
    with pytest.raises(ValueError, match=r"Write \('user', 9\)"):
        read(table, "user", "item", bipartite=True, nodes=[9])


def test_a_null_weight_is_one():
    columns = {"source": [1, 2], "target": [2, 3], "time": [0, 0], "w": [None, 4]}
    for table in pl.DataFrame(columns), pd.DataFrame(columns, dtype="Int64"):
        assert read(table, weight="w").weights.tolist() == [1, 4]


@pytest.mark.parametrize(
    ("text", "options", "error", "message"),
    [
        ("1,2,0,1", {"time": "tmie"}, ValueError, r"'tmie'.*\['source', 'target', 'time', 'w'\]"),
        ("1,2,0,1", {"weight": "w", "count": True}, ValueError, "not both"),
        ("1,2,0,1 ,,, 1,2,0,inf", {"weight": "w"}, ValueError, "'w', row 2.*finite"),
        ("1,2,0,1.5 1,2,0,NaN", {"weight": "w"}, ValueError, "'w', row 1.*finite"),
        ("1,2,0,1.5 1,2,0,(2)", {"weight": "w"}, TypeError, r"'w', row 1.*'\(2\)'"),
        ("1,2,0,x", {"weight": "w"}, TypeError, "'w', row 0.*'x'"),
        ("1,x,0,1 2,1,0,1", {}, TypeError, r"'source' has 1 \(int\).*'target' has '1' \(str\)"),
        ("1,2,0,1", {"nodes": ["1"]}, TypeError, r"nodes has '1' \(str\)"),
        ("1,2,0,1", {"nodes": [np.nan]}, ValueError, "missing value"),
    ],
)
def test_errors(lib, text, options, error, message):
    with pytest.raises(error, match=message):
        read(csv(lib, text, "source,target,time,w"), **options)


def test_a_path_is_no_table():
    with pytest.raises(TypeError, match="read_csv"):
        read("contacts.csv")


@pytest.mark.skipif("NX_DYNSBM_DATA" not in os.environ, reason="needs the public networks")
@pytest.mark.parametrize(
    ("file", "nodes"),
    [
        ("primary_school/raw/primaryschool.csv.gz", 242),
        ("highschool_2013/raw/HighSchool2013_proximity_net.csv.gz", 327),
        ("workplace_2013/raw/workplace_InVS_tij.dat.zip", 92),
    ],
)
def test_published_contact_files(file, nodes):
    table = pd.read_csv(Path(os.environ["NX_DYNSBM_DATA"], file), sep=r"\s+", header=None)
    stack = read(table, source=1, target=2, time=0, every=20, count=True)
    assert (len(stack.nodes), stack.summed().sum()) == (nodes, 2 * len(table))
    assert set(np.diff(stack.times)) == {20}
