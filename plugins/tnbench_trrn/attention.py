"""Eq. 6 for a handful of slots at each of many nodes.

Nodes lie on the last axis. A node's 4 x 6 attention is far too small for a matrix product, so on the CPU it is
written as loops that vectorise across nodes; `weights` is the definition, which other devices run.
"""

from typing import Any

import numba
import torch
from torch import Tensor

from tnbench import Floats


def weights(queries: Tensor, slots: Tensor) -> Tensor:
    """queries (heads, size, memories, nodes), slots (size, slots, nodes) -> (heads, memories, slots, nodes)"""
    return (queries[:, :, :, None] * slots[:, None]).sum(dim=1).softmax(dim=2)


def attend(queries: Tensor, slots: Tensor) -> Tensor:
    """Each query's weighted mean of the slots, in the shape of `queries`."""
    if queries.device.type != "cpu":
        return attend_anywhere(queries, slots)
    attended: Tensor = _Attend.apply(queries.contiguous(), slots.contiguous())  # type: ignore[no-untyped-call]
    return attended


def attend_anywhere(queries: Tensor, slots: Tensor) -> Tensor:
    return (weights(queries, slots)[:, None] * slots[:, None]).sum(dim=3)


class _Attend(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, queries: Tensor, slots: Tensor) -> Tensor:
        shares = _scores(queries, slots).softmax(dim=2)
        ctx.save_for_backward(queries, slots, shares)
        return _mixture(shares, slots)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        queries, slots, shares = ctx.saved_tensors
        gradient = gradient.contiguous()
        by_share = _scores(gradient, slots).mul_(shares)
        by_score = by_share.addcmul_(shares, by_share.sum(dim=2, keepdim=True), value=-1)
        by_slot = torch.empty_like(slots)
        _spread_kernel(*_arrays(shares, gradient, by_score, queries, by_slot))
        return _mixture(by_score, slots), by_slot


def _arrays(*tensors: Tensor) -> list[Floats]:
    return [tensor.detach().numpy() for tensor in tensors]


def _scores(queries: Tensor, slots: Tensor) -> Tensor:
    out = queries.new_empty(len(queries), queries.shape[2], *slots.shape[1:])
    _scores_kernel(*_arrays(queries, slots, out))
    return out


def _mixture(shares: Tensor, slots: Tensor) -> Tensor:
    out = shares.new_empty(len(shares), len(slots), shares.shape[1], shares.shape[3])
    _mixture_kernel(*_arrays(shares, slots, out))
    return out


@numba.njit(cache=True, fastmath=True)  # type: ignore[untyped-decorator]
def _scores_kernel(queries: Floats, slots: Floats, out: Floats) -> None:
    heads, size, memories, nodes = queries.shape
    for h in range(heads):
        for m in range(memories):
            for s in range(slots.shape[1]):
                total = out[h, m, s]
                total[:] = 0
                for d in range(size):
                    a, b = queries[h, d, m], slots[d, s]
                    for n in range(nodes):
                        total[n] += a[n] * b[n]


@numba.njit(cache=True, fastmath=True)  # type: ignore[untyped-decorator]
def _mixture_kernel(shares: Floats, slots: Floats, out: Floats) -> None:
    heads, size, memories, nodes = out.shape
    for h in range(heads):
        for d in range(size):
            for m in range(memories):
                total = out[h, d, m]
                total[:] = 0
                for s in range(slots.shape[1]):
                    a, b = shares[h, m, s], slots[d, s]
                    for n in range(nodes):
                        total[n] += a[n] * b[n]


@numba.njit(cache=True, fastmath=True)  # type: ignore[untyped-decorator]
def _spread_kernel(shares: Floats, gradient: Floats, by_score: Floats, queries: Floats, out: Floats) -> None:
    heads, size, memories, nodes = queries.shape
    for d in range(size):
        for s in range(out.shape[1]):
            total = out[d, s]
            total[:] = 0
            for h in range(heads):
                for m in range(memories):
                    a, b, c, e = shares[h, m, s], gradient[h, d, m], by_score[h, m, s], queries[h, d, m]
                    for n in range(nodes):
                        total[n] += a[n] * b[n] + c[n] * e[n]
