"""Message passing over all snapshots at once, as one block-diagonal graph of (step, node) rows."""

from typing import Any

import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from tnbench import Sparse
from tnbench.graphs import normalised, transitions
from tnbench.neural import Dropout, Graph, SparseMatrix


def blocks(graph: Graph, loops: bool) -> Sparse:
    matrix = sparse.block_diag(graph.network.symmetric("log1p"), format="csr")
    return matrix + sparse.eye_array(matrix.shape[0]) if loops else matrix


def convolution(graph: Graph) -> SparseMatrix:
    return graph.sparse(normalised(blocks(graph, loops=True)))


def neighbour_mean(graph: Graph) -> SparseMatrix:
    return graph.sparse(transitions(blocks(graph, loops=False)))


def edges_by_head(graph: Graph, loops: bool, heads: int) -> SparseMatrix:
    """A copy of the graph for each head, over (step, node, head) rows, so that one product serves all heads."""
    return graph.sparse(sparse.kron(blocks(graph, loops), sparse.eye_array(heads), format="csr"))


class Attention(nn.Module):
    """GAT's attention over each row's neighbours, on inputs that are already projected to heads x size."""

    def __init__(
        self, heads: int, size: int, dropout: float = 0.0, loops: bool = True, weighted: bool = False
    ) -> None:
        super().__init__()
        self.heads, self.loops, self.weighted, self.dropout = heads, loops, weighted, Dropout(dropout)
        self.vectors = nn.Parameter(torch.randn(heads, 2, size) / size**0.5)

    def forward(self, graph: Graph, inputs: Tensor) -> Tensor:
        edges = graph.prepared(edges_by_head, self.loops, self.heads)
        (receivers, senders), flat = edges.ends, inputs.flatten(0, 1)
        own_head = torch.eye(self.heads, device=flat.device)[:, :, None]
        sides = flat @ (own_head * self.vectors.transpose(0, 1)[:, None]).flatten(0, 1).flatten(1).T
        receiving, sending = (side.flatten() for side in sides.chunk(2, dim=1))
        scores = receiving.index_select(0, receivers) + sending.index_select(0, senders)
        scores = functional.leaky_relu_(scores * edges.values if self.weighted else scores, 0.2)
        shares = self.dropout(_SoftmaxByRow.apply(scores, receivers, len(receiving)))  # type: ignore[no-untyped-call]
        return edges.weighted(shares, flat.reshape(len(receiving), -1)).view(inputs.shape)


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


def spread(matrix: SparseMatrix, values: Tensor) -> Tensor:
    """A block-diagonal `matrix` times `values` of shape (steps, nodes, size)."""
    return (matrix @ values.flatten(0, 1)).view(values.shape)
