"""Attention over a few neighbours, in compiled loops. Torch is slow at many products of tiny matrices."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from tnbench import Floats, Ints, jit


@jit(fastmath=True, inline="always")
def _dot(whole: Floats, state: Floats, extra: Floats) -> Any:
    total, rest = np.float32(0), whole[len(state) :]
    for place in range(len(state)):
        total += whole[place] * state[place]
    for place in range(len(extra)):
        total += rest[place] * extra[place]
    return total


@jit(fastmath=True, inline="always")
def _add(total: Floats, weight: float, values: Floats) -> None:
    for place in range(len(values)):
        total[place] += weight * values[place]


@jit(fastmath=True)
def _forward(probes: Floats, states: Floats, places: Ints, extras: Floats, counts: Ints, kept: Floats) -> Any:
    means, weights = np.zeros_like(probes), np.zeros_like(kept)
    for node, head in np.ndindex(probes.shape[:2]):
        own, mean = weights[node, head, : counts[node]], means[node, head]
        highest, total = np.float32(-3e38), np.float32(0)
        for event in range(len(own)):
            own[event] = _dot(probes[node, head], states[places[node, event]], extras[node, event])
            highest = max(highest, own[event])
        for event in range(len(own)):
            own[event] = np.exp(own[event] - highest)
            total += own[event]
        for event in range(len(own)):
            own[event] /= total
            _add(mean, own[event] * kept[node, head, event], states[places[node, event]])
            _add(mean[states.shape[1] :], own[event] * kept[node, head, event], extras[node, event])
    return means, weights


@jit(fastmath=True)
def _backward(gradient: Floats, weights: Floats, inputs: Any) -> Any:
    probes, states, places, extras, counts, kept = inputs
    by_probes, by_states, size = np.zeros_like(probes), np.zeros_like(states), states.shape[1]
    pulls = np.empty(places.shape[1], np.float32)
    for node, head in np.ndindex(probes.shape[:2]):
        own, given, usual = weights[node, head], gradient[node, head], np.float32(0)
        for event in range(counts[node]):
            pulls[event] = kept[node, head, event] * _dot(
                given, states[places[node, event]], extras[node, event]
            )
            usual += own[event] * pulls[event]
        for event in range(counts[node]):
            by_logit, place = own[event] * (pulls[event] - usual), places[node, event]
            _add(by_probes[node, head], by_logit, states[place])
            _add(by_probes[node, head, size:], by_logit, extras[node, event])
            _add(by_states[place], by_logit, probes[node, head, :size])
            _add(by_states[place], own[event] * kept[node, head, event], given[:size])
    return by_probes, by_states


class _Attention(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *inputs: Tensor) -> Tensor:
        ctx.inputs = tuple(each.detach().contiguous().cpu().numpy() for each in inputs)
        means, ctx.weights = _forward(*ctx.inputs)
        return torch.as_tensor(means, device=inputs[0].device)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        found = _backward(gradient.contiguous().cpu().numpy(), ctx.weights, ctx.inputs)
        return *(torch.as_tensor(each, device=gradient.device) for each in found), *[None] * 4


def attend(
    probes: Tensor, states: Tensor, places: Tensor, extras: Tensor, counts: Tensor, kept: Tensor
) -> Tensor:
    """Each node's mean (n, heads, width) of its neighbours' inputs, weighted by the softmax of their dot products
    with its `probes` (n, heads, width).

    A neighbour's input is its row of `states`, which `places` (n, k) gives, followed by its `extras`, which get no
    gradient. Only a node's first `counts` neighbours are real, and the weights are multiplied by `kept` (n, heads, k).
    """
    means: Tensor = _Attention.apply(probes, states, places, extras, counts, kept)  # type: ignore[no-untyped-call]
    return means
