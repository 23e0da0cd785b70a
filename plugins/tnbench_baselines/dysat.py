from contextlib import nullcontext
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from tnbench import Count, Positive
from tnbench.neural import Dropout, Graph, Linear
from tnbench_baselines.common import Supervised
from tnbench_baselines.neighbourhoods import Attention, receptive_field, with_loops


@dataclass(frozen=True, kw_only=True)
class DySAT(Supervised):
    """Sankar, Wu, Gou, Zhang and Yang, WSDM 2020: attention over neighbours, then over a node's earlier steps.

    Departures: it is trained with its head rather than on random-walk contexts; its inputs are the attributes
    rather than one-hot vectors, with a residual path past the structural layer; positions are sinusoids, so
    that a step beyond the training network has one; dropout applies to the attributes and not to the attention
    weights; and temporal attention is scaled by the square root of a head's size, where the authors' code takes
    that of the number of steps, which would let later steps change earlier embeddings.
    """

    heads: Count = 4
    size: Count = 64
    learning_rate: Positive = 0.01

    def __post_init__(self) -> None:
        if self.size % self.heads:
            raise ValueError("size must be a multiple of heads")

    def encoder(self, graph: Graph) -> nn.Module:
        return DySatEncoder(graph.feature_size, self.size, self.heads, self.dropout)


def positions(graph: Graph, size: int) -> Tensor:
    index = torch.arange(size, device=graph.device)
    angles = torch.arange(graph.steps, device=graph.device)[:, None, None] / 100 ** (index // 2 * 2 / size)
    return (angles + index % 2 * torch.pi / 2).sin()


class DySatEncoder(nn.Module):
    def __init__(self, attributes: int, size: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.size, self.heads, self.dropout = size, heads, Dropout(dropout)
        self.inputs = Linear(attributes, 2 * size, bias=False)
        self.structural = Attention(heads, size // heads, weighted=True)
        self.query, self.key, self.value = (Linear(size, size, bias=False) for _ in range(3))
        self.feed_forward = Linear(size, size)

    def forward(self, graph: Graph, nodes: Tensor) -> Tensor:
        return self._encode(graph, nodes, last=False)

    def last_step(self, graph: Graph, nodes: Tensor) -> Tensor:
        return self._encode(graph, nodes, last=True)

    def _encode(self, graph: Graph, nodes: Tensor, last: bool) -> Tensor:
        field = receptive_field(graph, nodes, with_loops, self.heads)
        own, messages = field.project(graph, lambda x: self.inputs(self.dropout(x))).chunk(2, dim=1)
        gathered = self.structural(field.layers[0], messages.contiguous())
        local = field.by_step(graph, functional.elu(own[: len(gathered)] + gathered)) + graph.prepared(
            positions, self.size
        )
        asking = local[-1:] if last else local
        query, key, value = [  # (nodes, heads, steps, size / heads)
            projected.unflatten(2, (self.heads, -1)).permute(1, 2, 0, 3)
            for projected in (self.query(asking), self.key(local), self.value(local))
        ]
        # On a GPU, the fused kernels add up their gradients in no fixed order.
        with sdpa_kernel(SDPBackend.MATH) if query.is_cuda else nullcontext():
            attended = functional.scaled_dot_product_attention(query, key, value, is_causal=not last)
        attended = attended.permute(2, 0, 1, 3).flatten(2)
        embeddings: Tensor = self.feed_forward(attended).relu() + attended + asking
        return embeddings
