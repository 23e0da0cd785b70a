from dataclasses import dataclass

import torch
from torch import Tensor, nn

from tnbench import Count
from tnbench.neural import Dropout, Graph, Linear, SparseMatrix
from tnbench_baselines.common import WholeGraph
from tnbench_baselines.neighbourhoods import neighbour_mean
from tnbench_baselines.recurrent import Gru


@dataclass(frozen=True, kw_only=True)
class ROLAND(WholeGraph):
    """You, Du and Leskovec, KDD 2022: a graph network in which every layer's output is a node state.

    A linear layer prepares the attributes. Each of the `layers` then passes messages with a skip connection, and a
    GRU folds the result into that layer's state from the step before. Departures: it is trained by the shared
    loop, through time, rather than snapshot by snapshot with meta-learning; messages are averaged by log(1 + w)
    and carry no edge features; and layer normalisation stands for batch normalisation.
    """

    layers: Count = 2

    def encoder(self, graph: Graph) -> nn.Module:
        return RolandEncoder(graph.feature_size, self.size, self.layers, self.dropout)


def _means(graph: Graph) -> SparseMatrix:
    return graph.sparse(neighbour_mean(graph))


class Layer(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.mix, self.norm, self.update = Linear(2 * size, size), nn.LayerNorm(size), Gru(size, size)

    def forward(self, graph: Graph, inputs: Tensor, nodes: Tensor | None) -> Tensor:
        """From the layer below, (steps, all nodes, size), to this layer's states of `nodes`."""
        gathered = (graph.prepared(_means) @ inputs.flatten(0, 1)).view(inputs.shape)
        both = torch.cat(
            [x if nodes is None else x.index_select(1, nodes) for x in (inputs, gathered)], dim=2
        )
        states: Tensor = self.update(self.norm(self.mix(both)).relu_())
        return states


class RolandEncoder(nn.Module):
    def __init__(self, attributes: int, size: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.dropout, self.prepare = Dropout(dropout), Linear(attributes, size)
        self.layers = nn.ModuleList(Layer(size) for _ in range(layers))

    def forward(self, graph: Graph, nodes: Tensor) -> Tensor:
        states = graph.project(lambda x: self.prepare(self.dropout(x)))
        for layer in self.layers:
            states = layer(graph, states, nodes if layer is self.layers[-1] else None)
        return states
