"""One step of TRRN's recurrence. Equation numbers are those of Xu et al., AAAI 2021.

Tensors are laid out (size, memories, nodes): a layer is then one matrix product, and all else runs along nodes.
"""

import math
from collections.abc import Iterable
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


class Weights(NamedTuple):
    """What every step multiplies its state by. `Cell.folded` makes them once for all the steps."""

    query: Tensor
    merge: Tensor
    candidate: Tensor
    gates: Tensor
    policy: tuple[Tensor, ...]  # its two layers; none if every memory is active


class Given(NamedTuple):
    """One step's terms that do not depend on the state. `Cell.given` makes them for all the steps at once."""

    factors: Tensor  # (size, FACTORS, nodes)
    gates: Tensor  # (3 size, 1, nodes)
    policy: tuple[Tensor, ...]  # added to its hidden layer, and to its logits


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

    def folded(self) -> Weights:
        """Eq. 7-9 become two matrices, W^s W^q and W^o W^v for each head: keys and values are never computed."""
        query, key, value = (
            layer.weight.view(self.heads, self.size, -1) for layer in (self.query, self.key, self.value)
        )
        merge = self.merge.weight.view(self.size, self.heads, -1).transpose(0, 1)
        policy: tuple[Tensor, ...] = ()
        if self.routing != "all":
            # Of Eq. 2's two logits only the difference counts, and their softmax (Eq. 5) is its sigmoid.
            policy = self.policy_hidden.weight[:, : self.size], self.policy_output.weight.diff(dim=0)
        return Weights(
            query=(key.mT @ query).flatten(0, 1) / math.sqrt(self.size),
            merge=(merge @ value).transpose(0, 1).flatten(1),
            candidate=2 * self.candidate_hidden.weight,  # it is applied to half of Eq. 10
            gates=self.gates.weight[:, : self.size].contiguous(),
            policy=policy,
        )

    def given(self, factors: Tensor, noise: Tensor | None) -> list[Given]:
        """`factors` is (FACTORS, size, steps, nodes). `noise` is the routers' g^1 - g^0 (Eq. 3), or None."""
        joined, steps = factors.flatten(0, 1), factors.shape[2]
        gates = apply(self.gates.weight[:, self.size :], joined, self.gates.bias)[:, None].unbind(2)
        policy: Iterable[tuple[Tensor, ...]] = [()] * steps
        if self.routing != "all":
            from_factors = self.policy_hidden.weight[:, self.size :] @ self.summary.weight
            biases = self.policy_output.bias.diff().expand(steps, 1, 1)
            contexts = apply(from_factors, joined, self.policy_hidden.bias)[:, None].unbind(2)
            offsets = biases if noise is None or self.routing == "top-half" else biases + noise
            policy = zip(contexts, offsets, strict=True)
        return list(map(Given, factors.permute(2, 1, 0, 3), gates, policy))

    def forward(self, before: Step, given: Given, weights: Weights) -> Step:
        memories = before.memories
        active = self.route(memories, given, weights)
        attended = attention.attend(*self.queries_and_slots(memories, given.factors, weights.query))
        change = product(weights.merge, attended.view(-1, active.numel())).sub_(memories.flatten(1))
        # Half of Eq. 10, with the mask on the attention's output: a zeroed query would attend uniformly.
        updated = torch.addcmul(memories, active / 2, change.view_as(memories))
        gates = apply(weights.gates, before.outputs) + given.gates
        forget, admit, emit = gates.sigmoid_().chunk(3)  # Eq. 12
        memories = (forget * memories).addcmul_(admit, self.candidate(updated, weights.candidate))  # Eq. 13
        return Step(memories, emit * memories.tanh(), active)  # Eq. 14

    def route(self, memories: Tensor, given: Given, weights: Weights) -> Tensor:
        if self.routing == "all":
            return torch.ones_like(memories[0])
        hidden = (apply(weights.policy[0], memories) + given.policy[0]).relu_()
        logits = apply(weights.policy[1], hidden).view_as(memories[0]) + given.policy[1]  # Eq. 2
        if self.routing == "top-half":
            ranks = logits.argsort(dim=0, descending=True, stable=True).argsort(dim=0)
            return straight_through(ranks < max(1, len(logits) // 2), logits.softmax(dim=0))
        return straight_through(logits > 0, logits.sigmoid())  # Eq. 4-5

    def queries_and_slots(self, memories: Tensor, factors: Tensor, query: Tensor) -> tuple[Tensor, Tensor]:
        slots = torch.cat([memories, factors], dim=1)
        return apply(query, memories).view(self.heads, *memories.shape), slots

    def candidate(self, updated: Tensor, first: Tensor) -> Tensor:
        """Psi of Eq. 13: two layers, then layer normalisation."""
        hidden = apply(first, updated.flatten(1), self.candidate_hidden.bias).relu_()
        output = apply(self.candidate_output.weight, hidden, self.candidate_output.bias)
        # Batch normalisation works along the first axis, which here is the layer.
        normal = functional.batch_norm(output, None, None, training=True, eps=self.norm.eps)
        return torch.addcmul(self.norm.bias[:, None], self.norm.weight[:, None], normal).view_as(updated)
