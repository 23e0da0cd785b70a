"""DyGFormer (Yu et al., NeurIPS 2023). It embeds the two ends together, so each candidate needs a pass of its own."""

import itertools
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, pad, scaled_dot_product_attention

from tnbench import Count, Fraction, Ints, Range, Space, jit
from tnbench.neural import Dropout, History, Linear, NeuralEventModel, TimeCode
from tnbench_events.layers import FeedForward

HEADS = 2


@dataclass(frozen=True, kw_only=True)
class DyGFormer(NeuralEventModel):
    size: Count = 32
    """The Transformer's width, which the channels share."""
    time_size: Count = 32
    length: Count = 32
    """Of each end's sequence: the node itself, and its latest events."""
    patch: Count = 2
    """How many of them make one token."""
    layers: Count = 2
    dropout: Fraction = 0.0

    space: ClassVar[Space] = {**NeuralEventModel.space, "patch": (1, 2, 4), "dropout": Range(0.0, 0.5)}

    def __post_init__(self) -> None:
        if self.size % (2 * HEADS) or self.length % self.patch or self.length < 2:
            raise ValueError(
                f"size must be a multiple of {2 * HEADS}, and length one of patch and at least 2"
            )

    def encoder(self, history: History) -> nn.Module:
        return Encoder(self, history.attributes.shape[1], history.edge_features)


@jit()
def occurrences(sources: Ints, targets: Ints) -> Ints:
    """(2, n, k, 2 * length): how often each node of a pair's two sequences occurs in the first, and in the second.

    `sources` is (n, length) and `targets` (n, k, length). Padding is -1, and occurs nowhere.
    """
    length = sources.shape[1]
    found = np.empty((2, *targets.shape[:2], 2 * length), np.int64)
    counts = np.zeros((2, max(sources.max(), targets.max()) + 2), np.int32)
    for row, column in np.ndindex(targets.shape[:2]):
        first, second = sources[row], targets[row, column]
        for place in range(length):
            counts[0, first[place]] += first[place] >= 0
            counts[1, second[place]] += second[place] >= 0
        for side in range(2):
            for place in range(length):
                found[side, row, column, place] = counts[side, first[place]]
                found[side, row, column, length + place] = counts[side, second[place]]
        for place in range(length):
            counts[0, first[place]] = counts[1, second[place]] = 0
    return found


class Block(nn.Module):
    """A Transformer layer. The `last` one returns the mean of each end's tokens, (pairs, 2, size)."""

    def __init__(self, size: int, dropout: float, last: bool) -> None:
        super().__init__()
        self.norm, self.project, self.merge = nn.LayerNorm(size), Linear(size, 3 * size), Linear(size, size)
        self.dropout, self.feed_forward = Dropout(dropout), FeedForward(size, 4 * size, dropout, pools=last)

    def forward(self, tokens: Tensor) -> Tensor:
        queries, keys, values = (
            self.project(self.norm(tokens)).unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        )
        attended = scaled_dot_product_attention(queries, keys, values).transpose(1, 2).flatten(2)
        tokens = tokens + self.dropout(self.merge(attended))
        mixed: Tensor = self.feed_forward(
            torch.unflatten(tokens, 1, (2, -1)) if self.feed_forward.pools else tokens
        )
        return mixed


class Encoder(nn.Module):
    def __init__(self, model: DyGFormer, attributes: int, edge_features: int) -> None:
        super().__init__()
        self.length, self.patch, self.code = model.length, model.patch, TimeCode(model.time_size)
        inner = model.size // 4
        self.count_code = nn.Sequential(nn.Linear(1, inner), nn.ReLU(), nn.Linear(inner, inner))
        # A channel whose input does not exist is left out, and the others take its share of the width.
        inputs = [size for size in (inner, model.time_size, edge_features, attributes) if size]
        bounds = np.linspace(0, model.size, len(inputs) + 1).astype(int).tolist()
        widths = (high - low for low, high in itertools.pairwise(bounds))
        self.channels = nn.ModuleList(
            Linear(model.patch * size, width) for size, width in zip(inputs, widths, strict=True)
        )
        layers = range(model.layers)
        self.blocks = nn.Sequential(
            *(Block(model.size, model.dropout, layer == layers[-1]) for layer in layers)
        )
        self.output = Linear(model.size, model.size)

    def _patched(self, channel: int, values: Tensor) -> Tensor:
        projected: Tensor = self.channels[channel](
            values.reshape(*values.shape[:-2], -1, self.patch * values.shape[-1])
        )
        return projected

    def pairs(
        self, history: History, sources: Tensor, targets: Tensor, times: Tensor
    ) -> tuple[Tensor, Tensor]:
        ends = torch.cat([sources[:, None], targets], dim=1)
        events = history.latest(ends.flatten(), times.repeat_interleave(ends.shape[1]), self.length - 1)
        nodes, real = torch.cat([ends.view(-1, 1), events.nodes], dim=1), pad(events.real, (1, 0), value=True)
        inputs = [self.code(pad(events.ages, (1, 0))).mul_(real[..., None])]
        inputs += [pad(events.features, (0, 0, 1, 0))] if history.edge_features else []
        inputs += [history.attributes[nodes] * real[..., None]] if history.attributes.shape[1] else []
        own = torch.cat([self._patched(1 + channel, values) for channel, values in enumerate(inputs)], dim=2)
        first, second = torch.split(torch.unflatten(own, 0, ends.shape), [1, targets.shape[1]], dim=1)
        own = torch.cat([first.expand_as(second), second], dim=2)  # (n, k, tokens, width)

        sequences = nodes.where(real, -1).view(*ends.shape, -1).cpu().numpy()
        counts = history.tensor(occurrences(sequences[:, 0].copy(), sequences[:, 1:].copy()))
        codes = self.count_code(torch.arange(self.length + 1.0, device=history.device)[:, None])
        shared = self._patched(0, embedding(counts[0], codes) + embedding(counts[1], codes))

        means = self.blocks(torch.cat([own, shared], dim=3).flatten(0, 1))
        first, second = self.output(means).view(*targets.shape, 2, -1).unbind(2)
        return first, second
