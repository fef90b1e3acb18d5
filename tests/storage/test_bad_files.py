import copy
import io
import pickle
import tracemalloc
import zipfile

import networkx as nx
import numpy as np
import pytest
from stored_helpers import answers, repack, unpack

from nx_dynsbm import dynamic_sbm_communities, evolving_sbm_communities, load


@pytest.fixture(scope="module", params=["level", "evolving"])
def good(request, tmp_path_factory):
    G = nx.barbell_graph(5, 0)
    G.add_edge(0, 9, weight=0.5)
    G.add_node("lone", age=3)
    graphs, options = [G, G.subgraph(range(1, 9))], {"seed": 1, "draws": 6}
    if request.param == "evolving":
        result = evolving_sbm_communities(graphs, **options)
    else:
        result = dynamic_sbm_communities(graphs, fixed={0: "a"}, **options).coarsen(2)
    result.save(path := tmp_path_factory.mktemp("good") / "good.npz")
    return path


@pytest.fixture
def bad(tmp_path):
    return tmp_path / "bad.npz"


def refusal(path, expected=None):
    """The message with which the file is refused, which must name it, or None if it loads."""
    try:
        result = load(path)
    except ValueError as error:
        message = str(error)
    else:
        with np.errstate(all="ignore"):
            found = answers(result)
        if expected is not None:
            np.testing.assert_equal(found, expected)
        return None
    assert str(path) in message
    return message


def test_files_of_other_kinds(bad):
    for content in b"", b"source,target\n", pickle.dumps([{1}]):
        bad.write_bytes(content)
        assert "not a saved result" in refusal(bad)
    np.savez(bad, x=np.arange(3))
    assert "not a saved result" in refusal(bad)
    np.savez(bad, header=np.array([{}], object))
    assert "of type object" in refusal(bad)
    with pytest.raises(FileNotFoundError):
        load(bad.with_name("missing"))


def test_a_truncated_file(good, bad):
    content = good.read_bytes()
    for length in range(1, len(content), 97):
        bad.write_bytes(content[:length])
        assert "cut short" in refusal(bad)


def test_a_later_version(good, bad):
    header, arrays = unpack(good)
    assert refusal(repack(bad, header | {"further": 1}, arrays | {"more": np.zeros(1)})) is None
    assert "Upgrade" in refusal(repack(bad, header | {"version": 2}, {}))


@pytest.mark.parametrize("lie_twice", [False, True])
@pytest.mark.parametrize(
    ("name", "descr", "shape"), [("header", "|u1", (2**28,)), ("share", "<f4", (2, 2**15, 2**10))]
)
def test_huge_arrays_are_refused_before_they_are_allocated(
    good, bad, name, descr, shape, lie_twice
):
    claim = io.BytesIO()
    fields = {"descr": descr, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(claim, fields)
    with zipfile.ZipFile(good) as source, zipfile.ZipFile(bad, "w", zipfile.ZIP_DEFLATED) as target:
        for member in source.namelist():
            target.writestr(
                member, claim.getvalue() if member == f"{name}.npy" else source.read(member)
            )
        target.getinfo(f"{name}.npy").file_size += lie_twice * 2**28
    tracemalloc.start()
    message = refusal(bad)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "does not hold" in message
    assert peak < 2**23


@pytest.mark.parametrize(
    ("name", "at", "value", "fault"),
    [
        ("edge_target", 0, 11, "out of range"),
        ("edge_target", 0, 0, "misplaced"),
        ("edge_target", 1, 1, "out of order"),
        ("edge_target", -1, 9, "does not list"),
        ("appearance_node", 1, 0, "out of order"),
        ("edge_weight", 0, np.nan, "weight"),
        ("draw_label", 0, 255, "out of range"),
        ("community", 0, 5, "numbered by size"),
    ],
)
def test_what_compiled_code_relies_on_is_checked(good, bad, name, at, value, fault):
    header, arrays = unpack(good)
    arrays[name][at] = value
    assert fault in refusal(repack(bad, header, arrays))


def test_damaged_bytes(good, bad):
    rng, content, expected = np.random.default_rng(0), good.read_bytes(), answers(load(good))
    refused = 0
    for _ in range(100):
        damaged = bytearray(content)
        damaged[rng.integers(len(content))] ^= 1 << int(rng.integers(8))
        bad.write_bytes(damaged)
        refused += bool(refusal(bad, expected))
    assert refused > 50


def test_damaged_arrays(good, bad):
    rng, (header, arrays) = np.random.default_rng(0), unpack(good)

    def poked(array):
        array = array.astype(np.int64) if array.dtype.kind in "iu" else array.copy()
        array.flat[rng.integers(array.size)] = rng.choice([-2, -1, 0, 1, 2, 10, 11, 2**15, 2**40])
        return array

    changes = [poked, poked, poked, np.ravel, np.flip, np.zeros_like, np.transpose]
    changes += [lambda a: a[:-1], lambda a: a[..., :0], lambda a: a.astype(str)]
    refused = [
        refusal(repack(bad, header, arrays | {name: change(arrays[name])}))
        for name in arrays
        if arrays[name].size
        for change in changes
    ]
    assert sum(map(bool, refused)) > len(refused) / 2


def test_a_damaged_header(good, bad):
    rng, (header, arrays) = np.random.default_rng(0), unpack(good)
    junk = [None, True, -1, 0, 2**70, 1e308, np.nan, "x", [], [[]], ["numpy", "O", 1], {}, {"a": 1}]
    refused = 0
    for _ in range(200):
        damaged = part = copy.deepcopy(header)
        while True:
            key = rng.choice(list(part)) if isinstance(part, dict) else rng.integers(len(part))
            if not (isinstance(part[key], dict | list) and part[key] and rng.random() < 0.8):
                break
            part = part[key]
        part[key] = junk[rng.integers(len(junk))]
        refused += bool(refusal(repack(bad, damaged, arrays)))
    assert refused > 100
