from dataclasses import dataclass

import torch
from torch import Tensor, nn

from tnbench import Count
from tnbench.graphs import normalised
from tnbench.neural import Dropout, Graph, Linear, SparseMatrix
from tnbench_baselines.common import WholeGraph

PACE = 0.05
"""The cell's filter is the identity plus this much of what is learned. It is applied again at every step, so at the
pace of the other weights it makes the cell of a long sequence explode."""


@dataclass(frozen=True, kw_only=True)
class GCLSTM(WholeGraph):
    """Chen, Wang and Xu, Applied Intelligence 2022: an LSTM whose hidden and cell states pass through Chebyshev
    graph convolutions, of `order` terms, at every step.

    Departures: its inputs are the attributes rather than rows of the adjacency matrix, so it has no weights for
    single nodes; the convolutions therefore use the step's own snapshot, with weights log(1 + w); the Laplacian's
    largest eigenvalue is taken to be 2; and the shared heads replace the layer that decodes a whole snapshot.
    """

    order: Count = 3

    def encoder(self, graph: Graph) -> nn.Module:
        return GcLstmEncoder(graph.feature_size, self.size, self.order, self.dropout)


def scaled_laplacians(graph: Graph) -> list[SparseMatrix]:
    """2 L / 2 - I for each step."""
    return [graph.sparse(-normalised(snapshot)) for snapshot in graph.network.symmetric("log1p")]


def chebyshev(laplacian: SparseMatrix, values: Tensor, order: int) -> Tensor:
    """T_0(L) x to T_order-1(L) x, side by side."""
    terms = [values, laplacian @ values]
    while len(terms) < order:
        terms.append((laplacian @ terms[-1]).mul_(2).sub_(terms[-2]))
    return torch.cat(terms[:order], dim=1)


class GcLstmEncoder(nn.Module):
    def __init__(self, attributes: int, size: int, order: int, dropout: float) -> None:
        super().__init__()
        self.size, self.order, self.dropout = size, order, Dropout(dropout)
        self.inputs = Linear(attributes, 4 * size)
        self.gates, self.carry = (Linear(order * size, n * size, bias=False) for n in (4, 1))
        nn.init.constant_(
            self.inputs.bias[:size], 2.0
        )  # an open forget gate lets the first steps reach the last
        nn.init.zeros_(self.carry.weight)

    def forward(self, graph: Graph, nodes: Tensor) -> Tensor:
        return torch.stack([state.index_select(0, nodes) for state in self._states(graph)])

    def last_step(self, graph: Graph, nodes: Tensor) -> Tensor:
        return self._states(graph)[-1].index_select(0, nodes)[None]

    def _states(self, graph: Graph) -> list[Tensor]:
        inputs = graph.project(lambda x: self.inputs(self.dropout(x)))
        cell = inputs.new_zeros(graph.nodes, self.size)
        states = [cell]
        for given, laplacian in zip(inputs, graph.prepared(scaled_laplacians), strict=True):
            gates = self.gates(chebyshev(laplacian, states[-1], self.order)).add_(given)
            gates, candidate = gates.split(3 * self.size, dim=1)
            forget, admit, emit = gates.sigmoid().chunk(3, dim=1)
            carried = cell.add(self.carry(chebyshev(laplacian, cell, self.order)), alpha=PACE)
            cell = torch.addcmul(forget * carried, admit, candidate.contiguous().tanh())
            states.append(emit * cell.tanh())
        return states[1:]
