import json
from dataclasses import replace
from statistics import stdev

import pytest

from tests.report.made import METRICS, around, marked, records, render, rows
from tnbench import registry
from tnbench.core.scores import Design
from tnbench.core.specs import LOOP_REVISION
from tnbench.report.grouping import tables_of
from tnbench.report.overview import by_task
from tnbench.report.rows import Row
from tnbench.store.records import CONTROL


def standings(*groups):
    [table] = tables_of(rows(*groups))
    return [(table.label(row), table.rank(row), table.leads(row)) for row in table.lines]


def renamed(group, **names):
    return [replace(record, names=replace(record.names, **names)) for record in group]


def test_the_best_comes_first_and_its_equals_are_marked():
    found = standings(
        records("poor", around(0.5)), records("close", around(0.89, 1)), records("best", around(0.9, 2))
    )
    assert found == [("best", 1, True), ("close", 2, True), ("poor", 3, False)]


def test_lower_is_better_where_the_metric_says_so():
    design = Design(5, (replace(METRICS[0], better="lower"),), "seeds")
    found = standings(records("high", around(0.9), design=design), records("low", around(0.1), design=design))
    assert found == [("low", 1, True), ("high", 2, False)]


def test_equal_means_share_a_rank():
    found = standings(records("a", around(0.9)), records("b", around(0.9, 1)), records("c", around(0.1)))
    assert [rank for _, rank, _ in found] == [1, 1, 3]


def test_the_spread_is_the_sample_standard_deviation():
    assert rows(records("a", around(0.9)))[0].summary("accuracy")["std"] == pytest.approx(stdev(around(0.9)))


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda group: group[:4], "only 4 of 5 folds"),
        (lambda group: [*group[:4], replace(group[4], fold=7)], "folds"),
        (
            lambda group: [*group[:4], replace(group[4], status="failed", reason="boom")],
            "boom (1 of 5 folds)",
        ),
        (lambda group: [replace(r, status="skipped", reason="needs counts") for r in group], "needs counts"),
        (lambda group: [*group[:4], replace(group[4], split="another")], "its splits"),
        (lambda group: records("top", [*around(0.99)[:4], None]), "lacks accuracy on 1 of 5"),
    ],
)
def test_a_faulty_row_is_shown_with_its_reason_and_has_no_rank(spoil, reason):
    groups = [spoil(records("top", around(0.99))), records("a", around(0.6)), records("b", around(0.2, 1))]
    assert standings(*groups) == [("a", 1, True), ("b", 2, False), ("top", None, False)]
    for output_format in ("table", "markdown", "latex", "csv", "json"):
        assert reason in render(rows(*groups), output_format)


def test_a_fold_that_no_model_can_score_leaves_the_ranking_alone():
    groups = [records("a", [None, 0.9, 0.91, 0.9, 0.92]), records("b", [None, 0.1, 0.1, 0.12, 0.1])]
    assert standings(*groups) == [("a", 1, True), ("b", 2, False)]
    assert "missing on 1 of 5 folds: nothing to score" in render(rows(*groups), "table")


@pytest.mark.parametrize(
    ("other", "titles"),
    [
        ({"seed": 3}, ["task on data, seed 0", "task on data, seed 3"]),
        ({"tune": 20}, ["task on data, untuned", "task on data, 20 tuning trials"]),
        ({"task": "another"}, ["task on data", "another on data"]),
    ],
)
def test_settings_never_share_a_table(other, titles):
    tables = tables_of(rows(records("a", around(0.9)), records("b", around(0.9), **other)))
    assert [table.title for table in tables] == titles


@pytest.mark.parametrize("other", [{"data": "an edited file"}, {"design": Design(5, METRICS, "seeds")}])
def test_tables_with_the_same_names_are_told_apart(other):
    tables = tables_of(rows(records("a", around(0.9)), records("a", around(0.8), **other, source="b")))
    assert len({table.title for table in tables}) == len({table.id for table in tables}) == 2


def test_two_versions_of_a_model_are_told_apart():
    found = standings(records("mine", around(0.9), source="old"), records("mine", around(0.5), source="new"))
    assert len({label for label, _, _ in found}) == 2


def test_two_spellings_of_one_model_are_both_shown_and_tested_once():
    group, other = records("a", around(0.9)), records("b", around(0.8, 1))
    [table], [plain] = (tables_of(rows(group, extra, other)) for extra in (renamed(group, model="a:x=1"), []))
    assert [(row.names.model, table.rank(row)) for row in table.lines] == [("a", 1), ("a:x=1", 1), ("b", 2)]
    assert table.p_against_best(table.rows[-1]) == plain.p_against_best(plain.rows[-1])


def test_two_spellings_of_one_data_set_are_both_in_the_title():
    group = records("a", around(0.9))
    [table] = tables_of(rows(group, renamed(group, dataset="./data")))
    assert (table.title, len(table.lines), len(table.rows)) == ("task on data = ./data", 1, 2)


def test_a_run_resumed_under_another_spelling_is_one_row():
    group = records("a", around(0.9))
    assert standings(group[:2], renamed(group[2:], model="a:x=1")) == [("a", 1, None)]


def test_a_row_that_could_not_be_planned_is_shown():
    skipped = Row(records("a", [0.5])[0].names, 0, skipped="it has no labels")
    assert render([skipped], "table") == "task on data\nSkipped a: it has no labels"


def test_each_row_has_its_gap_to_the_best_with_an_interval():
    groups = records("best", around(0.9)), records("close", around(0.89, 1)), records("poor", around(0.5, 2))
    best, close, poor = (row["gap"] for row in json.loads(render(rows(*groups), "json")))
    assert best == {"mean": 0, "low": 0, "high": 0}
    assert close["low"] < 0 < close["mean"] == pytest.approx(0.01)
    assert 0.3 < poor["low"] < poor["mean"] == pytest.approx(0.4)
    assert poor["high"] - 0.4 == pytest.approx(0.4 - poor["low"])


def test_another_metric_ranks_by_its_own_direction():
    [table] = tables_of(rows(records("poor", around(0.5, 2)), records("best", around(0.9))), metric="loss")
    assert [(row.names.model, table.gap(row).mean) for row in table.ranked] == [
        ("best", 0),
        ("poor", pytest.approx(0.4)),
    ]


@pytest.mark.parametrize(
    "scores", [([0.9], [0.1]), ([0.9, 0.2], [0.3, 0.5])], ids=["one fold", "two wild folds"]
)
def test_a_test_that_could_tell_nothing_gives_no_stars_and_says_so(scores):
    design = Design(len(scores[0]), METRICS, "rolling-origin")
    shown = rows(*(records(name, own, design=design) for name, own in zip("ab", scores, strict=True)))
    assert [row["leads"] for row in json.loads(render(shown, "json"), parse_constant=pytest.fail)] == [
        None,
        None,
    ]
    for layout in ("tables", "matrix"):
        text = " ".join(render(shown, "table", layout=layout).split())
        assert "could not have told any two rows apart" in text
        assert "*" not in text


def test_a_new_kind_of_resampling_gets_the_most_cautious_test():
    def width(kind):
        design = Design(5, METRICS, kind, 0.2)
        shown = rows(records("a", around(0.9), design=design), records("b", around(0.5, 1), design=design))
        assert all(
            render(shown, each, layout=layout)
            for each in ("table", "latex", "csv")
            for layout in ("tables", "matrix")
        )
        [table] = tables_of(shown)
        return table.gap(table.rows[1]).high

    assert width("by-hospital") > max(map(width, ["seeds", "cross-validation", "holdout"]))


def test_a_control_is_shown_and_never_ranked():
    control = marked(records("control", around(0.99)), CONTROL)
    assert standings(control, records("a", around(0.6)), records("b", around(0.2, 1)))[::2] == [
        ("a", 1, True),
        ("control", None, False),
    ]


def seeded(model, means):
    return [
        record for seed, mean in means.items() for record in records(model, around(mean, seed), seed=seed)
    ]


def test_seeds_are_pooled_over_those_that_every_model_has():
    shown = rows(seeded("a", {0: 0.9, 1: 0.7, 2: 0.0}), seeded("b", {1: 0.5, 0: 0.6}))
    found = [
        (r["model"], r["seeds"], r["folds"], r["metrics"]["accuracy"]["mean"])
        for r in json.loads(render(shown, "json"))
    ]
    assert found == [("a", [0, 1], 10, pytest.approx(0.8)), ("b", [0, 1], 10, pytest.approx(0.55))]
    assert render(shown, "table").startswith("task on data, seeds 0 and 1")
    assert "not every model has it: seed 2" in render(shown, "table")


def test_a_seed_that_failed_shows_and_one_that_is_unfinished_is_left_out():
    failed = [replace(record, status="failed", reason="boom") for record in seeded("b", {1: 0.5})]
    both = seeded("a", {0: 0.9, 1: 0.9})
    assert standings(both, seeded("b", {0: 0.99}), failed)[1][:2] == ("b", None)
    [table] = tables_of(rows(both, seeded("b", {0: 0.5, 1: 0.5})[:-1]))
    assert (table.seeds, len(table.ranked)) == ([0], 2)


def test_a_seed_from_before_a_local_file_changed_is_not_pooled():
    def reading(seed, digest):
        provenance = {"date": f"2027-01-0{seed + 1}", "inputs": {"table.csv": digest}}
        return [replace(record, provenance=provenance) for record in seeded("a", {seed: 0.5})]

    assert [
        table.seeds for table in tables_of(rows(reading(0, "old"), reading(1, "new"), reading(2, "new")))
    ] == [[1, 2]]


@pytest.mark.parametrize(
    ("old", "said"),
    [
        ({"model": "recency", "revision": 0}, "revision 0 of recency"),
        ({"model": "b", "revision": 0}, "revision 0 of b, which is now at 1"),
        ({"model": "c", "loop": LOOP_REVISION - 1}, "of the training loop"),
    ],
)
def test_rows_of_an_older_revision_say_so_in_a_table_of_their_own(old, said):
    shown = rows(
        records("a", around(0.6), loop=LOOP_REVISION),
        records("b", around(0.5)),
        records(accuracies=around(0.9), **old),
    )
    assert [(table.title, len(table.rows)) for table in tables_of(shown)] == [
        ("task on data", 2),
        ("task on data, older revision", 1),
    ]
    assert said in render(shown, "table")
    assert [row["older"] for row in json.loads(render(shown, "json"))] == [False, False, True]


def test_every_trained_model_has_the_one_loop_revision_that_tables_know():
    models = [spec.resolve() for spec in registry.specs("models")]
    trained = [model for model in models if hasattr(model, "loop_revision")]
    assert {(model.loop_revision, model.amplifies_rounding) for model in trained} == {(LOOP_REVISION, True)}


def test_the_overview_opens_with_the_default_protocol_though_a_variant_has_more_rows():
    variant = {"name": "task", "parameters": {"x": 1}, "revision": 1}
    varied = [
        replace(record, identity=replace(record.identity, task=variant))
        for model in "abc"
        for record in records(model, around(0.9), task="task:x=1")
    ]
    [task] = by_task(tables_of(rows(varied, records("a", around(0.5)))))
    assert [family.title for family in task.families] == ["task", "task:x=1"]
