"""Static graph networks: two layers, with the same weights on every snapshot.

All three read directed links both ways, and end in embeddings rather than in class scores, since the node head
reads all steps' embeddings side by side.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from tnbench import Count, Fraction, NonNegative, Positive
from tnbench.neural import Dropout, Graph, Linear
from tnbench_baselines.common import Supervised
from tnbench_baselines.neighbourhoods import (
    Attention,
    convolution,
    neighbour_mean,
    receptive_field,
    with_loops,
)


class GcnEncoder(nn.Module):
    def __init__(self, attributes: int, hidden: int, size: int, dropout: float) -> None:
        super().__init__()
        self.dropout = Dropout(dropout)
        self.first, self.bias = Linear(attributes, hidden, bias=False), nn.Parameter(torch.zeros(hidden))
        self.second = Linear(hidden, size)

    def forward(self, graph: Graph, nodes: Tensor) -> Tensor:
        field = receptive_field(graph, nodes, convolution, 1, 1)
        inputs = field.project(graph, lambda x: self.first(self.dropout(x)))
        hidden = (field.layers[0] @ inputs).add_(self.bias).relu_()
        return field.by_step(graph, self.second(field.layers[1] @ self.dropout(hidden)))


class SageEncoder(nn.Module):
    def __init__(self, attributes: int, hidden: int, size: int, dropout: float) -> None:
        super().__init__()
        self.dropout = Dropout(dropout)
        self.first, self.bias = Linear(attributes, 2 * hidden, bias=False), nn.Parameter(torch.zeros(hidden))
        self.own, self.others = Linear(hidden, size), Linear(hidden, size, bias=False)

    def forward(self, graph: Graph, nodes: Tensor) -> Tensor:
        field = receptive_field(graph, nodes, neighbour_mean, 1, 1)
        first, second = field.layers
        own, others = field.project(graph, lambda x: self.first(self.dropout(x))).chunk(2, dim=1)
        hidden = (first @ others).add_(own[: first.shape[0]]).add_(self.bias).relu_()
        hidden = self.dropout(hidden * (torch.linalg.vecdot(hidden, hidden)[:, None] + 1e-12).rsqrt())
        return field.by_step(graph, self.own(hidden[: second.shape[0]]) + self.others(second @ hidden))


class GatEncoder(nn.Module):
    def __init__(self, attributes: int, heads: int, hidden: int, size: int, dropout: float) -> None:
        super().__init__()
        self.heads, self.dropout = heads, Dropout(dropout)
        self.first = Linear(attributes, heads * hidden, bias=False)
        self.second = Linear(heads * hidden, size, bias=False)
        self.attention = nn.ModuleList([Attention(heads, hidden, dropout), Attention(1, size, dropout)])
        self.biases = nn.ParameterList(nn.Parameter(torch.zeros(n)) for n in (heads * hidden, size))

    def forward(self, graph: Graph, nodes: Tensor) -> Tensor:
        field = receptive_field(graph, nodes, with_loops, self.heads, 1)
        inputs = field.project(graph, lambda x: self.first(self.dropout(x)))
        hidden = functional.elu(self.attention[0](field.layers[0], inputs) + self.biases[0], inplace=True)
        outputs = self.attention[1](field.layers[1], self.second(self.dropout(hidden)))
        return field.by_step(graph, outputs + self.biases[1])


@dataclass(frozen=True, kw_only=True)
class GCN(Supervised):
    """Kipf and Welling, ICLR 2017: H' = relu(D^-1/2 (A + I) D^-1/2 H W). Weights enter A as log(1 + w)."""

    hidden: Count = 32
    size: Count = 64

    readout = "concatenated"

    def encoder(self, graph: Graph) -> nn.Module:
        return GcnEncoder(graph.feature_size, self.hidden, self.size, self.dropout)


@dataclass(frozen=True, kw_only=True)
class GraphSAGE(Supervised):
    """Hamilton, Ying and Leskovec, NIPS 2017, supervised, with the mean aggregator: H' = relu([H, mean(H)] W).

    The mean is over all neighbours, weighted by log(1 + w), rather than over a sample. The hidden layer is
    scaled to unit length as in the paper; the embeddings are not.
    """

    hidden: Count = 32
    dropout: Fraction = 0.2

    readout = "concatenated"

    def encoder(self, graph: Graph) -> nn.Module:
        return SageEncoder(graph.feature_size, self.hidden, self.size, self.dropout)


@dataclass(frozen=True, kw_only=True)
class GAT(Supervised):
    """Veličković et al., ICLR 2018: `heads` attention heads of size `hidden`, ELU, then one head.

    Links count by presence, and `dropout` applies to the layers' inputs and to the attention.
    """

    heads: Count = 4
    hidden: Count = 8
    dropout: Fraction = 0.2
    learning_rate: Positive = 0.03
    weight_decay: NonNegative = 1e-3

    readout = "concatenated"

    def encoder(self, graph: Graph) -> nn.Module:
        return GatEncoder(graph.feature_size, self.heads, self.hidden, self.size, self.dropout)
