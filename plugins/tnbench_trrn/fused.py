"""TRRN's whole recurrence as one differentiable torch operation on the CPU. `cell` is its definition."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from tnbench_trrn import activations, kernels
from tnbench_trrn.cell import FACTORS, Cell
from tnbench_trrn.kernels import Values, Weights
from tnbench_trrn.loops import TILE

BLOCK = 96
"""The most nodes that go through a step together. Their values then about fill a second-level cache."""
ROUTINGS = {"all": activations.ALL, "learned": activations.LEARNED, "top-half": activations.TOP_HALF}
COLUMNS = ("given_bias", "hidden_bias", "output_bias", "gain", "shift")


def unroll(cell: Cell, factors: Tensor, noise: Tensor, since: int) -> tuple[Tensor, Tensor]:
    """As `Cell.unroll`: the outputs from step `since` on, side by side, and every step's decisions."""
    (steps, nodes, memories), size = noise.shape, cell.size
    blocks = math.ceil(nodes / BLOCK)
    width = 16 * math.ceil(nodes / blocks / 16)

    def by_block(values: Tensor) -> Tensor:  # (steps, nodes, n) -> (blocks, steps, n, width)
        values = functional.pad(values, (0, 0, 0, blocks * width - nodes))
        return values.view(steps, blocks, width, -1).permute(1, 0, 3, 2).contiguous()

    offsets = noise if cell.routing == "all" else noise + cell.policy_output.bias.diff()
    padded = functional.pad(factors, (0, -size % TILE)) if size % TILE else factors
    inputs = by_block(padded.flatten(2)), by_block(offsets).flatten(2), *folded(cell)
    outputs, active = _Unroll.apply(cell, since % steps, *inputs)  # type: ignore[no-untyped-call]
    outputs = outputs[:, :, :size].unflatten(3, (memories, width)).permute(1, 0, 4, 3, 2)
    active = active.unflatten(2, (memories, width)).permute(1, 0, 3, 2)
    return outputs.reshape(len(outputs), -1, memories * size)[:, :nodes], active.flatten(1, 2)[:, :nodes]


def folded(cell: Cell) -> Weights:
    """The cell's weights, with the products that do not depend on the nodes taken once.

    Eq. 7-9 become two matrices, W^s W^q and W^o W^v for each head, so keys and values are never computed.
    "given" gives the factors' terms of the gates and of the policy network. Sizes are padded with zeros.
    """
    size, spare = cell.size, -cell.size % TILE

    query, key, value = (
        layer.weight.view(cell.heads, size, size) for layer in (cell.query, cell.key, cell.value)
    )
    merge = cell.merge.weight.view(size, cell.heads, size).transpose(0, 1)
    policy, logit = torch.zeros(size, (1 + FACTORS) * size + 1), torch.zeros(1, size)
    if cell.routing != "all":
        own, summary = cell.policy_hidden.weight.chunk(2, dim=1)
        policy = torch.column_stack([own, summary @ cell.summary.weight, cell.policy_hidden.bias])
        logit = cell.policy_output.weight.diff(dim=0)
    given = torch.cat([torch.column_stack([cell.gates.weight, cell.gates.bias]), policy])

    def matrix(weight: Tensor, height: int = size) -> Tensor:
        if not spare and height == size:
            return weight
        parts = weight.reshape(-1, height, weight.shape[1] // size, size)
        return functional.pad(parts, (0, spare, 0, 0, 0, -height % TILE)).flatten(2).flatten(0, 1)

    def column(bias: Tensor) -> Tensor:
        return (functional.pad(bias.reshape(-1, size), (0, spare)) if spare else bias).reshape(-1, 1)

    return Weights(
        given=matrix(given[:, size:-1]),
        given_bias=column(given[:, -1]),
        policy=matrix(policy[:, :size]),
        logit=matrix(logit, height=1),
        query=matrix((key.mT @ query).flatten(0, 1) / math.sqrt(size)),
        merge=matrix((merge @ value).transpose(0, 1).flatten(1)),
        hidden=matrix(cell.candidate_hidden.weight),
        hidden_bias=column(cell.candidate_hidden.bias),
        output=matrix(cell.candidate_output.weight),
        output_bias=column(cell.candidate_output.bias),
        gain=column(cell.norm.weight),
        shift=column(cell.norm.bias),
        gates=matrix(cell.gates.weight[:, :size]),
    )


def scratch(heads: int, rows: int, nodes: int, columns: int) -> Values:
    slots = columns // nodes + FACTORS
    shapes: dict[str, tuple[int, ...]] = dict.fromkeys(Values._fields, (rows, columns)) | {
        "given": (4 * rows, nodes),
        "logits": (TILE, columns),
        "routers": (2, columns),
        "slots": (slots, rows, columns),
        "queries": (heads * rows, columns),
        "shares": (heads, slots, columns),
        "attended": (heads * rows, columns),
        "moments": (2, columns),
        "gates": (3 * rows, columns),
    }
    return Values(*(torch.zeros(shape).numpy() for shape in shapes.values()))  # torch aligns them for vectors


def _array(tensor: Tensor) -> Any:
    return tensor.detach().contiguous().numpy()


class _Unroll(torch.autograd.Function):
    """Its tensors are (blocks, steps, ...), with a block's memories one after the other on the last axis."""

    @staticmethod
    def forward(ctx: Any, cell: Cell, since: int, factors: Tensor, offsets: Tensor, *weights: Tensor) -> Any:
        (blocks, steps, _, nodes), columns, rows = factors.shape, offsets.shape[2], len(weights[-1]) // 3
        states, active = torch.empty(blocks, steps + 1, 2, rows, columns), torch.empty_like(offsets)
        states[:, 0, 0], states[:, 0, 1] = (
            torch.eye(rows, columns // nodes).repeat_interleave(nodes, dim=1),
            0,
        )
        w, values = tuple(map(_array, weights)), tuple(named := scratch(cell.heads, rows, nodes, columns))
        ctx.arrays, ctx.since = (w, values, _array(factors), _array(offsets), states.numpy()), since
        routing, size = ctx.settings = ROUTINGS[cell.routing], cell.size
        for given, shifts, state, decisions in zip(*ctx.arrays[2:], active.numpy(), strict=True):
            for t in range(steps):
                kernels.step(w, given[t], shifts[t], state[t], routing, size, values, state[t + 1])
                decisions[t] = named.routers[0]
        return states[:, 1 + since :, 1], active

    @staticmethod
    def backward(ctx: Any, by_outputs: Tensor, by_active: Tensor) -> tuple[Tensor | None, ...]:
        (w, values, factors, offsets, states), (routing, size) = ctx.arrays, ctx.settings
        turned = tuple(
            a if name in COLUMNS else a.T.copy() for name, a in zip(Weights._fields, w, strict=True)
        )
        by_weights = tuple(map(np.zeros_like, w))
        by_values = tuple(torch.zeros(array.shape).numpy() for array in values)
        by_factors, by_offsets = torch.zeros(factors.shape).numpy(), _array(by_active).copy()
        by_state, again = torch.empty(2, *states.shape[2:]).numpy()
        for block, (by_output, state) in enumerate(zip(_array(by_outputs), states, strict=True)):
            by_state[:] = 0
            for t in reversed(range(factors.shape[1])):
                if t >= ctx.since:
                    by_state[1] += by_output[t - ctx.since]
                given, gradients = factors[block, t], (by_state, by_offsets[block, t], by_factors[block, t])
                kernels.step(w, given, offsets[block, t], state[t], routing, size, values, again)
                kernels.step_back(
                    turned, given, state[t : t + 2], routing, size, values, gradients, by_weights, by_values
                )
        return None, None, *map(torch.from_numpy, (by_factors, by_offsets, *by_weights))
