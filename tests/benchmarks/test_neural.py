"""Training epochs beside plain implementations, on one thread as in a job."""

import numpy as np
import pytest
import torch

from tests.benchmarks.measure import in_fresh_process, report_memory, report_ratio, seconds
from tests.generated import graph_of, planted
from tests.plugins.baselines.peers import Peer
from tests.plugins.trrn.oracle import gumbel_noise, oracle, sparse_transitions, sparse_walks
from tnbench.data.loading import load_data
from tnbench.neural import Encoding, layers
from tnbench.neural.encoding import encode
from tnbench.neural.nodes import NodeClassifier
from tnbench.neural.training import Trainer, shuffled
from tnbench.registry.components import choose
from tnbench.runner.workers import reuse_memory

# The TRRN paper's Table 2, whose edges are the adjacency's non-zeros.
SHAPES = {
    "DBLP5": {"nodes": 6606, "steps": 10, "attributes": 100, "groups": 5, "degree": 42815 / 66060},
    "Task-fMRI": {"nodes": 5000, "steps": 12, "attributes": 20, "groups": 10, "degree": 1955488 / 60000},
    "Epinions": {"nodes": 16025, "steps": 11, "attributes": 20, "groups": 10, "degree": 1144258 / 176275},
}
PLAIN = "dropout=0,node_dropout=0"


def epoch_of(encoder, graph, dataset, model):
    torch.set_num_threads(1)
    reuse_memory()  # as a worker does
    classifier = NodeClassifier(encoder, graph, len(dataset.classes), model.readout)
    labels = graph.tensor(dataset.labels)
    batches = shuffled(graph.nodes, model, graph.device)
    return Trainer(
        classifier, model, batches, lambda nodes: classifier.loss(model, nodes, labels[nodes])
    ).epoch


@torch.no_grad()
def assert_same_embeddings(ours, peer, graph):
    """Rounding can tip one of TRRN's routers, so one node in a thousand may differ."""
    first, second = (
        encode(each.eval(), graph, torch.arange(graph.nodes)).embeddings[-1] for each in (ours, peer)
    )
    assert torch.isclose(first, second, atol=1e-3).all(dim=1).float().mean() > 0.999


class PlainTrrn(torch.nn.Module):
    """The equations in plain torch, with nodes on the first axis and the walks as sparse products."""

    def __init__(self, encoder, graph):
        super().__init__()
        self.encoder = encoder
        self.walks = [
            [matrix.to(graph.device) for matrix in pair] for pair in sparse_transitions(graph.network)
        ]

    def forward(self, graph, nodes):
        topology = sparse_walks(self.walks, self.encoder.topology_weight()).index_select(1, nodes)
        noise = gumbel_noise(graph.steps, len(nodes), 4, device=graph.device) if self.training else None
        return Encoding(
            *oracle(self.encoder, topology, graph.features.index_select(1, nodes), noise, last=True)
        )


@pytest.mark.parametrize("shape", ["DBLP5", "Task-fMRI"])
def test_a_trrn_epoch(shape):
    dataset = planted(**SHAPES[shape], signal="both")
    graph = graph_of(dataset.network)
    for batches, size in [("one batch", graph.nodes), ("the default batches", "none")]:
        model = choose("models", f"trrn:{PLAIN},batch_size={size}").instance
        ours, plain = model.encoder(graph), PlainTrrn(model.encoder(graph), graph)
        plain.encoder.load_state_dict(ours.state_dict())
        assert_same_embeddings(ours, plain, graph)
        times = seconds(*(epoch_of(encoder, graph, dataset, model) for encoder in (ours, plain)), repeats=3)
        report_ratio(
            f"TRRN epoch, {shape}'s shape, {batches}, against plain torch with sparse walks", *times, 3
        )


def one_epoch_at_epinions():
    dataset, model = planted(**SHAPES["Epinions"]), choose("models", "trrn").instance
    graph = graph_of(dataset.network)
    return epoch_of(model.encoder(graph), graph, dataset, model)()


def test_trrn_s_memory():
    loss, peak = in_fresh_process(one_epoch_at_epinions)
    assert loss < 1.1 * np.log(SHAPES["Epinions"]["groups"])
    report_memory("TRRN epoch, Epinions' shape", peak, 2)


@pytest.mark.parametrize("data", ["pubmed-core", "planted:nodes=5000,steps=12,degree=20,attributes=20"])
@pytest.mark.parametrize("name", ["gcn", "gat", "graphsage"])
def test_a_graph_network_s_epoch(name, data):
    dataset, model = load_data(data).dataset, choose("models", name).instance
    graph = graph_of(dataset.network)
    ours = model.encoder(graph)
    peer = Peer(name, ours, graph, model.dropout)
    assert_same_embeddings(ours, peer, graph)
    epochs = [epoch_of(encoder, graph, dataset, model) for encoder in (ours, peer)]
    report_ratio(f"{name} epoch, {data}, against torch-geometric", *seconds(*epochs, repeats=3), 2)


@pytest.mark.skipif(not layers._ONEDNN, reason="this torch or processor has no such operation")
def test_onednn_s_products_are_worth_their_code(monkeypatch):
    dataset, model = load_data("pubmed-core").dataset, choose("models", "gcn:dropout=0").instance
    graph, losses = graph_of(dataset.network), {}

    def epoch_with(onednn):
        torch.manual_seed(0)
        epoch = epoch_of(model.encoder(graph), graph, dataset, model)
        return lambda: monkeypatch.setattr(layers, "_ONEDNN", onednn) or losses.update({onednn: epoch()})

    report_ratio(
        "gcn epoch, pubmed-core, against torch's default products",
        *seconds(*map(epoch_with, [True, False])),
        1.1,
    )
    assert losses[True] == pytest.approx(losses[False], rel=1e-3)


def test_a_trrn_forecast_on_collegemsg():
    task, dataset = choose("tasks", "link-forecasting").instance, load_data("collegemsg").dataset.anonymous()
    folds = [task.fold(dataset, index, 0) for index in range(task.design(dataset).folds)]
    torch.set_num_threads(1)
    reuse_memory()
    for name in ("trrn", "trrn:decoder=history"):
        model, scores = choose("models", name).instance, []

        def run(model=model, scores=scores):
            scores.extend(fold.evaluate(model, np.random.default_rng(0)).values for fold in folds)

        [total] = seconds(run, repeats=1, warm_up=False)
        mrr = 100 * np.mean([values["mrr"] for values in scores])
        assert np.mean([values["auc"] for values in scores]) > 0.7
        print(
            f"\n{name} on collegemsg: {total / len(folds):.1f} s a fold for MRR {mrr:.1f} (target: 11 s, and 20)"
        )
