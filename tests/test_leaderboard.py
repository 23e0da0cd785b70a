"""The leaderboard's suites, and the records that ship with tnbench."""

from collections import defaultdict
from pathlib import Path

from tnbench import registry
from tnbench_suites import events
from tnbench_suites.general import SMALL, STANDARD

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


def test_the_leaderboard_is_current_and_holds_all_rows_of_its_suites(cli_json):
    rows = cli_json("leaderboard", "--results", BOARD)
    assert all(row["status"] == "ok" and row["complete"] and not row["older"] for row in rows)
    planned = {
        (c.task, data, model, tune)
        for suite, tune in [(STANDARD, 0), (events.SUITE, 0), (SMALL, 10)]
        for c in suite.comparisons
        for data in c.datasets
        for model in c.models
    }
    assert not planned - {(row["task"], row["dataset"], row["model"], row["tune"]) for row in rows}
