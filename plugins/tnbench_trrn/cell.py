"""One step of TRRN's recurrence. Equation numbers are those of Xu et al., AAAI 2021.

Tensors are laid out (size, memories, nodes): a layer is then one matrix product, and all else runs along nodes.
"""

import math
from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from tnbench.neural import product
from tnbench_trrn import attention

Routing = Literal["learned", "all", "top-half"]
FACTORS = 2


class Step(NamedTuple):
    memories: Tensor  # (size, memories, nodes)
    outputs: Tensor  # (size, memories, nodes)
    active: Tensor  # (memories, nodes)


def apply(weight: Tensor, inputs: Tensor, bias: Tensor | None = None) -> Tensor:
    """A linear layer on the first axis."""
    outputs = product(weight, inputs.flatten(1))
    outputs = outputs if bias is None else outputs.add_(bias[:, None])
    return outputs if inputs.ndim == 2 else outputs.view(-1, *inputs.shape[1:])


def straight_through(hard: Tensor, soft: Tensor) -> Tensor:
    return hard.to(soft.dtype) + (soft - soft.detach())


def _draw(layer: nn.Linear, gain: float) -> None:
    nn.init.normal_(layer.weight, std=gain / math.sqrt(layer.in_features))


class Cell(nn.Module):
    def __init__(self, size: int, heads: int, routing: Routing) -> None:
        super().__init__()
        self.size, self.heads, self.routing = size, heads, routing
        if routing != "all":
            self.summary = nn.Linear(FACTORS * size, size, bias=False)
            self.policy_hidden = nn.Linear(2 * size, size)
            self.policy_output = nn.Linear(size, 2)
            # Logits start larger than the routers' noise. Otherwise only the noise would ever open a router, and
            # evaluation, which has none, would use no memory's attention.
            for layer, gain in [(self.summary, 1.0), (self.policy_hidden, 1.4), (self.policy_output, 4.0)]:
                _draw(layer, gain)
            self.policy_output.bias.data = torch.tensor([0.0, 1.0])
        self.query, self.key, self.value = (nn.Linear(size, heads * size, bias=False) for _ in range(3))
        self.merge = nn.Linear(heads * size, size, bias=False)
        self.candidate_hidden, self.candidate_output = nn.Linear(size, size), nn.Linear(size, size)
        self.norm = nn.LayerNorm(size)
        self.gates = nn.Linear((1 + FACTORS) * size, 3 * size)
        # At torch's smaller scale the attention fades before it is of use, and the routers then close for good.
        for layer in (
            self.query,
            self.key,
            self.value,
            self.merge,
            self.candidate_hidden,
            self.candidate_output,
        ):
            _draw(layer, 1.0)

    @torch.no_grad()
    def spread_time_scales(self, steps: int) -> None:
        """Starts each entry as a running mean over 2 to `steps` + 1 steps (Tallec and Ollivier, ICLR 2018)."""
        forget, admit, _ = self.gates.bias.chunk(3)
        admit.copy_(-forget.uniform_(1, steps).log_())

    def folded(self) -> tuple[Tensor, Tensor]:
        """Eq. 7-9 as two matrices, W^s W^q and W^o W^v for each head: keys and values need never be computed."""
        query, key, value = (
            layer.weight.view(self.heads, self.size, -1) for layer in (self.query, self.key, self.value)
        )
        merge = self.merge.weight.view(self.size, self.heads, -1).transpose(0, 1)
        return (key.mT @ query).flatten(0, 1) / math.sqrt(self.size), (merge @ value).transpose(0, 1).flatten(
            1
        )

    def forward(
        self, before: Step, factors: Tensor, noise: Tensor | None, folded: tuple[Tensor, Tensor]
    ) -> Step:
        """`factors` is (FACTORS, size, nodes). `noise` is the routers' g^1 - g^0 (Eq. 3), or None to evaluate."""
        memories, joined = before.memories, factors.flatten(0, 1)
        active = self.route(memories, joined, noise)
        attended = attention.attend(*self.queries_and_slots(memories, factors, folded[0]))
        change = product(folded[1], attended.view(-1, active.numel())).sub_(memories.flatten(1))
        # Eq. 10, with the mask on the attention's output: a zeroed query would attend uniformly, not stay idle.
        updated = (active * change.view_as(memories)).add_(memories, alpha=2)
        own, shared = self.gates.weight.tensor_split([self.size], dim=1)
        gates = apply(own, before.outputs) + apply(shared, joined, self.gates.bias)[:, None]
        forget, admit, emit = gates.sigmoid_().chunk(3)  # Eq. 12
        memories = (forget * memories).add_(admit * self.candidate(updated))  # Eq. 13
        return Step(memories, emit * memories.tanh(), active)  # Eq. 14

    def route(self, memories: Tensor, joined: Tensor, noise: Tensor | None) -> Tensor:
        if self.routing == "all":
            return torch.ones_like(memories[0])
        own, shared = self.policy_hidden.weight.chunk(2, dim=1)
        context = apply(shared @ self.summary.weight, joined, self.policy_hidden.bias)
        hidden = (apply(own, memories) + context[:, None]).relu_()
        # Eq. 2. Of two logits only the difference counts, and their softmax (Eq. 5) is its sigmoid.
        logits = apply(self.policy_output.weight.diff(dim=0), hidden, self.policy_output.bias.diff())[0]
        if self.routing == "top-half":
            top = logits.argsort(dim=0, descending=True, stable=True).argsort(dim=0) < max(
                1, len(logits) // 2
            )
            return straight_through(top, logits.softmax(dim=0))
        logits = logits if noise is None else logits + noise
        return straight_through(logits > 0, logits.sigmoid())  # Eq. 4

    def queries_and_slots(self, memories: Tensor, factors: Tensor, query: Tensor) -> tuple[Tensor, Tensor]:
        slots = torch.cat([memories, factors.transpose(0, 1)], dim=1)
        return apply(query, memories).view(self.heads, *memories.shape), slots

    def candidate(self, updated: Tensor) -> Tensor:
        """Psi of Eq. 13: two layers, then layer normalisation."""
        hidden = apply(self.candidate_hidden.weight, updated.flatten(1), self.candidate_hidden.bias).relu_()
        output = apply(self.candidate_output.weight, hidden, self.candidate_output.bias)
        # Batch normalisation works along the first axis, which here is the layer.
        normal = functional.batch_norm(output, None, None, training=True, eps=self.norm.eps)
        return (self.norm.weight[:, None] * normal).add_(self.norm.bias[:, None]).view_as(updated)
