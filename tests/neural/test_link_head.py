from dataclasses import dataclass, replace
from pathlib import Path

import cloudpickle
import numpy as np
import pytest
import torch

from tests.generated import graph_of, planted
from tests.linking import KINDS, Fixed, evaluate, possible_pairs, random_links
from tnbench import Dataset, Network, Unsuitable
from tnbench.checks import assert_conforms
from tnbench.core.context import JobContext, entered
from tnbench.neural import Decoder, NeuralModel, candidates
from tnbench.registry.components import choose
from tnbench.tasks.link_forecasting.task import ForecastFold, LinkForecasting, training_data
from tnbench.tasks.link_prediction.task import LinkPrediction
from tnbench.tasks.node_classification.task import NodeClassification
from tnbench_trrn.models import TRRN


class Pointwise(torch.nn.Module):
    def __init__(self, graph):
        super().__init__()
        self.layer, self.steps_seen = torch.nn.Linear(graph.features.shape[-1], 16), []

    def forward(self, graph, nodes):
        self.steps_seen.append(graph.steps)
        return graph.project(self.layer, nodes).tanh()


@dataclass(frozen=True)
class Small(NeuralModel):
    def encoder(self, graph):
        return Pointwise(graph)


def fitted(dataset, **settings):
    fold = LinkForecasting().fold(dataset, 0, 0)
    network = fold.network.until(fold.step - 1)
    predict = Small(**settings).fit_links(
        network, training_data(fold.past, fold.seed)[1], np.random.default_rng(0)
    )
    return predict, fold.network.until(fold.step)


@pytest.mark.parametrize("task", [LinkPrediction(), LinkForecasting()])
@pytest.mark.parametrize("kind", [{}, {"directed": True}, {"left": 50}])
def test_it_learns_planted_groups(task, kind):
    dataset = planted(nodes=120, steps=5, mixing=0.0, signal="both", noise=0.2, **kind)
    assert evaluate(task.fold(dataset, 0, 0), Small(epochs=6)).values["auc"] > 0.8


def test_a_step_is_scored_from_the_one_before_and_in_its_direction():
    # At each step the nodes that were marked at the step before link to all the others.
    marked = np.random.default_rng(0).random((8, 30)) < 0.3
    snapshots = [np.outer(before, ~before) for before in np.roll(marked, 1, axis=0)]
    dataset = Dataset(Network(snapshots, marked[:, :, None], directed=True))
    values = evaluate(LinkPrediction().fold(dataset, 0, 0), Small(epochs=6)).values
    assert min(values["auc"], values["accuracy"]) > 0.98


@pytest.mark.parametrize("kind", KINDS)
def test_rows_equal_pairs_and_a_past_is_encoded_once(kind):
    predict, past = fitted(random_links([0.2] * 5, kind), epochs=3)
    pairs = np.array(possible_pairs(past))
    rows = predict.rows(past, np.arange(past.nodes))
    assert rows[pairs[:, 0], pairs[:, 1]] == pytest.approx(predict(past, pairs), abs=1e-4)
    assert np.allclose(rows, rows.T, atol=1e-3) != past.directed
    assert predict.encoder.steps_seen.count(past.steps) == 1
    assert (predict.graph.steps, len(predict.history["epoch"])) == (past.steps - 1, 3)


def test_encoding_in_batches_changes_no_forecast():
    dataset, sources = random_links([0.2] * 5), np.arange(24)
    (whole, past), (parts, _) = fitted(dataset, epochs=3), fitted(dataset, epochs=3, batch_size=7)
    assert whole.rows(past, sources) == pytest.approx(parts.rows(past, sources), abs=1e-3)


@pytest.mark.parametrize(("task", "metric"), [(LinkPrediction(), "auc"), (LinkForecasting(), "mrr")])
@pytest.mark.parametrize("loss", ["auto", "softmax", "binary"])
def test_it_stops_on_the_task_s_metric_and_by_default_trains_for_it(task, metric, loss):
    kinds = set()

    class Noting(Small):
        def link_loss(self, scores):
            kinds.add(scores.per_source)
            return super().link_loss(scores)

    with entered(JobContext()) as job:
        evaluate(task.fold(random_links([0.2] * 5), 0, 0), Noting(epochs=1, loss=loss))
    assert list(job.facts["curve"]) == ["epoch", "training_loss", f"validation_{metric}"]
    assert kinds == {loss == "softmax" or (loss, metric) == ("auto", "mrr")}


@pytest.mark.parametrize("recent_steps", [None, 2])
@pytest.mark.parametrize("kind", KINDS)
def test_the_validation_mrr_is_what_the_task_gives_for_that_step(kind, recent_steps):
    dataset = random_links([0.2] * 6, kind)
    predict, past = fitted(dataset, epochs=3, decoder="history", recent_steps=recent_steps)
    expected = evaluate(ForecastFold(past, 0), Fixed(predict)).values["mrr"]
    assert max(predict.history["validation_mrr"]) == pytest.approx(expected, abs=2e-3)


def test_with_recent_steps_the_encoder_reads_no_more_and_attributes_still_tell_of_the_rest():
    predict, past = fitted(random_links([0.2] * 12), epochs=2, recent_steps=3)
    predict(past, np.array([[0, 1]]))
    assert max(predict.encoder.steps_seen) == 3
    graph = graph_of(past)
    torch.testing.assert_close(graph.window(2, 7).window(1, 3).features, graph.features[3:5])


@pytest.mark.parametrize("model", ["gcn:decoder=history", "history"])
def test_the_history_decoder_learns_a_rhythm_that_recency_gets_wrong(model):
    """Each pair links at every other step, so the latest partners are the ones that do not come next."""
    pairs = np.random.default_rng(0).integers(60, size=(2, 60, 2))
    network = Network.from_cells([(t, *pair) for t in range(9) for pair in pairs[t % 2]], nodes=60, steps=9)
    fold = LinkForecasting().fold(Dataset(network), 0, 0)
    learned, recency = (
        evaluate(fold, choose("models", name).instance).values["mrr"] for name in (model, "recency")
    )
    assert (learned > 0.95, recency < 0.6) == (True, True)


def test_a_sampled_softmax_learns_planted_groups(monkeypatch):
    monkeypatch.setattr(candidates, "ALL_CANDIDATES", 0)
    monkeypatch.setattr(candidates, "SAMPLED_LINKS", 20)
    monkeypatch.setattr(candidates, "UNIFORM", 20)
    dataset = planted(nodes=300, steps=5, mixing=0.0, signal="both", noise=0.2)
    assert evaluate(LinkForecasting().fold(dataset, 0, 0), Small(epochs=4)).values["auc"] > 0.8


class Lopsided(Decoder):
    def __init__(self, size):
        super().__init__()
        self.matrix = torch.nn.Linear(size, size)

    def forward(self, sources, targets, pairs):
        return (self.matrix(sources) * targets).sum(dim=-1)


@dataclass(frozen=True)
class OwnDecoder(Small):
    def link_decoder(self, graph, size):
        return Lopsided(size)


@pytest.mark.parametrize(
    "model", [OwnDecoder(), Small(decoder="mlp"), Small(decoder="history", recent_steps=2)]
)
def test_every_kind_of_decoder_passes_the_exported_checks(model):
    """Among them: rows equal pairs from both ends of an undirected link, and no later step is read."""
    assert_conforms(replace(model, epochs=1))


@pytest.mark.parametrize("task", [LinkForecasting(), NodeClassification()])
def test_an_extra_loss_term_sees_every_step_and_steers_training(task):
    seen = []

    class Smooth(TRRN):
        def extra_loss(self, graph, nodes, embeddings):
            seen.append(embeddings.diff(dim=0).square().mean())
            return 1000 * seen[-1]

    evaluate(
        task.fold(planted(nodes=60, steps=6), 0, 0), Smooth(epochs=3 if task.method == "fit_links" else 30)
    )
    assert 0 < seen[-1] < seen[0] / 3


def test_a_trained_predictor_survives_pickling():
    predict, past = fitted(random_links([0.2] * 5), epochs=1, decoder="history")
    pairs = np.array(possible_pairs(past))
    expected = predict(past, pairs)
    assert np.array_equal(cloudpickle.loads(cloudpickle.dumps(predict))(past, pairs), expected)


def test_it_is_skipped_where_no_step_can_be_trained_on():
    with pytest.raises(Unsuitable):
        fitted(random_links([0.2] * 3))


def test_the_manual_s_decoder_and_losses_conform_and_learn(cli, tmp_path):
    page = (Path(__file__).parents[2] / "docs/neural-models.md").read_text("utf-8")
    (tmp_path / "margin.py").write_text(page.split('title="margin.py"\n')[1].split("```")[0])
    cli("check", "margin.py:Margin")
    model, data = choose("models", "margin.py:Margin:epochs=4").instance, planted(nodes=100, mixing=0.0)
    assert evaluate(LinkForecasting().fold(data, 0, 0), model).values["auc"] > 0.8
