"""CUDA graphs. A step of these models is many tiny kernels, which a recording launches with one call."""

import gc
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor, nn


def is_replayable(encoder: nn.Module) -> bool:
    """A recording repeats whatever Python decided while it was made, so an encoder has to ask for one.

    That is not inherited: a subclass may add such a decision.
    """
    return bool(vars(type(encoder)).get("replayable"))


def replayed(
    function: Callable[..., Tensor], encoder: nn.Module, device: torch.device
) -> Callable[..., Tensor]:
    """`function`, which takes tensors and calls `encoder`; on a GPU, as a recording of its kernels."""
    return _Replayed(function, device) if device.type == "cuda" and is_replayable(encoder) else function


class _Recording(NamedTuple):
    kernels: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    output: Tensor


@cache
def _side_stream(device: torch.device) -> torch.cuda.Stream:
    return torch.cuda.Stream(device)  # type: ignore[no-untyped-call]


class _Replayed:
    """The first call runs as it is, and so makes whatever is made once. Then each shape of input is recorded."""

    def __init__(self, function: Callable[..., Tensor], device: torch.device) -> None:
        self.function, self.stream, self.warm = function, _side_stream(device), False
        self.pool = torch.cuda.graph_pool_handle()
        self.recordings: dict[tuple[torch.Size, ...], _Recording] = {}

    def __call__(self, *inputs: Tensor) -> Tensor:
        if not self.warm:
            return self._warm_up(inputs)
        shapes = tuple(tensor.shape for tensor in inputs)
        if shapes not in self.recordings:
            self.recordings[shapes] = self._record([tensor.clone() for tensor in inputs])
        recording = self.recordings[shapes]
        for place, tensor in zip(recording.inputs, inputs, strict=True):
            place.copy_(tensor)
        recording.kernels.replay()
        return recording.output.clone()  # the recordings share their memory

    def _record(self, places: list[Tensor]) -> _Recording:
        kernels, collecting = torch.cuda.CUDAGraph(), gc.isenabled()
        gc.disable()  # freeing an earlier fit's recording now would spoil this one
        try:
            with torch.cuda.graph(kernels, self.pool, self.stream):
                return _Recording(kernels, places, self.function(*places))
        finally:
            if collecting:
                gc.enable()

    def _warm_up(self, inputs: tuple[Tensor, ...]) -> Tensor:
        self.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.stream):
            output = self.function(*inputs)
        torch.cuda.current_stream().wait_stream(self.stream)
        self.warm = True
        return output
