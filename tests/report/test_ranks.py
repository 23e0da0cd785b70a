from itertools import permutations, product

import numpy as np
import pytest
from scipy import stats

from tests.report.made import around, records, rows
from tnbench.report.ranks import critical_difference, friedman, rankings_of, ranks_of
from tnbench.report.significance import LEVEL
from tnbench.report.tables import tables_of


def test_ranks_and_statistic_agree_with_scipy_under_ties():
    for losses in np.random.default_rng(0).integers(0, 4, (5, 6, 4)).astype(float):
        assert np.array_equal(ranks_of(losses), stats.rankdata(losses, axis=1))
        assert friedman(ranks_of(losses))[0] == pytest.approx(stats.friedmanchisquare(*losses.T).statistic)


def test_p_value_nears_scipys_on_many_data_sets():
    losses = np.random.default_rng(0).normal([0, 0, 0.2, 0.4, 0], 1, (40, 5))
    assert friedman(ranks_of(losses))[1] == pytest.approx(
        stats.friedmanchisquare(*losses.T).pvalue, abs=0.015
    )


@pytest.mark.parametrize(("models", "datasets"), [(2, 4), (2, 7), (3, 3), (3, 4), (4, 3)])
def test_p_values_are_the_exact_ones_and_hold_the_level(models, datasets):
    """Equal models make every arrangement of ranks equally likely, so all can be listed."""
    arrangements = np.array(list(product(permutations(range(1, models + 1)), repeat=datasets)), float)
    spreads = (arrangements.sum(axis=1) ** 2).sum(axis=1)
    size = 0
    for spread, index, count in zip(*np.unique(spreads, return_index=True, return_counts=True), strict=True):
        p_value = friedman(arrangements[index])[1]
        assert p_value == pytest.approx(np.mean(spreads >= spread), abs=0.015)
        size += (p_value <= LEVEL) * count / len(spreads)
    assert size <= LEVEL


def test_models_that_always_tie_do_not_differ():
    assert friedman(ranks_of(np.zeros((3, 4)))) == (0, 1)


@pytest.mark.parametrize("models", [2, 3, 10, 40])
def test_critical_difference_agrees_with_scipy(models):
    quantile = stats.studentized_range.ppf(1 - LEVEL, models, np.inf) / np.sqrt(2)
    assert critical_difference(models, 7) == pytest.approx(quantile * np.sqrt(models * (models + 1) / 42))


def block(means, datasets, **identity):
    return [
        records(model, around(mean), name, **identity) for name in datasets for model, mean in means.items()
    ]


def test_only_complete_rows_count():
    unfinished = [records("c", around(0.99), "x"), records("c", around(0.99)[:3], "y")]
    [ranking] = rankings_of(tables_of(rows(*block({"a": 0.5, "b": 0.9}, "xy"), *unfinished)))
    assert (ranking.models, ranking.means.tolist(), ranking.left_out) == (["b", "a"], [1, 2], ["c"])


def test_models_with_few_data_sets_get_a_ranking_of_their_own():
    found = rankings_of(tables_of(rows(*block({"a": 0.5, "b": 0.9}, "vwxyz"), *block({"slow": 0.7}, "xy"))))
    assert [(each.models, len(each.tables)) for each in found] == [(["b", "a"], 5), (["b", "slow", "a"], 2)]


@pytest.mark.parametrize("other", [{"seed": 1}, {"tune": 5}, {"task": "another"}])
def test_settings_never_share_a_ranking(other):
    means = {"a": 0.5, "b": 0.9}
    assert not rankings_of(tables_of(rows(*block(means, "x"), *block(means, "y", **other))))


def test_groups_join_neighbours_within_the_critical_difference():
    [ranking] = rankings_of(tables_of(rows(*block({"a": 0.9, "b": 0.8, "c": 0.7, "d": 0.6}, "stuvwxyz"))))
    assert 1 < ranking.critical_difference < 2
    assert ranking.groups == [(0, 1), (1, 2), (2, 3)]
