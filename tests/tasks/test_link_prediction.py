import numpy as np
import pytest
from sklearn.metrics import accuracy_score, average_precision_score, roc_auc_score

from tests.generated import planted
from tests.linking import KINDS, Fixed, evaluate, linked, noise, random_links
from tests.spying import contents
from tnbench import Dataset, InvalidPrediction, Network, Unsuitable
from tnbench.tasks.link_prediction.task import LinkPrediction

TASK = LinkPrediction()


def cells_of(cells):
    return set(map(tuple, cells.tolist()))


@pytest.mark.parametrize("kind", KINDS)
def test_the_folds_test_every_link_once_with_a_non_link_each(kind):
    dataset = random_links([0.2, 0.3, 0, 0.2], kind)
    tests = [TASK.fold(dataset, index, 0).test for index in range(10)]
    for step in range(4):
        expected = linked(dataset.network, step) if step else set()
        links = [test.cells[(test.cells[:, 0] == step) & (test.labels == 1), 1:] for test in tests]
        assert sorted(map(tuple, np.concatenate(links).tolist())) == sorted(expected)
        assert np.ptp([len(part) for part in links]) <= 1
        assert [(test.cells[:, 0] == step).sum() for test in tests] == [2 * len(part) for part in links]


@pytest.mark.parametrize("kind", KINDS)
def test_metrics_are_pooled_and_agree_with_scikit_learn(kind):
    fold = TASK.fold(random_links([0.2, 0.4, 0, 0.2], kind), 3, 0)
    scores = evaluate(fold, Fixed(lambda past, pairs: noise(past, pairs, 5)))
    cells, labels = fold.test.cells, fold.test.labels
    answers = np.array([noise(fold.network.until(cell[0]), cell[None, 1:], 5)[0] for cell in cells])
    peers = {"auc": roc_auc_score, "ap": average_precision_score}
    for name, peer in (peers | {"accuracy": lambda y, p: accuracy_score(y, p > 0.5)}).items():
        assert scores.values[name] == pytest.approx(peer(labels, answers))
        first, last = (peer(labels[cells[:, 0] == t], answers[cells[:, 0] == t]) for t in (1, 3))
        assert scores.steps[name] == [None, pytest.approx(first), None, pytest.approx(last)]


@pytest.mark.parametrize("kind", KINDS)
def test_held_out_links_are_not_stored_in_either_direction(kind):
    dataset, model = random_links([0.3] * 3, kind), Fixed()
    fold = TASK.fold(dataset, 0, 0)
    evaluate(fold, model)
    held_out = cells_of(fold.test.cells) | cells_of(fold.valid.cells)
    assert not cells_of(fold.valid.cells) & cells_of(model.examples.train.cells)
    visible = cells_of(dataset.network.links()[0]) - held_out
    visible |= set() if dataset.network.directed else {(t, v, u) for t, u, v in visible}
    for network in [model.network, *(past for past, _ in model.questions)]:
        stored = {
            (t, u, v) for t, s in enumerate(network.snapshots) for u, v in zip(*s.tocoo().coords, strict=True)
        }
        assert stored == {cell for cell in visible if cell[0] < network.steps}
    assert [past.steps for past, _ in model.questions] == [1, 2]


def test_nothing_handed_over_depends_on_the_weights_of_held_out_links():
    dataset = random_links([0.3] * 3)
    cells, weights = dataset.network.links()
    test = cells_of(TASK.fold(dataset, 0, 0).test.cells)
    weights = np.where([tuple(cell) in test for cell in cells.tolist()], 77, weights)
    found = []
    for data in (dataset, Dataset(Network.from_cells(cells, weights, nodes=24, steps=3, counts=True))):
        evaluate(TASK.fold(data, 0, 0), model := Fixed())
        found.append(contents(model.network, model.network.features, model.examples, model.questions))
    assert found[0] == found[1]


def test_the_inner_fold_tests_on_validation_pairs_and_sees_neither_those_nor_the_test_links():
    fold = TASK.fold(random_links([0.3] * 4), 2, 0)
    inner = fold.inner()
    assert cells_of(inner.test.cells) == cells_of(fold.valid.cells)
    for hidden in (fold.test, inner.test, inner.valid):
        assert not inner.network.weights(hidden.cells).any()


def test_a_model_that_overwrites_its_inputs_changes_no_later_score():
    class Vandal:
        def fit_links(self, network, examples, rng):
            for array in (examples.train.cells, examples.valid.labels):
                array[:] = 0
            return lambda past, pairs: np.multiply(pairs, 0, out=pairs)[:, 0]

    dataset = random_links([0.3] * 3)
    fold = TASK.fold(dataset, 0, 0)
    evaluate(fold, Vandal())
    assert contents(fold) == contents(TASK.fold(dataset, 0, 0))


@pytest.mark.parametrize("value", [np.nan, np.inf, 1.5])
def test_an_answer_that_is_no_probability_fails_the_fold(value):
    with pytest.raises(InvalidPrediction):
        evaluate(
            TASK.fold(random_links([0.3] * 3), 0, 0), Fixed(lambda past, pairs: np.full(len(pairs), value))
        )


def test_complete_snapshots_have_missing_scores_and_nearly_complete_ones_a_mark():
    scores = evaluate(TASK.fold(random_links([1, 1]), 0, 0), Fixed())
    assert not scores.values
    assert set(scores.missing) == {"auc", "accuracy", "ap"}
    scores = evaluate(TASK.fold(random_links([1, 0.9]), 0, 0), Fixed())
    assert not scores.missing
    assert "fewer non-links" in scores.marks[0]


@pytest.mark.parametrize("densities", [[0.5], [0.5, 0.01]])
def test_too_few_steps_or_links_are_unsuitable(densities):
    with pytest.raises(Unsuitable):
        TASK.design(random_links(densities))


def test_a_period_that_the_data_barely_covers_is_not_scored():
    data = Dataset(planted(nodes=40, steps=5).network, partial=[4])
    assert set(LinkPrediction().fold(data, 0, 0).test.cells[:, 0]) == {1, 2, 3}
