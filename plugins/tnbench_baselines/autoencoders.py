"""Autoencoders of adjacency rows.

Both papers decode dense rows. Here the decoder's last layer is linear, so the error over a whole row follows
exactly from a Gram matrix and the row's links, and nothing is nodes x nodes. Links count by presence.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from tnbench import Count, Floats, Network, NonNegative, Positive, Space, Sparse, current_job, learned, shared
from tnbench.neural import Graph, SparseMatrix, seeded
from tnbench_baselines.common import LabelFree
from tnbench_baselines.frozen import Frozen, State, Stepwise

_RATE, _L2 = 0.01, 1e-4
_ROWS = 2**14


class Autoencoder(nn.Module):
    def __init__(self, nodes: int, hidden: int, size: int) -> None:
        super().__init__()
        self.inputs, self.outputs = (nn.Parameter(0.05 * torch.randn(nodes, n)) for n in (hidden, hidden + 1))
        self.encoder = nn.Sequential(nn.LeakyReLU(0.2), nn.Linear(hidden, size))
        self.decoder = nn.Sequential(
            nn.Linear(size, hidden), nn.LeakyReLU(0.2), nn.ConstantPad1d((0, 1), 1.0)
        )

    def encode(self, rows: SparseMatrix) -> Tensor:
        embeddings: Tensor = self.encoder(rows @ self.inputs)
        return embeddings

    def error(self, embeddings: Tensor, rows: SparseMatrix, beta: float) -> Tensor:
        """The squared error of decoding the 0/1 `rows`, with a link's residual multiplied by `beta`."""
        hidden = self.decoder(embeddings)
        as_if_empty = ((hidden.T @ hidden) * (self.outputs.T @ self.outputs)).sum()
        linked = rows.products(hidden, self.outputs)
        error: Tensor = as_if_empty + (beta**2 * (linked - 1).square() - linked.square()).sum()
        return error


def _weights(module: nn.Module) -> dict[str, Floats]:
    return {name: value.cpu().numpy() for name, value in module.state_dict().items()}


def _load(module: nn.Module, weights: dict[str, Floats]) -> None:
    module.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})


@torch.enable_grad()
def _minimise(module: nn.Module, backward: Callable[[], None], passes: int) -> None:
    optimiser = torch.optim.Adam(module.parameters(), _RATE, weight_decay=_L2, fused=True)
    for _ in range(passes):
        optimiser.zero_grad()
        backward()
        optimiser.step()


@dataclass(frozen=True, kw_only=True)
class _Autoencoding(LabelFree):
    hidden: Count = 64
    beta: Positive = 5.0
    learning_rate: Positive = 3e-3
    weight_decay: NonNegative = 0.01
    batch_size: Count | None = 256

    space: ClassVar[Space] = {**LabelFree.space, "beta": (2.0, 5.0, 8.0)}


@dataclass(frozen=True, kw_only=True)
class DynGEM(_Autoencoding):
    """Goyal, Kamra, He and Liu, 2018: an autoencoder of each snapshot's rows, started from the last one's weights.

    `alpha` weighs the distance between linked nodes. Departures: the nodes are fixed, so the layers never grow;
    Adam with an L2 penalty only; a linear last layer; and a node without links keeps its last vector.
    """

    alpha: NonNegative = 0.05
    passes: Count = 40
    """Over each snapshot."""

    def encoder(self, graph: Graph) -> nn.Module:
        settings: dict[str, Any] = {
            n: getattr(self, n) for n in ("hidden", "size", "alpha", "beta", "passes")
        }
        return Frozen(Stepwise(advance, settings), self.dropout)


def advance(
    state: State, snapshot: Sparse, seed: int, hidden: int, size: int, alpha: float, beta: float, passes: int
) -> State:
    embedding = np.array(state.get("embedding", np.zeros((snapshot.shape[0], size), np.float32)))
    linked = np.flatnonzero(np.diff(snapshot.indptr))
    with seeded(np.random.default_rng(seed)) as device:
        model = Autoencoder(snapshot.shape[0], hidden, size).to(device)
        if state:
            _load(model, state["weights"])
        if len(linked):
            present = snapshot[linked] > 0
            rows, among = SparseMatrix(present, device), present[:, linked].astype(float)
            laplacian = SparseMatrix(sparse.diags_array(among.sum(axis=1)) - among, device)

            def loss() -> Tensor:
                codes = model.encode(rows)
                return (
                    model.error(codes, rows, beta) + 2 * alpha * (codes * (laplacian @ codes)).sum()
                ) / len(linked)

            _minimise(model, lambda: torch.autograd.backward(loss()), passes)
            embedding[linked] = model.encode(rows).detach().cpu().numpy()
    return {"embedding": embedding, "weights": _weights(model)}


@dataclass(frozen=True, kw_only=True)
class DynAERNN(_Autoencoding):
    """Goyal, Chhetri and Canedo, 2020 (dyngraph2vec): dense layers encode a node's last `lookback` rows, an LSTM
    joins them, and dense layers decode its next row.

    Departures: one dense encoder serves all `lookback` rows, where the authors' code has one for each; the last
    layer is linear; and the first steps look back on empty rows.
    """

    lookback: Count = 3
    passes: Count = 100

    def encoder(self, graph: Graph) -> nn.Module:
        shape = (self.hidden, self.size, self.lookback)
        model = RecurrentAutoencoder(graph.nodes, *shape).to(graph.device)
        settings = current_job().seed, shape, self.beta, self.passes
        _load(model, learned("autoencoder", lambda: shared(pretrain, graph.network, *settings), graph.nodes))
        return Frozen(partial(_embed, model), self.dropout)


class RecurrentAutoencoder(Autoencoder):
    def __init__(self, nodes: int, hidden: int, size: int, lookback: int) -> None:
        super().__init__(nodes, hidden, size)
        self.lookback, self.lstm = lookback, nn.LSTM(size, size)

    def codes(self, rows: SparseMatrix) -> Tensor:
        """From all steps' rows, stacked, to (lookback - 1 + steps, nodes, size), led by the codes of empty rows."""
        codes = torch.unflatten(self.encode(rows), 0, (-1, len(self.inputs)))
        empty = self.encoder(torch.zeros_like(self.inputs[0])).expand(self.lookback - 1, *codes.shape[1:])
        return torch.cat([empty, codes])

    def spans(self, steps: int) -> list[slice]:
        """The `codes` that a few steps at a time look back on. For all at once, the LSTM would take gigabytes."""
        most = max(_ROWS // len(self.inputs), 1)
        return [slice(first, first + most + self.lookback - 1) for first in range(0, steps, most)]

    def forward(self, codes: Tensor) -> Tensor:
        """From a span of codes to its steps' embeddings, (steps x nodes, size)."""
        steps = len(codes) - self.lookback + 1
        windows = torch.stack([codes[lag : lag + steps] for lag in range(self.lookback)])
        embeddings: Tensor = self.lstm(windows.flatten(1, 2))[0][-1]
        return embeddings


def pretrain(
    network: Network, seed: int, shape: tuple[int, int, int], beta: float, passes: int
) -> dict[str, Floats]:
    snapshots = network.symmetric("presence")
    # A lone snapshot has no next one, and learns to decode itself.
    before, after = (part or snapshots for part in (snapshots[:-1], snapshots[1:]))
    with seeded(np.random.default_rng(seed)) as device:
        model = RecurrentAutoencoder(network.nodes, *shape).to(device)
        now, spans = _stacked(before, device), model.spans(len(before))
        following = [_stacked(after[s.start : s.stop - model.lookback + 1], device) for s in spans]

        def backward() -> None:
            codes = model.codes(now)
            gradient = torch.zeros_like(codes)
            for span, rows in zip(spans, following, strict=True):
                part = codes[span].detach().requires_grad_()
                torch.autograd.backward(model.error(model(part), rows, beta) / now.shape[0])
                assert part.grad is not None
                gradient[span] += part.grad
            torch.autograd.backward(codes, gradient)

        _minimise(model, backward, passes)
    return _weights(model)


def _stacked(snapshots: list[Sparse], device: torch.device) -> SparseMatrix:
    return SparseMatrix(sparse.vstack(snapshots, format="csr") > 0, device)


@torch.no_grad()
def _embed(model: RecurrentAutoencoder, graph: Graph) -> Floats:
    codes = model.codes(_stacked(graph.network.symmetric("presence"), graph.device))
    embeddings: Floats = torch.cat([model(codes[span]) for span in model.spans(graph.steps)]).cpu().numpy()
    return embeddings.reshape(graph.steps, graph.nodes, -1)
