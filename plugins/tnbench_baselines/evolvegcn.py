from dataclasses import dataclass
from typing import ClassVar, Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from tnbench import Count, NonNegative, Positive, Space
from tnbench.neural import Dropout, Graph, Linear, SparseMatrix, product
from tnbench_baselines.common import WholeGraph
from tnbench_baselines.neighbourhoods import convolution

WIDEST = 128
"""The recurrent cell has weights of inputs x inputs, so wider attributes are first projected to this size."""


@dataclass(frozen=True, kw_only=True)
class EvolveGCN(WholeGraph):
    """Pareja et al., AAAI 2020: two graph convolutions whose weight matrices a recurrent cell carries through time.

    In variant "h", W_t = GRU(a summary of the layer's inputs at step t, W_t-1). In variant "o", W_t = LSTM(W_t-1),
    whatever the graph holds. Departures: torch's cells, which share a bias among a matrix's columns; gates that
    start by keeping the weights; no activation after the second layer; a linear layer for wide attributes; and,
    since a node has no state of its own, a node head that reads every step, as for `gcn`.
    """

    variant: Literal["h", "o"] = "h"
    hidden: Count = 32
    size: Count = 64
    learning_rate: Positive = 0.01
    weight_decay: NonNegative = 3e-3

    readout = "concatenated"
    space: ClassVar[Space] = {**WholeGraph.space, "variant": ("h", "o")}

    def encoder(self, graph: Graph) -> nn.Module:
        return EvolveEncoder(graph.feature_size, self)


class EvolvingWeight(nn.Module):
    """A layer's weight at each step. Each of its `outputs` rows is one state of the cell."""

    def __init__(self, inputs: int, outputs: int, variant: str) -> None:
        super().__init__()
        self.first = nn.Parameter(nn.init.xavier_uniform_(torch.empty(outputs, inputs)))
        self.cell = nn.GRUCell(inputs, inputs) if variant == "h" else nn.LSTMCell(inputs, inputs)
        self.scorer = nn.Parameter(torch.randn(inputs)) if variant == "h" else None
        # With torch's start, the rows of the matrix would all become the same within a few steps.
        keep = [0.0, 4.0, 0.0] if variant == "h" else [-3.0, 4.0, 0.0, 4.0]
        self.cell.bias_hh.data = torch.tensor(keep).repeat_interleave(inputs)

    def summaries(self, inputs: Tensor, scorer: Tensor) -> Tensor:
        """Each step's `outputs` best-scored nodes, weighted by their scores. Too few nodes are repeated."""
        direction, (steps, nodes, width) = functional.normalize(scorer, dim=0), inputs.shape
        with torch.no_grad():
            best = (inputs @ direction).topk(min(len(self.first), nodes)).indices
        best = best[:, torch.arange(len(self.first)) % nodes] + nodes * torch.arange(steps).to(best)[:, None]
        chosen = inputs.reshape(-1, width).index_select(0, best.flatten()).view(steps, -1, width)
        return chosen * (chosen @ direction).tanh()[..., None]

    def forward(self, inputs: Tensor) -> list[Tensor]:
        """`inputs` is (steps, nodes, size)."""
        weights: list[Tensor] = [self.first]
        if self.scorer is not None:
            for summary in self.summaries(inputs, self.scorer):
                weights.append(self.cell(summary, weights[-1]))
        else:
            memory: Tensor = self.first
            for _ in inputs:
                weight, memory = self.cell(weights[-1], (weights[-1], memory))
                weights.append(weight)
        return weights[1:]


def _adjacency(graph: Graph) -> SparseMatrix:
    return graph.sparse(convolution(graph))


class EvolveEncoder(nn.Module):
    def __init__(self, attributes: int, model: EvolveGCN) -> None:
        super().__init__()
        self.dropout = Dropout(model.dropout)
        self.narrow = Linear(attributes, WIDEST, bias=False) if attributes > WIDEST else nn.Identity()
        self.first = EvolvingWeight(min(attributes, WIDEST), model.hidden, model.variant)
        self.second = EvolvingWeight(model.hidden, model.size, model.variant)

    def forward(self, graph: Graph, nodes: Tensor) -> Tensor:
        adjacency, inputs = graph.prepared(_adjacency), graph.project(lambda x: self.narrow(self.dropout(x)))
        projected = torch.cat([product(x, w.T) for x, w in zip(inputs, self.first(inputs), strict=True)])
        hidden = self.dropout(functional.leaky_relu(adjacency @ projected, 0.2, inplace=True))
        shape = graph.steps, graph.nodes, -1
        gathered = (adjacency @ hidden).view(shape).index_select(1, nodes)
        return torch.bmm(gathered, torch.stack(self.second(hidden.view(shape))).mT)
