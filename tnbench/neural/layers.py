"""Layers that encoders share."""

from typing import Any

import torch
from torch import Tensor, nn

_ONEDNN = hasattr(torch.ops.mkldnn, "_linear_pointwise") and "AVX" in torch.backends.cpu.get_cpu_capability()


class Dropout(nn.Module):
    """Dropout with its rate rounded to 1/256: a byte of randomness an entry, several times quicker on a CPU."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.cut = min(round(256 * rate), 255)

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self.cut:
            return values
        words = values.new_empty(values.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None)
        kept = words.view(torch.uint8)[: values.numel()].view(values.shape).ge_(self.cut)
        return values * kept.to(values.dtype).mul_(256 / (256 - self.cut))


def product(left: Tensor, right: Tensor) -> Tensor:
    """``left @ right`` for two matrices.

    Large ones go to oneDNN, which takes half the time of torch's default on AMD processors.
    """
    large = left.numel() * right.shape[1] > 1_500_000 and min(*left.shape, right.shape[1]) >= 8
    if _ONEDNN and large and left.device.type == "cpu" and left.dtype == torch.float32:
        result: Tensor = _Product.apply(left, right)  # type: ignore[no-untyped-call]
        return result
    return left @ right


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, left: Tensor, right: Tensor) -> Tensor:
        ctx.save_for_backward(left, right)
        return _multiply(left, right)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor | None]:
        (left, right), (for_left, for_right) = ctx.saved_tensors, ctx.needs_input_grad
        by_left = _multiply(gradient, right.T) if for_left else None
        by_right = _multiply(left.T, gradient) if for_right else None
        return by_left, by_right


def _multiply(left: Tensor, right: Tensor) -> Tensor:
    # oneDNN first copies a transposed `left`, as in a weight's gradient. That pays only for much the smaller one.
    if not left.is_contiguous() and left.shape[1] > 8 * right.shape[1] and right.shape[1] < 2 * len(left):
        narrow = len(left) >= 2 * right.shape[1]
        return _multiply(right.T.contiguous(), left.T).T if narrow else left @ right
    right = right if right.T.is_contiguous() else right.contiguous()
    result: Tensor = torch.ops.mkldnn._linear_pointwise(left, right.T, None, "none", [], "")
    return result


class Linear(nn.Linear):
    """`torch.nn.Linear`, by way of `product`."""

    def forward(self, input: Tensor) -> Tensor:
        output = product(input.reshape(-1, self.in_features), self.weight.T)
        return (output if self.bias is None else output.add_(self.bias)).view(*input.shape[:-1], -1)
