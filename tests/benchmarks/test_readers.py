"""Loading ten million rows beside pandas, and an .npz of Reddit's size within its memory."""

import shutil
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pytest

import tnbench
from tests.benchmarks.measure import in_fresh_process, report_memory, report_ratio, seconds

ROWS, NODES = 10_000_000, 200_000


def write_edges(path, dated):
    rng = np.random.default_rng(0)
    ids = pc.binary_join_element_wise("user", pa.array(np.arange(NODES)).cast(pa.string()), "")
    times = pa.array(rng.integers(1_600_000_000, 1_630_000_000, ROWS))
    columns = {
        "src": ids.take(rng.integers(NODES, size=ROWS)),
        "dst": ids.take(rng.integers(NODES, size=ROWS)),
    }
    columns["time"] = times.cast(pa.timestamp("s")) if dated else times
    if dated:
        columns["weight"] = rng.integers(1, 1000, ROWS) / 100
    pyarrow.csv.write_csv(pa.table(columns), path, pyarrow.csv.WriteOptions(quoting_style="none"))


@pytest.mark.parametrize("dated", [False, True], ids=["unix-times", "dates-and-weights"])
def test_ten_million_rows_beside_pandas(tmp_path, monkeypatch, dated):
    path, cache = tmp_path / "edges.csv", tmp_path / "cache"
    monkeypatch.setenv("TNBENCH_CACHE", str(cache))
    write_edges(path, dated)
    last = {}

    def first_run():
        shutil.rmtree(cache, ignore_errors=True)
        last["dataset"] = tnbench.read(path)

    def pandas():
        last["frame"] = pd.read_csv(path, dtype={"src": str, "dst": str})

    ours, again, peer = seconds(first_run, lambda: tnbench.read(path), pandas, repeats=2, warm_up=False)
    work = f"ten million rows with {'dates and weights' if dated else 'Unix times'}"
    report_ratio(f"{work}, to a cached network, against pandas.read_csv", ours, peer, 0.5)
    print(f"the second run: {again:.3g} s")
    links = last["frame"].query("src != dst")
    total = sum(snapshot.sum() for snapshot in last["dataset"].network.snapshots) / 2
    assert total == pytest.approx(links["weight"].sum() if dated else len(links), rel=1e-9)


def edges_in(path):
    return tnbench.read_npz(path).network.edges


def test_an_npz_of_reddits_size_is_streamed(tmp_path):
    nodes, steps, edges = 8291, 10, 0
    rng = np.random.default_rng(0)
    with zipfile.ZipFile(tmp_path / "big.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open("adjs.npy", "w", force_zip64=True) as file:
            header = {"descr": "<f8", "fortran_order": False, "shape": (steps, nodes, nodes)}
            np.lib.format.write_array_header_1_0(file, header)
            for _ in range(steps):
                pairs = np.unique(np.sort(rng.integers(nodes, size=(26_000, 2))), axis=0)
                sources, targets = pairs[pairs[:, 0] != pairs[:, 1]].T
                snapshot = np.zeros((nodes, nodes))
                snapshot[sources, targets] = snapshot[targets, sources] = 1
                file.write(snapshot.reshape(-1).view(np.uint8))
                edges += len(sources)
        others = {"attmats": rng.random((nodes, steps, 20)), "labels": np.eye(4)[rng.integers(4, size=nodes)]}
        for name, array in others.items():
            with archive.open(f"{name}.npy", "w") as file:
                np.save(file, array)
    found, peak = in_fresh_process(edges_in, tmp_path / "big.npz")
    report_memory("an .npz of 8,291 nodes and 10 dense steps (5.5 GB unpacked)", peak, 2)
    assert found == edges
