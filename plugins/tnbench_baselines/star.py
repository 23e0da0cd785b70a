from dataclasses import dataclass

import torch
from torch import Tensor, nn

from tnbench import Count, Fraction, NonNegative
from tnbench.neural import Dropout, Encoding, Graph, Linear
from tnbench_baselines.common import Supervised
from tnbench_baselines.neighbourhoods import Attention, links, receptive_field


@dataclass(frozen=True, kw_only=True)
class STAR(Supervised):
    """Xu, Cheng, Luo, Liu and Zhang, IJCAI 2019: a GRU with a gate for the neighbourhood, and two attentions.

    Spatial attention sums each hop's neighbours; temporal attention pools the states in `views` ways, and
    `diversity` weighs the penalty that keeps the views apart. Departures: all neighbours rather than a sample,
    and no self-loops, so a node without links has an empty neighbourhood; dropout on the attributes; and a step's
    temporal attention covers the steps up to it, to be causal.
    """

    hops: Count = 2
    views: Count = 3
    diversity: NonNegative = 1e-3
    dropout: Fraction = 0.2
    weight_decay: NonNegative = 2e-4
    batch_size: Count | None = None

    def encoder(self, graph: Graph) -> nn.Module:
        return StarEncoder(graph.feature_size, self)


class StarEncoder(nn.Module):
    def __init__(self, attributes: int, model: STAR) -> None:
        super().__init__()
        size, hops = model.size, model.hops
        self.size, self.diversity, self.dropout = size, model.diversity, Dropout(model.dropout)
        # For each hop a message, and but for the last a node's own part of its update.
        self.messages = nn.ModuleList(
            Linear(size if hop else attributes, size if hop == hops - 1 else 2 * size, bias=False)
            for hop in range(hops)
        )
        self.attention = nn.ModuleList(Attention(1, size) for _ in range(hops))
        self.updates = nn.ModuleList(Linear(size, size) for _ in range(hops - 1))
        self.neighbourhood = Linear(hops * size, size)
        self.from_attributes = Linear(attributes, 4 * size)
        self.gates, self.candidate = (Linear(2 * size, n * size, bias=False) for n in (3, 1))
        self.relevance = nn.Sequential(Linear(size, size), nn.Tanh(), Linear(size, model.views, bias=False))

    def forward(self, graph: Graph, nodes: Tensor) -> Encoding:
        states, weights, penalty = self._states(graph, nodes)
        pooled = (weights[..., None] * states[:, :, None]).cumsum(0) / weights.cumsum(0)[..., None]
        return Encoding(pooled.flatten(2), penalty)

    def last_step(self, graph: Graph, nodes: Tensor) -> Encoding:
        states, weights, penalty = self._states(graph, nodes)
        pooled = (weights / weights.sum(0)).permute(1, 2, 0) @ states.transpose(0, 1)
        return Encoding(pooled.flatten(1)[None], penalty)

    def _states(self, graph: Graph, nodes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The GRU's states, their weights (steps, nodes, views) in the temporal attention, and the penalty."""
        inputs = graph.project(lambda x: self.from_attributes(self.dropout(x)), nodes)
        states = self.recur(inputs, self.contexts(graph, nodes))
        weights = self.relevance(states).clamp(-30, 30).exp()
        shares = (weights / weights.sum(0)).transpose(0, 1)
        overlap = shares.mT @ shares - torch.eye(shares.shape[-1], device=shares.device)
        return states, weights, self.diversity * overlap.square().sum(dim=(1, 2)).mean()

    def contexts(self, graph: Graph, nodes: Tensor) -> Tensor:
        field = receptive_field(graph, nodes, links, *[1] * len(self.attention))
        projected, gathered = field.project(graph, lambda x: self.messages[0](self.dropout(x))), []
        for hop, edges in enumerate(field.layers):
            gathered.append(self.attention[hop](edges, projected[:, : self.size].contiguous()))
            if hop < len(self.updates):
                own = projected[: edges.shape[0], self.size :] + self.updates[hop](gathered[-1])
                projected = self.messages[hop + 1](own.relu_())
        asked = torch.cat([part[: len(gathered[-1])] for part in gathered], dim=1)
        return field.by_step(graph, self.neighbourhood(asked).tanh())

    def recur(self, inputs: Tensor, contexts: Tensor) -> Tensor:
        states = [torch.zeros_like(contexts[0])]
        for projected, context in zip(inputs, contexts, strict=True):
            to_gates, to_candidate = projected.split(3 * context.shape[-1], dim=-1)
            gates = to_gates + self.gates(torch.cat([states[-1], context], dim=-1))
            update, reset, admit = gates.sigmoid().chunk(3, dim=-1)
            candidate = to_candidate + self.candidate(
                torch.cat([reset * states[-1], admit * context], dim=-1)
            )
            states.append(torch.lerp(states[-1], candidate.tanh(), update))
        return torch.stack(states[1:])
