"""Message passing over all snapshots at once, as one block-diagonal graph with a row for each step and node."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from tnbench import Ints, Sparse
from tnbench.graphs import normalised, transitions
from tnbench.neural import Dropout, Graph, SparseMatrix, product

Blocks: TypeAlias = Callable[[Graph], Sparse]


def links(graph: Graph) -> Sparse:
    return sparse.block_diag(graph.network.symmetric("log1p"), format="csr")


def with_loops(graph: Graph) -> Sparse:
    return links(graph) + sparse.eye_array(graph.steps * graph.nodes)


def convolution(graph: Graph) -> Sparse:
    return normalised(with_loops(graph))


def neighbour_mean(graph: Graph) -> Sparse:
    return transitions(links(graph))


class ReceptiveField(NamedTuple):
    """The rows that some nodes' embeddings depend on, so that no other row need be computed.

    Each layer's matrix leads from its inputs to its outputs, and its inputs begin with its outputs. The last
    layer's outputs are the nodes asked for, each with all its steps; `by_step` unpacks them.
    """

    rows: Tensor
    """The first layer's inputs, as ``step * nodes + node``."""
    layers: list[SparseMatrix]
    asked: Tensor | None = None
    """The nodes asked for, if the field is that of all nodes."""

    def project(self, graph: Graph, layer: Callable[[Tensor], Tensor]) -> Tensor:
        """``layer(features)`` for the `rows`. Fixed attributes go through it once for each node."""
        if graph.features.stride(0):
            return layer(graph.features.flatten(0, 1).index_select(0, self.rows))
        nodes, places = torch.unique(self.rows % graph.nodes, return_inverse=True)
        return layer(graph.features[0].index_select(0, nodes)).index_select(0, places)

    def by_step(self, graph: Graph, outputs: Tensor) -> Tensor:
        """From the last layer's outputs to (steps, nodes asked for, size)."""
        by_node = outputs.view(-1, graph.steps, outputs.shape[1])
        return (by_node if self.asked is None else by_node.index_select(0, self.asked)).transpose(0, 1)


def receptive_field(graph: Graph, nodes: Tensor, blocks: Blocks, *heads: int) -> ReceptiveField:
    """For a layer with each number of `heads`. The latest few are kept: most epochs ask for the same nodes."""
    degree, fields = graph.prepared(blocks).nnz / (graph.steps * graph.nodes), graph.prepared(_recent_fields)
    # Where the nodes' neighbours cover a dense graph, cutting their field out would cost more than it saves.
    whole = degree > 4 and len(nodes) * degree > graph.nodes
    wanted = np.arange(graph.nodes, dtype=np.int64) if whole else nodes.cpu().numpy()
    field: ReceptiveField = fields(wanted.tobytes(), blocks, heads)
    return field._replace(asked=nodes) if whole else field


def _recent_fields(graph: Graph) -> Callable[..., ReceptiveField]:
    return lru_cache(maxsize=2)(partial(_field, graph))


def _field(graph: Graph, nodes: bytes, blocks: Blocks, heads: tuple[int, ...]) -> ReceptiveField:
    whole, layers = graph.prepared(blocks), []
    rows: Ints = (np.frombuffer(nodes, np.int64)[:, None] + graph.nodes * np.arange(graph.steps)).ravel()
    for count in reversed(heads):
        # A copy of the graph for each head, over (row, head) pairs, so that one product serves all heads.
        part, places = whole[np.repeat(rows, count)], np.full(whole.shape[1], -1)
        places[part.indices], places[rows] = 0, -1
        rows = np.concatenate([rows, np.flatnonzero(places == 0)])
        places[rows] = np.arange(len(rows))
        head = np.repeat(np.arange(part.shape[0]) % count, np.diff(part.indptr))
        entries = part.data, places[part.indices] * count + head, part.indptr
        layers.append(graph.sparse(sparse.csr_array(entries, (part.shape[0], len(rows) * count))))
    return ReceptiveField(graph.tensor(rows), layers[::-1])


class Attention(nn.Module):
    """GAT's attention over each row's neighbours, on inputs that are already projected to heads x size."""

    def __init__(self, heads: int, size: int, dropout: float = 0.0, weighted: bool = False) -> None:
        super().__init__()
        self.heads, self.weighted, self.dropout = heads, weighted, Dropout(dropout)
        self.vectors = nn.Parameter(torch.randn(heads, 2, size) / size**0.5)

    def forward(self, edges: SparseMatrix, inputs: Tensor) -> Tensor:
        """`edges` is a layer of a receptive field."""
        receivers, senders = edges.ends
        own_head = torch.eye(self.heads, device=inputs.device)[:, None, :, None]
        vectors = (own_head * self.vectors.permute(0, 2, 1)[:, :, None]).flatten(0, 1).flatten(1)
        receiving, sending = product(inputs, vectors).view(-1, 2).T.contiguous()
        scores = receiving.index_select(0, receivers) + sending.index_select(0, senders)
        scores = functional.leaky_relu_(scores * edges.values if self.weighted else scores, 0.2)
        shares = self.dropout(_SoftmaxByRow.apply(scores, receivers, edges.shape[0]))  # type: ignore[no-untyped-call]
        return edges.weighted(shares, inputs.reshape(edges.shape[1], -1)).view(-1, inputs.shape[1])


class _SoftmaxByRow(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, scores: Tensor, rows: Tensor, count: int) -> Tensor:
        highest = scores.new_full([count], -torch.inf).scatter_reduce_(0, rows, scores, "amax")
        shares = (scores - highest.index_select(0, rows)).exp_()
        shares /= _row_sums(shares, rows, count)
        ctx.save_for_backward(shares, rows)
        ctx.count = count
        return shares

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        shares, rows = ctx.saved_tensors
        weighted = gradient * shares
        return weighted.addcmul_(shares, _row_sums(weighted, rows, ctx.count), value=-1), None, None


def _row_sums(values: Tensor, rows: Tensor, count: int) -> Tensor:
    """For each entry, the sum of its row."""
    return values.new_zeros(count).scatter_add_(0, rows, values).index_select(0, rows)
