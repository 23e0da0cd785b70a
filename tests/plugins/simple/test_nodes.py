import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge

from tnbench import Dataset, Labelled, Network
from tnbench.graphs import standardised
from tnbench.tasks.node_classification.task import NodeClassification
from tnbench_datasets.planted import Planted
from tnbench_simple.nodes import stacking
from tnbench_simple.nodes.classical import LabelPropagation, Logistic
from tnbench_simple.nodes.learner import affordable_steps
from tnbench_simple.nodes.propagate import Propagate

DATA = Planted(nodes=80, signal="both", mixing=0.6).load()
KNOWN = Labelled(np.arange(60), DATA.labels[:60], 4)


def test_label_propagation_reaches_the_closed_form():
    links = sum(DATA.network.snapshots).toarray()
    scale = links.sum(axis=1) ** -0.5
    seeds = np.eye(4)[DATA.labels] * (np.arange(80) < 60)[:, None]
    scores = np.linalg.solve(np.eye(80) - 0.6 * scale[:, None] * links * scale, seeds)
    predict = LabelPropagation(alpha=0.6, hops=60).fit_nodes(DATA.network, KNOWN, KNOWN, None)
    assert np.allclose(predict(np.arange(80)), scores / scores.sum(axis=1, keepdims=True))


def test_a_node_s_own_label_does_not_flow_back_into_its_features(monkeypatch):
    monkeypatch.setattr(
        stacking, "_PENALTIES", [0.1]
    )  # the choice of penalty is the one thing all labels share
    labels = KNOWN.labels.copy()
    labels[7] = (labels[7] + 1) % 4
    before, after = (
        np.stack(Propagate().members(DATA.network, known, np.random.default_rng(0)))
        for known in (KNOWN, Labelled(KNOWN.nodes, labels, 4))
    )
    assert np.allclose(before[:, 7], after[:, 7], atol=1e-3)
    assert (np.abs(before - after).max(axis=(1, 2)) > 0.001).all()


def test_ridge_members_equal_refitting_without_the_node(monkeypatch):
    monkeypatch.setattr(stacking, "_PENALTIES", [0.1])
    table = np.random.default_rng(0).normal(size=(80, 5)).astype(np.float32)
    full = np.column_stack([table, np.full(80, np.sqrt(np.square(table).mean()))])
    ridge = Ridge(0.1 * np.square(full[:60]).sum() / 6, fit_intercept=False)
    members, targets = stacking.ridge_member(table, KNOWN), np.eye(4)[KNOWN.labels] - 0.25
    assert members[0] == pytest.approx(ridge.fit(full[1:60], targets[1:]).predict(full[:1])[0], abs=1e-4)
    assert members[70] == pytest.approx(ridge.fit(full[:60], targets).predict(full[70:71])[0], abs=1e-4)


def test_propagate_learns_that_unlike_nodes_link():
    rng = np.random.default_rng(0)
    labels, pairs = np.arange(300) % 2, rng.integers(300, size=(2500, 2))
    pairs = pairs[labels[pairs[:, 0]] != labels[pairs[:, 1]]]
    network = Network.from_cells(
        np.column_stack([rng.integers(3, size=len(pairs)), pairs]), nodes=300, steps=3
    )
    fold = NodeClassification().fold(Dataset(network, labels), 0, 0)
    assert fold.evaluate(Propagate(), rng).values["accuracy"] > 0.95


def test_propagate_reads_a_class_that_shows_only_in_a_node_s_own_last_step():
    """Each node is active at three steps of its own, and links to its class only at the last. Summed or decayed
    snapshots cannot tell which links those were."""
    rng = np.random.default_rng(0)
    labels, starts, hubs = np.arange(660) % 3, rng.integers(20, size=600), np.arange(600, 660).reshape(-1, 3)
    cells = [
        (start + age, node, hubs[rng.integers(20), labels[node] if age == 2 else rng.integers(3)])
        for node, start in enumerate(starts)
        for age in range(3)
    ]
    network = Network.from_cells(cells, nodes=660, steps=22)
    train, test = (Labelled(nodes, labels[nodes], 3) for nodes in (np.arange(200, 660), np.arange(200)))
    none = Labelled(train.nodes[:0], train.labels[:0], 3)
    timed, static = (
        (model.fit_nodes(network, train, none, rng)(test.nodes).argmax(axis=1) == test.labels).mean()
        for model in (Propagate(), LabelPropagation())
    )
    assert static < 0.8 < 0.93 < timed


@pytest.mark.filterwarnings("error::FutureWarning")
def test_logistic_is_scikit_learn_s_with_that_penalty_and_gets_no_warning_from_it():
    table = np.concatenate(standardised(DATA.network.features), axis=1)
    expected = LogisticRegression(C=0.01).fit(table[:60], KNOWN.labels).predict_proba(table)
    assert Logistic(l2=100).fit_nodes(DATA.network, KNOWN, KNOWN, None)(np.arange(80)) == pytest.approx(
        expected, abs=0.01
    )


def test_a_wide_network_s_attributes_are_derived_for_few_steps_that_end_with_the_last():
    cells = np.column_stack([np.arange(3000) % 100, np.arange(3000), np.arange(3000) + 1])
    assert affordable_steps(Network.from_cells(cells, nodes=20_000, steps=100)).tolist() == [32, 65, 99]
    assert affordable_steps(Network.from_cells(cells[:300], nodes=400, steps=100)).tolist() == [*range(100)]
