import pytest

from tnbench import Comparison, Suite
from tnbench.core.errors import InputError
from tnbench.registry.components import choose
from tnbench.runner.plan import Request, make_plan
from tnbench.runner.suites import selected

NODES, EVENTS = "node-classification", "event-forecasting"
SUITE = Suite(
    tuple(
        Comparison(task, (name,), ())
        for name, task in {
            "all": NODES,
            "scarce": f"{NODES}:labels=0.1",
            "ours": EVENTS,
            "dyglib": f"{EVENTS}:protocol=dyglib",
        }.items()
    )
)


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        (NODES, {"all": NODES, "scarce": f"{NODES}:labels=0.1"}),
        (f"{NODES}:labels=0.10", {"scarce": f"{NODES}:labels=0.1"}),
        (f"{NODES}:folds=3", {"all": f"{NODES}:folds=3", "scarce": f"{NODES}:labels=0.1,folds=3"}),
        (f"{NODES}:labels=0.5", dict.fromkeys(["all", "scarce"], f"{NODES}:labels=0.5")),
        (f"{EVENTS}:protocol=default", {"ours": EVENTS}),
        (
            f"{EVENTS}:protocol=dyglib,negatives=historical",
            {"dyglib": f"{EVENTS}:protocol=dyglib,negatives=historical"},
        ),
    ],
)
def test_a_task_selects_comparisons_and_changes_only_the_parameters_that_it_names(asked, expected):
    found = selected(SUITE, [choose("tasks", asked)])
    assert {comparison.datasets[0]: task.label for task, comparison in found} == expected


def test_a_task_that_the_suite_lacks_is_refused():
    with pytest.raises(InputError, match="the suite has no clustering"):
        list(selected(SUITE, [choose("tasks", "clustering")]))


def test_a_part_of_a_suite_plans_the_same_rows_as_the_whole():
    def rows(**request):
        plan = make_plan(Request("small", datasets=["planted:nodes=100"], models=["majority"], **request))
        return [row.identity for row in plan.rows]

    assert rows(tasks=[NODES]) == rows()
    assert rows()[0].task["parameters"]["labels"] == 0.1
