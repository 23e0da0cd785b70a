import numpy as np
import pytest
from scipy.optimize import approx_fprime

from tests.generated import planted
from tests.linking import KINDS, evaluate, linked, possible_pairs, random_links
from tnbench import Dataset, Examples, Network
from tnbench.tasks.link_forecasting.task import LinkForecasting, training_data
from tnbench.tasks.link_prediction.task import LinkPrediction
from tnbench_simple.links import samples
from tnbench_simple.links.boosted import BoostedLinks
from tnbench_simple.links.features import PairFeatures
from tnbench_simple.links.heuristics import Katz
from tnbench_simple.links.loss import RankingLoss
from tnbench_simple.links.trees import Boosting, boost


def mrr(dataset, model):
    return evaluate(LinkForecasting().fold(dataset, 0, 0), model).values["mrr"]


def test_it_beats_katz_where_links_return_every_other_step():
    even, odd = random_links([0.05, 0.05], nodes=60).network.snapshots
    dataset = Dataset(Network([even, odd] * 4))
    assert mrr(dataset, BoostedLinks()) > 0.9 > 0.5 > mrr(dataset, Katz())


def test_it_reads_attributes_where_the_past_links_say_little():
    with_attributes = planted(nodes=200, steps=5, groups=10, degree=0.7, mixing=0.0, signal="both", noise=0.1)
    without = Dataset(Network(with_attributes.network.snapshots))
    assert mrr(with_attributes, BoostedLinks()) > mrr(without, BoostedLinks()) + 0.02


def test_with_nothing_to_train_on_it_ranks_as_katz_does():
    dataset = planted(nodes=80, steps=3)
    assert mrr(dataset, BoostedLinks()) == pytest.approx(mrr(dataset, Katz(hops=3)), abs=1e-3)


def test_the_gradient_is_that_of_the_loss():
    rng = np.random.default_rng(0)
    loss = RankingLoss(
        np.array([0, 0, 1, 2]), rng.integers(2, size=9), *(1 + rng.random(n) for n in (4, 9, 3))
    )
    scores = rng.normal(size=16)
    assert loss(scores)[1] == pytest.approx(approx_fprime(scores, lambda x: loss(x)[0]), abs=1e-5)


def test_trees_fit_an_interaction_that_no_linear_model_can():
    rng = np.random.default_rng(0)
    features = rng.integers(4, size=(10, 9000)).astype(np.float32)
    target = 1.0 * (features[2] > 1) * (features[7] > 0) - (features[4] == 2)
    seen, unseen = np.split(features, [6000], axis=1)
    forest = boost(
        seen.copy(),
        np.zeros(6000),
        lambda scores: (scores - target[:6000], np.ones(6000)),
        Boosting(300, 3, 0.5),
        rng,
    )
    assert np.mean((forest(unseen.copy()) - target[6000:]) ** 2) < 0.02 * target.var()


@pytest.mark.parametrize("kind", ["undirected", "bipartite"])
def test_an_undirected_pair_has_the_same_features_in_both_orders(kind):
    past = random_links([0.05] * 3, kind).network
    describe, pairs = PairFeatures(past), np.array(possible_pairs(past))
    assert describe(pairs) == pytest.approx(describe(pairs[:, ::-1]), abs=1e-5)


def test_nodes_without_a_past_tie_whatever_their_numbers():
    cells = planted(nodes=40, steps=5).network.links()[0] * [1, 2, 2]
    fold = LinkForecasting().fold(Dataset(Network.from_cells(cells, nodes=80, steps=5)), 0, 0)
    predict = BoostedLinks().fit_links(*training_data(fold.past, 0), np.random.default_rng(0))
    assert not np.ptp(predict.rows(fold.network.until(4), np.arange(0, 80, 2))[:, 1::2], axis=1).any()


@pytest.mark.parametrize("kind", KINDS)
def test_negatives_are_known_non_links_whose_weights_stand_for_all_of_them(kind, monkeypatch):
    class Ends(PairFeatures):
        def __call__(self, pairs):
            return pairs.T

    monkeypatch.setattr(samples, "PairFeatures", Ends)
    dataset = random_links([0.1, 0.1], kind, nodes=70)
    fold = LinkPrediction().fold(dataset, 0, 0)
    examples = Examples(fold.train, fold.valid, fold.valid.cells)
    pairs, loss = samples.draw_sample(fold.network, examples, np.random.default_rng(0))
    links, negatives, _ = np.split(pairs.T, np.cumsum([len(loss.link_groups), len(loss.negative_groups)]))
    free = set(possible_pairs(fold.network)) - linked(fold.network, 1)
    free -= {(u, v) for _, u, v in fold.valid.cells.tolist()}
    free |= set() if fold.network.directed else {(v, u) for u, v in free}
    assert set(map(tuple, negatives.tolist())) <= free
    sources = set(links[:, 0])
    assert loss.negative_weights.sum() == pytest.approx(sum(u in sources for u, _ in free), rel=0.1)


@pytest.mark.parametrize("settings", [{"trees": 0, "depth": 3}, {"depth": 9}])
def test_a_setting_that_cannot_work_is_an_error(settings):
    with pytest.raises(ValueError, match="depth"):
        BoostedLinks(**settings)
