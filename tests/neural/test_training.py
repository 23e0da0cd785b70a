import json
from unittest import mock

import numpy as np
import pytest
import torch
from scipy import sparse
from torch import nn

from tests.generated import planted
from tnbench import InputError, Metric, Network
from tnbench.core.context import JobContext, entered
from tnbench.core.scores import CAPPED
from tnbench.neural import Dropout, Graph, SparseMatrix, devices, product, seeded
from tnbench.neural.nodes import NodeClassifier
from tnbench.neural.training import STORED_EPOCHS, Training, shuffled, train
from tnbench.registry.components import choose
from tnbench_baselines.convolutions import GcnEncoder


def one_batch():
    return [(torch.zeros(1),)]


def test_training_stops_after_its_patience_and_keeps_the_best_weights():
    module, seen = nn.Linear(1, 1), []
    losses = iter([3.0, 1.0, 2.0, 2.0, 2.0, 2.0, 0.0])

    def validation_loss():
        seen.append(module.weight.item())
        return next(losses)

    history = train(module, Training(patience=4), one_batch, lambda _: module.weight.sum(), validation_loss)
    assert history["validation_loss"] == [3, 1, 2, 2, 2, 2]
    assert module.weight.item() == seen[1] != seen[-1]


def trained_on(scores, **settings):
    module, scores = nn.Linear(1, 1), iter(scores)
    with entered(JobContext()) as job:
        train(
            module,
            Training(**settings),
            one_batch,
            lambda _: module.bias.sum(),
            scores.__next__,
            Metric("mrr"),
        )
    return job


def test_only_a_fit_that_its_limit_cuts_short_gets_the_footnote():
    rising = np.arange(50) / 1000
    assert trained_on(rising, epochs=20, patience=5).footnotes == [CAPPED]
    assert trained_on(-rising, epochs=20, patience=5).footnotes == []


def test_gains_below_min_delta_use_up_the_patience_and_are_still_kept():
    job = trained_on(np.arange(50) / 1000, patience=5, min_delta=0.01)
    assert (job.facts["epochs"], job.facts["best_epoch"]) == (6, 6)


def test_the_stored_curve_is_short_json_that_keeps_the_first_the_best_and_the_last_epoch():
    scores = np.r_[np.nan, 1 - np.abs(np.arange(1, 300) - 141) / 300]
    curve = json.loads(
        json.dumps(trained_on(scores, epochs=300, patience=30).facts["curve"], allow_nan=False)
    )
    assert list(curve) == ["epoch", "training_loss", "validation_mrr"]
    assert len(curve["epoch"]) <= STORED_EPOCHS + 1
    stored = dict(zip(curve["epoch"], curve["validation_mrr"], strict=True))
    assert (stored[1], stored[142], stored[172]) == (None, 1, 0.9)


def test_without_averaging_or_clipping_the_loop_is_plain_adam():
    ours, plain = (nn.Linear(3, 1, bias=False) for _ in range(2))
    plain.load_state_dict(ours.state_dict())
    settings, falling = Training(epochs=5, averaging=0, clip=None, weight_decay=0.1), iter(range(5, 0, -1))
    train(ours, settings, one_batch, lambda _: (ours.weight - 9).square().sum(), lambda: next(falling))
    optimiser = torch.optim.Adam(plain.parameters(), settings.learning_rate, weight_decay=0.1)
    for _ in range(5):
        optimiser.zero_grad()
        (plain.weight - 9).square().sum().backward()
        optimiser.step()
    torch.testing.assert_close(ours.weight, plain.weight)


def test_weights_are_averaged_wherever_the_module_moves_them():
    """As an RNN's ``flatten_parameters`` does."""

    def trained(move):
        torch.manual_seed(0)
        module, falling = nn.Linear(1, 1, bias=False), iter(range(5, 0, -1))

        def loss(_):
            module.weight.data = move(module.weight.data)
            return module.weight.sum()

        train(module, Training(epochs=5), one_batch, loss, lambda: next(falling))
        return module.weight.item()

    assert trained(torch.clone) == trained(lambda weight: weight)


def test_an_epoch_covers_every_item_once_within_the_batch_size():
    module, batches = nn.Linear(1, 1), []
    train(
        module,
        Training(epochs=1),
        shuffled(10, Training(batch_size=4), torch.device("cpu")),
        lambda b: batches.append(b) or module.bias.sum(),
        lambda: 0.0,
    )
    assert sorted(torch.cat(batches).tolist()) == list(range(10))
    assert max(map(len, batches)) == 4


def test_divergence_is_an_error():
    module = nn.Linear(1, 1)
    with pytest.raises(FloatingPointError):
        train(module, Training(), one_batch, lambda _: module.bias.sum(), lambda: float("nan"))


def test_sparse_attributes_stay_sparse_whatever_their_units():
    words = np.eye(10)[np.arange(20) % 10]
    network = Network(planted(nodes=20).network.snapshots, words * 10.0 ** np.arange(10))
    assert np.allclose(Graph(network, torch.device("cpu")).features, words)


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = Dropout(0.25)(torch.ones(301, 301))
    assert (dropped == 0).float().mean() == pytest.approx(0.25, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.01)


def test_dropout_s_masks_are_independent_from_call_to_call():
    torch.manual_seed(0)
    layer = Dropout(0.5)
    masks = torch.stack([layer(torch.ones(40)) for _ in range(4000)]).numpy()
    assert masks.mean(axis=0) == pytest.approx(1, abs=0.07)
    assert np.corrcoef(np.hstack([masks[1:], masks[:-1]]).T) == pytest.approx(np.eye(80), abs=0.08)


def test_sparse_products_have_the_right_gradients():
    matrix = SparseMatrix(sparse.random_array((6, 5), density=0.4, rng=0), torch.device("cpu"))
    values, left, right = (
        torch.randn(*s, dtype=torch.float64, requires_grad=True) for s in [(12,), (6, 3), (5, 3)]
    )
    assert torch.autograd.gradcheck(matrix.weighted, (values, right))
    assert torch.autograd.gradcheck(matrix.products, (left, right))
    assert torch.autograd.gradcheck(matrix.__matmul__, (right,))


@pytest.mark.parametrize(
    "shape", [(60, 20, 3000), (5000, 40, 30), (5000, 80, 30), (5000, 20, 50), (3000, 500, 3)]
)
def test_large_products_equal_torch_s(shape):
    torch.manual_seed(0)
    left, right = torch.randn(shape[:2], requires_grad=True), torch.randn(shape[1:], requires_grad=True)
    probe, bias = torch.randn(shape[::2]), torch.randn(shape[2], requires_grad=True)
    results = [
        (out, *torch.autograd.grad(out, (left, right, bias), probe))
        for out in (product(left, right, bias), left @ right + bias)
    ]
    torch.testing.assert_close(*results, atol=1e-3, rtol=1e-4)


def test_workers_take_the_cards_in_turn(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    assert [devices.resolve("auto", worker).index for worker in range(3)] == [0, 1, 0]
    assert str(devices.resolve("cuda:1", 0)) == "cuda:1"
    assert devices.resolve("cpu", 1).type == "cpu"
    with pytest.raises(InputError, match="no device cuda:2"):
        devices.resolve("cuda:2")
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    assert devices.resolve("auto").type == "cpu"
    with pytest.raises(InputError, match="no device cuda"):
        devices.resolve("cuda")


def test_auto_falls_back_to_the_cpu_and_says_so_when_the_card_cannot_run_a_tensor(monkeypatch, capsys):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(devices, "working", devices.working.__wrapped__)
    fault = RuntimeError("CUDA error: no kernel image is available for execution on the device\nmore")
    with mock.patch.object(torch, "ones", side_effect=fault):
        with entered(JobContext(device="auto")) as job, seeded(np.random.default_rng(0)) as device:
            assert device.type == job.facts["device"] == "cpu"
        with pytest.raises(InputError, match="no kernel image"):
            devices.working("cuda")
    assert (
        "no kernel image is available for execution on the device); training on the CPU"
        in capsys.readouterr().err
    )


def test_an_encoder_that_sets_replayable_trains_as_it_does_without(monkeypatch):
    fold = choose("tasks", "node-classification").instance.fold(planted(nodes=60, steps=3), 0, 0)
    model = choose("models", "gcn:epochs=3").instance
    expected = fold.evaluate(model, np.random.default_rng(0)).values
    monkeypatch.setattr(GcnEncoder, "replayable", True, raising=False)
    assert fold.evaluate(model, np.random.default_rng(0)).values == expected


@pytest.mark.parametrize(
    "name",
    [
        "trrn",
        "trrn-fix",
        "gcn",
        "gat",
        "graphsage",
        "gru",
        "star",
        "dysat",
        "deepwalk",
        "evolvegcn",
        "roland",
        "gclstm",
    ],
)
def test_no_tensor_is_left_on_the_cpu(name, monkeypatch):
    """Torch's meta device refuses to mix with the CPU as a GPU does. It has no sparse products."""

    def weighted(matrix, values, dense):
        return dense.new_zeros(matrix.shape[0], 1) + dense.sum(dim=0) * values[:1]

    monkeypatch.setattr(SparseMatrix, "weighted", weighted)
    monkeypatch.setattr(torch.Tensor, "cpu", lambda nodes: torch.arange(len(nodes)))  # it holds no values
    graph = Graph(planted(nodes=20, steps=2).network, torch.device("meta"))
    model = choose("models", name).instance
    classifier = NodeClassifier(model.encoder(graph), graph, 4, model.readout).train()
    classifier.loss(model, graph.tensor([0, 1]), graph.tensor([0, 1])).backward()
    assert {weight.grad.device.type for weight in classifier.parameters()} == {"meta"}
