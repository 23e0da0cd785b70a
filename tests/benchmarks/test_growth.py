"""Every model on each kind of task, and the commands, at one size and at ten times it."""

import dataclasses
import shutil

import numpy as np
import pytest
import torch
from threadpoolctl import threadpool_limits

from tests.benchmarks.measure import seconds
from tests.benchmarks.test_harness import TNBENCH, call
from tnbench import registry, to_pandas
from tnbench.choices import choose, load_data
from tnbench.parameters import values_of

SIZES = [f"planted:nodes={nodes},steps=9,groups=7,degree=5,skew=1,seed=5" for nodes in (2_000, 20_000)]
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

    def fold_of(data):
        dataset = load_data(data).dataset
        return lambda: protocol.fold(dataset, 0, 0).evaluate(model, np.random.default_rng(0))

    with threadpool_limits(1):
        fold_of("planted")()  # imports and compiles
        report_growth(f"{name}, {task}", *seconds(*map(fold_of, SIZES), repeats=1, warm_up=False))


def test_the_commands(tmp_path):
    times = {}
    for number, data in enumerate(SIZES):
        file, out = tmp_path / f"{number}.csv", tmp_path / str(number)
        to_pandas(load_data(data).dataset).to_csv(file, index=False)
        commands = {
            "info": ["info", file],
            "run": [
                "run",
                "-d",
                file,
                "-t",
                "link-prediction",
                "-m",
                "edgebank",
                "--results",
                out / "results",
            ],
            "fit": ["fit", "-d", file, "-m", "edgebank", "--out", out / "fit"],
        }
        for name, words in commands.items():
            times.setdefault(name, []).extend(
                seconds(lambda w=words: call(TNBENCH, *w), repeats=1, warm_up=False)
            )
        shutil.rmtree(out)
    for name, pair in times.items():
        report_growth(f"tnbench {name}", *pair)
