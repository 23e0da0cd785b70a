"""Layers that encoders share."""

import torch
from torch import Tensor, nn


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
