"""Message passing over all snapshots at once, as one block-diagonal graph of (step, node) rows."""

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


def adjacency(graph: Graph, loops: bool) -> SparseMatrix:
    return graph.sparse(blocks(graph, loops))


class Attention(nn.Module):
    """GAT's attention over each row's neighbours, on inputs that are already projected to heads x size."""

    def __init__(
        self, heads: int, size: int, dropout: float = 0.0, loops: bool = True, weighted: bool = False
    ) -> None:
        super().__init__()
        self.heads, self.loops, self.weighted, self.dropout = heads, loops, weighted, Dropout(dropout)
        self.vectors = nn.Parameter(torch.randn(heads, 2, size) / size**0.5)

    def forward(self, graph: Graph, inputs: Tensor) -> Tensor:
        edges = graph.prepared(adjacency, self.loops)
        messages = inputs.reshape(edges.shape[0], self.heads, -1).transpose(0, 1).contiguous()
        receiving, sending = (self.vectors @ messages.mT).unbind(1)  # (heads, rows)
        receivers, senders = (ends.expand(self.heads, -1) for ends in edges.ends)
        scores = receiving.gather(1, receivers) + sending.gather(1, senders)
        scores = functional.leaky_relu(scores * edges.values if self.weighted else scores, 0.2)
        with torch.no_grad():
            highest = torch.zeros_like(receiving).scatter_reduce_(
                1, receivers, scores, "amax", include_self=False
            )
        shares = (scores - highest.gather(1, receivers)).exp_()
        totals = torch.zeros_like(receiving).scatter_add(1, receivers, shares).clamp(min=1)
        summed = torch.stack(list(map(edges.weighted, self.dropout(shares), messages)))
        return (summed / totals[:, :, None]).transpose(0, 1).reshape(inputs.shape)


def spread(matrix: SparseMatrix, values: Tensor) -> Tensor:
    """A block-diagonal `matrix` times `values` of shape (steps, nodes, size)."""
    return (matrix @ values.flatten(0, 1)).view(values.shape)
