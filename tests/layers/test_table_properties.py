"""Random tables: each is read as a plain count of its rows would be, or refused in words."""

import datetime as dt
from collections import Counter

import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nx_dynsbm.layers import LayerStack

pytestmark = pytest.mark.filterwarnings("error")
seeded = settings(max_examples=200, deadline=None, derandomize=True, database=None)

DAYS = st.dates(dt.date(1990, 1, 1), dt.date(2040, 1, 1))
IDS = [st.integers(-3, 3), st.integers(2**62, 2**62 + 3), st.text("aé,7", min_size=1, max_size=2)]
TIMES = [st.integers(-5, 5), st.floats(-2, 2), DAYS, DAYS.map(str), st.sampled_from("xyz")]
WILD = [
    st.integers(-(2**63), 2**63 - 1),
    st.integers(0, 3),
    st.floats(),
    st.booleans(),
    st.text(" 01/:-.aé²", max_size=6),
    st.sampled_from(["May", "may", "fall", "Fall", "2024-01-01", "2024-01", "1 pm", "1e5", " "]),
    st.datetimes(),
    st.dates(),
    st.timedeltas(dt.timedelta(-999), dt.timedelta(999)),
]


def tables(*kinds, gaps=False):
    """Rows in which each column holds one of its kinds of value."""
    blanks = st.none() if gaps else st.nothing()
    columns = st.tuples(*map(st.sampled_from, kinds))
    return columns.flatmap(
        lambda cells: st.lists(st.tuples(*(c | blanks for c in cells)), min_size=1, max_size=8)
    )


def frame(lib, rows):
    names = "source", "target", "time", "w"
    return lib.DataFrame(dict(zip(names, map(list, zip(*rows, strict=True)), strict=True)))


@seeded
@given(
    st.sampled_from(IDS).flatmap(lambda ids: tables([ids], [ids], TIMES, [st.integers(-2, 2)])),
    st.sampled_from([pd, pl]),
    st.booleans(),
    st.booleans(),
)
def test_a_clean_table_is_its_rows_added_up(rows, lib, directed, bipartite):
    expected = Counter()
    for u, v, time, weight in rows:
        ends = (("source", u), ("target", v)) if bipartite else (u, v)
        expected[time, *(ends if directed else sorted(ends))] += weight * (ends[0] != ends[1])
    options = {"weight": "w", "directed": directed, "bipartite": bipartite}
    stack = LayerStack.from_edgelist(frame(lib, rows), **options)
    assert stack.times == sorted({row[2] for row in rows})
    assert {
        (time, u, v): weight
        for time, G in zip(stack.times, stack.to_networkx(), strict=True)
        for u, v, weight in G.edges(data="weight", default=1)
    } == {edge: weight for edge, weight in expected.items() if weight}


@seeded
@given(
    st.booleans().flatmap(lambda gaps: tables(WILD, WILD, WILD, WILD, gaps=gaps)),
    st.sampled_from([pd, pl]),
    st.sampled_from([None, None, 2, 0.5, "1d", "1y", "500ns"]),
    st.sampled_from([None, "w"]),
)
def test_any_table_is_read_or_refused_with_a_remedy(rows, lib, every, weight):
    try:
        stack = LayerStack.from_edgelist(frame(lib, rows), every=every, weight=weight)
    except (TypeError, ValueError) as error:
        refusal = str(error)
    else:
        assert len(set(stack.times)) == len(stack.layer_start) - 1
        assert len(set(stack.nodes)) == len(stack.nodes) == len(set(stack.present))
        assert len(stack.indices) <= len(rows)
        return
    assert refusal.endswith(".")
    assert any(word in refusal.lower() for word in ("column", "every", "no rows", "too large"))


def test_a_date_beyond_the_range_of_nanoseconds():
    table = pd.DataFrame({"source": [0], "target": [1], "time": [pd.Timestamp("2263-01-01")]})
    with pytest.raises(ValueError, match="coarser unit"):
        LayerStack.from_edgelist(table, every="500ns")
