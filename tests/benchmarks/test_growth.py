"""Every model on each kind of task, and the commands, at one size and at ten times it."""

import dataclasses

import numpy as np
import pytest
import torch
from threadpoolctl import threadpool_limits

import tnbench
from tests.benchmarks.measure import seconds
from tests.benchmarks.test_harness import TNBENCH, call
from tnbench import registry
from tnbench.core.parameters import values_of
from tnbench.data.loading import load_data
from tnbench.registry.components import choose
from tnbench.runner.workers import reuse_memory

SIZES = [
    f"planted:nodes={nodes},steps=9,groups=7,degree=5,skew=1,seed=5,timed=true" for nodes in (2_000, 20_000)
]
# A fixed amount of training, since stopping early would hide how its cost grows.
FIXED = {"epochs": 2, "passes": 2, "sweeps": 10, "walks": 1}


def report_growth(work, small, large):
    print(f"\n{work}: {small:.3g} s, then {large:.3g} s at ten times the size, {large / small:.1f}x", end="")


def cases():
    for spec in registry.specs("models"):
        # The neural models share one link head, so two of them stand for all.
        tasks = spec.tasks[:1] if len(spec.tasks) == 3 and spec.name not in ("trrn", "gcn") else spec.tasks
        yield from ((spec.name, task) for task in tasks if not spec.name.startswith("trrn-"))


@pytest.mark.parametrize(("name", "task"), list(cases()))
def test_a_fold(name, task):
    model, protocol = choose("models", name).instance, choose("tasks", task).instance
    model = dataclasses.replace(model, **{key: FIXED[key] for key in values_of(model) if key in FIXED})
    torch.set_num_threads(1)
    reuse_memory()  # as a worker does

    scores = []

    def fold_of(data):
        dataset = load_data(data).dataset
        return lambda: scores.append(protocol.fold(dataset, 0, 0).evaluate(model, np.random.default_rng(0)))

    with threadpool_limits(1):
        fold_of("planted:timed=true")()  # imports and compiles
        report_growth(f"{name}, {task}", *seconds(*map(fold_of, SIZES), repeats=1, warm_up=False))
    assert scores[1].values.keys() == scores[2].values.keys()
    assert np.isfinite([*scores[1].values.values(), *scores[2].values.values()]).all()


def once(*words):
    return seconds(lambda: call(TNBENCH, *words), repeats=1, warm_up=False)[0]


def report_all(times):
    for work in times[0]:
        report_growth(work, *(sized[work] for sized in times))


def test_the_commands_and_the_api_on_a_file(tmp_path, monkeypatch):
    monkeypatch.setenv("TNBENCH_CACHE", str(tmp_path / "cache"))

    def timed(data, out):
        out.mkdir()
        frame, file = tnbench.to_pandas(load_data(data).dataset), out / "links.csv"
        frame.to_csv(file, index=False)
        task, model = "link-prediction", "edgebank"
        loaded = tnbench.from_pandas(frame)
        api = {
            "tnbench.from_pandas": lambda: tnbench.from_pandas(frame),
            "tnbench.run": lambda: tnbench.run(
                datasets=[loaded], tasks=[task], models=[model], results=out / "api"
            ),
            "tnbench.fit": lambda: tnbench.fit(loaded, model, task),
        }
        times = {
            "tnbench info": once("info", file),
            "tnbench run": once("run", "-d", file, "-t", task, "-m", model, "--results", out / "results"),
            "tnbench fit": once("fit", "-d", file, "-m", model, "--out", out / "fit"),
            **dict(zip(api, seconds(*api.values(), repeats=1, warm_up=False), strict=True)),
        }
        by_file, by_frame = (tnbench.leaderboard(out / name)["auc"].tolist() for name in ("results", "api"))
        assert by_file == by_frame
        return times

    tnbench.fit("planted", "edgebank", "link-prediction")  # imports
    report_all([timed(data, tmp_path / str(number)) for number, data in enumerate(SIZES)])


@pytest.mark.parametrize("more", ["tables", "models"])
def test_the_commands_on_records(more, tmp_path):
    """100 rows of ten folds, and then ten times the tables or ten times the models in each."""

    def timed(tables, models, out):
        results, board = ("--results", out / "results"), out / "board"
        data = [f"--dataset=planted:nodes=60,seed={seed}" for seed in range(tables)]
        alphas = [f"--model=label-propagation:alpha={(n + 1) / 128}" for n in range(models)]
        run = ("run", "-t", "node-classification", *data, *alphas, *results)
        times = {
            f"tnbench {work}, more {more}": once(*words)
            for work, words in {
                "run": run,
                "run with all done": run,
                "run --dry-run": (*run, "--dry-run"),
                "leaderboard": ("leaderboard", *results),
                "leaderboard --out": ("leaderboard", *results, "--out", out / "site"),
                "submit": ("submit", *results, "--to", board),
                "verify": ("verify", "--results", board),
            }.items()
        }
        assert len(tnbench.leaderboard(board)) == tables * models
        return times

    larger = (100, 10) if more == "tables" else (10, 100)
    report_all([timed(10, 10, tmp_path / "small"), timed(*larger, tmp_path / "large")])


@pytest.mark.parametrize("name", ["katz", "pptf", "trrn"])
def test_checking_a_model(name):
    """It has no size: the networks are its own."""
    assert call(TNBENCH, "check", name).endswith(b" 0 failed\n")
    print(f"\ntnbench check {name}: {once('check', name):.3g} s", end="")
