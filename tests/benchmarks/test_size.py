"""Large files through the command line, with each process capped at 4 GB. Linux only."""

import json
import os
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

import tnbench
from tests.benchmarks.measure import in_fresh_process, report_memory
from tests.benchmarks.test_harness import TNBENCH
from tnbench.registry.components import choose

CAP, YEAR = 4, 365 * 86_400
HEURISTICS = ("edgebank", "recency", "popularity", "adamic-adar", "katz")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("TNBENCH_CACHE", "TMPDIR"):
        Path(name).mkdir()
        monkeypatch.setenv(name, str(tmp_path / name))


def write_messages(events, nodes):
    """A year of messages in eight groups, with hubs. A third repeat an earlier pair some days later."""
    rng, fresh = np.random.default_rng(0), events * 2 // 3
    groups, activity = np.sort(rng.integers(8, size=nodes)), np.cumsum(rng.pareto(1.8, nodes) + 0.3)
    bounds = np.r_[0, activity[np.cumsum(np.bincount(groups)) - 1]]
    sources = np.searchsorted(activity, rng.random(fresh) * activity[-1])
    into = np.where(rng.random(fresh) < 0.75, groups[sources], rng.integers(8, size=fresh))
    targets = np.searchsorted(activity, rng.uniform(bounds[into], bounds[into + 1]))
    rows = np.r_[:fresh, rng.integers(fresh, size=events - fresh)]
    delays = rng.exponential(10 * 86_400, events) * (np.arange(events) >= fresh)
    times = 1_704_067_200 + ((YEAR * rng.random(fresh))[rows] + delays).astype(int) % YEAR
    table = pd.DataFrame({"source": sources[rows], "target": targets[rows], "time": times})
    table.sort_values("time").to_csv("messages.csv", index=False)
    linked = np.union1d(sources, targets)
    pd.DataFrame({"id": linked, "label": groups[linked]}).to_csv("labels.csv", index=False)
    return len(linked)


def capped_run(*words):
    """The rows, the seconds, the largest process in GB, and the temporary folder's greatest size in MB."""
    command = ["prlimit", f"--data={CAP * 10**9}", TNBENCH, "run", *words, "--format", "json"]
    start, peak, scratch = time.perf_counter(), 0, 0
    with Path("rows.json").open("w") as rows, subprocess.Popen(command, stdout=rows) as run:
        while run.poll() is None:
            with suppress(psutil.Error, OSError):
                parent = psutil.Process(run.pid)
                peak = max(peak, *(each.memory_info().rss for each in [parent, *parent.children(True)]))
                scratch = max(scratch, sum(f.stat().st_size for f in Path(os.environ["TMPDIR"]).rglob("*")))
            time.sleep(0.2)
    rows = json.loads(Path("rows.json").read_text())
    assert {row["status"] for row in rows} == {"ok"}
    return rows, time.perf_counter() - start, peak / 1e9, scratch / 1e6


def test_the_default_run_on_a_million_events():
    nodes = write_messages(10**6, 178_000)
    rows, seconds, peak, _ = capped_run("-d", "messages.csv", "--labels", "labels.csv")
    assert {"logistic", "boosted-links"} <= {row["model"] for row in rows}
    for row in rows:
        print(f"\n{row['task']}, {row['model']}: {row['seconds']:.1f} s a fold", end="")
    report_memory(f"the default run on {nodes:,} nodes took {seconds:.0f} s (limit 900)", peak, CAP)


def last_forecasts():
    task, dataset = choose("tasks", "link-forecasting").instance, tnbench.load("messages.csv")
    seconds = {}
    for name in HEURISTICS:
        start = time.perf_counter()
        fold = task.fold(dataset, task.design(dataset).folds - 1, 0)
        assert fold.evaluate(choose("models", name).instance, np.random.default_rng(0)).values["auc"] > 0.49
        seconds[name] = round(time.perf_counter() - start, 1)
    return seconds


@pytest.mark.parametrize("millions", [1, 10])
def test_the_link_heuristics_grow_with_the_events(millions):
    nodes = write_messages(millions * 10**6, millions * 178_000)
    seconds, peak = in_fresh_process(last_forecasts)
    report_memory(f"a fold at {millions} million events and {nodes:,} nodes: {seconds}", peak, CAP)


def write_random(links, nodes, steps):
    columns = np.random.default_rng(0).integers([nodes, nodes, steps], size=(links, 3))
    pd.DataFrame(columns, columns=["source", "target", "time"]).to_csv("random.csv", index=False)
    return np.unique(columns[:, :2])


@pytest.mark.parametrize("steps", [200, 500])
def test_link_prediction_grows_with_the_snapshots(steps):
    write_random(100 * steps, 300, steps)
    data = f"random.csv:snapshots={steps}"
    rows, *_ = capped_run("-t", "link-prediction", "-d", data, "-m", "edgebank", "-m", "katz")
    print(
        f"\nlink prediction on {steps} snapshots:", {row["model"]: round(row["seconds"], 2) for row in rows}
    )


def test_a_small_file_of_many_nodes_and_snapshots_needs_little_disk():
    linked = write_random(22_000, 30_000, 2000)
    pd.DataFrame({"id": linked, "label": linked % 3}).to_csv("labels.csv", index=False)
    data = "random.csv:snapshots=2000,labels=labels.csv"
    _, seconds, peak, scratch = capped_run("-d", data, "-m", "logistic", "-m", "edgebank")
    size = Path("random.csv").stat().st_size / 1e3
    report_memory(f"a {size:.0f} kB file took {seconds:.0f} s and {scratch:.1f} MB of scratch", peak, CAP)
