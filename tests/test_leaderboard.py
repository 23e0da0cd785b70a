"""The suite `standard`, and the records that ship with tnbench."""

from collections import defaultdict
from pathlib import Path

from tnbench import registry
from tnbench.registry.components import choose
from tnbench_suites import events
from tnbench_suites.general import STANDARD

BOARD = Path(__file__).parents[1] / "leaderboard"


def test_standard_and_events_have_every_model_on_two_data_sets_of_each_of_its_tasks():
    datasets = defaultdict(set)
    for comparison in STANDARD.comparisons + events.SUITE.comparisons:
        for model in comparison.models:
            datasets[model, comparison.task].update(comparison.datasets)
    built_in = [
        e.spec for e in registry.discover()["models"].values() if registry.is_built_in(e.distribution)
    ]
    built_in = [spec for spec in built_in if not spec.control]  # it joins every table by itself
    assert not [(s.name, task) for s in built_in for task in s.tasks if len(datasets[s.name, task]) < 2]


def test_the_leaderboard_is_current_and_lacks_only_neural_models_on_the_largest_node_sets(cli_json):
    rows = cli_json("leaderboard", "--results", BOARD)
    assert all(row["status"] == "ok" and row["complete"] and not row["older"] for row in rows)
    planned = {
        (c.task, data, model) for c in STANDARD.comparisons for data in c.datasets for model in c.models
    }
    lacking = planned - {(row["task"], row["dataset"], row["model"]) for row in rows if not row["tune"]}
    assert {(task, data) for task, data, _ in lacking} <= {
        ("node-classification", data) for data in ("imdb", "pubmed", "dblp10")
    }
    assert all(hasattr(choose("models", model).instance, "encoder") for *_, model in lacking)
