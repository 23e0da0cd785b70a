"""The recurrent encoders, against plain transcriptions in torch's and torch-geometric's own layers."""

import numpy as np
import pytest
import torch
from torch import nn
from torch_geometric.nn import ChebConv
from torch_geometric.utils import from_scipy_sparse_matrix

from tests.generated import graph_of, planted
from tnbench import Dataset, Network
from tnbench.graphs import transitions
from tnbench.neural.encoding import encode
from tnbench.registry.components import choose
from tnbench.tasks.node_classification.task import NodeClassification
from tnbench_baselines.gclstm import PACE
from tnbench_baselines.neighbourhoods import convolution
from tnbench_baselines.recurrent import Gru

NETWORK = planted(nodes=40, steps=4, degree=2, attributes=5).network
NODES = torch.tensor([31, 2, 17, 8])


def encoder_of(name, network=NETWORK):
    torch.manual_seed(0)
    graph = graph_of(network)
    encoder = choose("models", name).instance.encoder(graph).eval()
    for weight in encoder.parameters():
        weight.data += 0.1 * torch.randn_like(weight)
    return encoder, graph


def torch_s_gru(ours):
    theirs = nn.GRU(ours.inputs.in_features, ours.hidden.in_features)
    theirs.weight_ih_l0, theirs.bias_ih_l0 = ours.inputs.weight, ours.inputs.bias
    theirs.weight_hh_l0, theirs.bias_hh_l0 = ours.hidden.weight, ours.hidden.bias
    return theirs


@pytest.mark.parametrize("nodes", [7, 600])
def test_the_gru_and_its_gradients_equal_torch_s(nodes):
    torch.manual_seed(0)
    ours, inputs, probe = Gru(5, 32), torch.randn(4, nodes, 5, requires_grad=True), torch.randn(4, nodes, 32)
    results = [
        (states, *torch.autograd.grad(states, [inputs, *ours.parameters()], probe))
        for states in (ours(inputs), torch_s_gru(ours)(inputs)[0])
    ]
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("variant", ["h", "o"])
def test_evolvegcn_is_a_convolution_with_each_step_s_own_weights(variant):
    encoder, graph = encoder_of(f"evolvegcn:variant={variant},hidden=6,size=7")
    blocks = torch.tensor(convolution(graph).toarray()).float().view(4, 40, 4, 40)
    adjacency = torch.stack([blocks[step, :, step] for step in range(4)])
    first = torch.stack(encoder.first(graph.features))
    hidden = nn.functional.leaky_relu(adjacency @ graph.features @ first.mT, 0.2)
    expected = adjacency @ hidden @ torch.stack(encoder.second(hidden)).mT
    torch.testing.assert_close(encoder(graph, NODES), expected[:, NODES])


@pytest.mark.parametrize("variant", ["h", "o"])
def test_evolvegcn_s_weights_evolve_and_training_teaches_them_how(variant):
    """Every step is the same here, so embeddings can differ between steps only by the weights."""
    data = planted(nodes=60, steps=1, signal="both")
    network = Network([data.network.snapshots[0]] * 4, data.network.attributes[0])
    fold = NodeClassification().fold(Dataset(network, data.labels), 0, 0)
    fits = [
        choose("models", f"evolvegcn:variant={variant},weight_decay=0,epochs={epochs}").instance.fit_nodes(
            network, fold.train, fold.valid, np.random.default_rng(0)
        )
        for epochs in (1, 10)
    ]
    encoder, graph = fits[1].encoder, fits[1].graph
    for values in (torch.stack(encoder.first(graph.features)), encoder(graph, NODES)):
        assert (values.diff(dim=0).flatten(1).norm(dim=1) > 0.01 * values[0].norm()).all()
    assert not torch.allclose(*(fit.encoder.first.cell.weight_hh for fit in fits), atol=1e-3)
    other = graph.features.clone()
    other[0] *= -1
    reads_the_graph = not torch.equal(encoder.first(other)[-1], encoder.first(graph.features)[-1])
    assert reads_the_graph == (variant == "h")


def test_roland_updates_every_layer_s_state_snapshot_by_snapshot():
    encoder, graph = encoder_of("roland:size=6")
    states, expected = [None, None], []
    for features, snapshot in zip(graph.features, NETWORK.symmetric("log1p"), strict=True):
        below, mean = encoder.prepare(features), torch.tensor(transitions(snapshot).toarray()).float()
        for level, layer in enumerate(encoder.layers):
            message = layer.norm(layer.mix(torch.cat([below, mean @ below], dim=1))).relu()
            [below], states[level] = torch_s_gru(layer.update)(message[None], states[level])
        expected.append(below[NODES])
    torch.testing.assert_close(encoder(graph, NODES), torch.stack(expected))


def test_gclstm_equals_an_lstm_with_torch_geometric_s_chebyshev_filters():
    encoder, graph = encoder_of("gclstm:size=6")
    gates, carry = (ChebConv(6, size, K=3, bias=False) for size in (24, 6))
    for conv, weight in [
        (gates, encoder.gates.weight),
        (carry, PACE * encoder.carry.weight + torch.eye(6, 18)),
    ]:
        for linear, part in zip(conv.lins, weight.chunk(3, dim=1), strict=True):
            linear.weight.data = part.detach()
    state, cell, expected = torch.zeros(40, 6), torch.zeros(40, 6), []
    for features, snapshot in zip(graph.features, NETWORK.symmetric("log1p"), strict=True):
        index, weights = from_scipy_sparse_matrix(snapshot.astype("float32"))
        edges = {"edge_index": index, "edge_weight": weights, "lambda_max": 2.0}
        forget, admit, emit, candidate = (encoder.inputs(features) + gates(state, **edges)).chunk(4, dim=1)
        cell = forget.sigmoid() * carry(cell, **edges) + admit.sigmoid() * candidate.tanh()
        state = emit.sigmoid() * cell.tanh()
        expected.append(state[NODES])
    torch.testing.assert_close(encoder(graph, NODES), torch.stack(expected))


@pytest.mark.parametrize(("fixed", "degree"), [(False, 2), (True, 2), (False, 16)])
@pytest.mark.parametrize(
    "name", ["gcn", "gat", "graphsage", "star", "star:hops=3", "dysat", "evolvegcn", "roland"]
)
def test_a_few_nodes_get_the_embeddings_that_they_have_among_all(name, fixed, degree):
    network = planted(nodes=40, steps=4, degree=degree, attributes=5).network
    encoder, graph = encoder_of(name, Network(network.snapshots, network.attributes[0]) if fixed else network)
    few, everyone = (encode(encoder, graph, nodes).embeddings for nodes in (NODES, torch.arange(40)))
    torch.testing.assert_close(few, everyone[:, NODES])
