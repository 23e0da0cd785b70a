"""A network as tensors on the training device."""

import warnings
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy import sparse
from torch import Tensor

from tnbench.arrays import Sparse
from tnbench.graphs import standardised
from tnbench.network import Network

T = TypeVar("T")


class SparseMatrix:
    """A constant sparse matrix. ``matrix @ tensor`` is differentiable, and transposes only once."""

    def __init__(self, matrix: Sparse, device: torch.device) -> None:
        self._matrix, self._device = matrix, device
        self.forward = self._as_tensor(matrix)

    @cached_property
    def backward(self) -> Tensor:
        return self._as_tensor(self._matrix.T)

    def _as_tensor(self, matrix: Sparse) -> Tensor:
        matrix = sparse.csr_array(matrix, dtype=np.float32, copy=True)
        matrix.sum_duplicates()
        arrays = (matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32), matrix.data)
        rows, columns, values = (torch.from_numpy(array) for array in arrays)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # "CSR support is in beta"
            return torch.sparse_csr_tensor(
                rows, columns, values, matrix.shape, device=self._device, check_invariants=False
            )

    def __matmul__(self, dense: Tensor) -> Tensor:
        product: Tensor = _Product.apply(self, dense)  # type: ignore[no-untyped-call]
        return product


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: SparseMatrix, dense: Tensor) -> Tensor:
        ctx.matrix = matrix
        return matrix.forward @ dense.contiguous()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor]:
        return None, ctx.matrix.backward @ gradient.contiguous()


class Graph:
    """What an encoder reads. In link tasks it is called on graphs with fewer or more steps than it trained on."""

    def __init__(self, network: Network, device: torch.device) -> None:
        self.network, self.device = network, device
        self.nodes, self.steps = network.nodes, network.steps
        self._prepared: dict[Hashable, Any] = {}

    @cached_property
    def features(self) -> Tensor:
        """(steps, nodes, D), standardised within each step. Fixed attributes are stored once."""
        fixed = self.network.attributes
        values = fixed if fixed is not None and fixed.ndim == 2 else self.network.features
        return self.tensor(standardised(values)).expand(self.steps, -1, -1)

    def project(self, layer: Callable[[Tensor], Tensor], nodes: Tensor | None = None) -> Tensor:
        """``layer(features[:, nodes])``, computed for one step only where the attributes are fixed."""
        features = self.features[:1] if self.features.stride(0) == 0 else self.features
        return layer(features if nodes is None else features[:, nodes]).expand(self.steps, -1, -1)

    def prepared(self, function: Callable[..., T], *args: Hashable) -> T:
        """``function(self, *args)``, computed once for this graph: the place for an encoder's constants."""
        if (function, args) not in self._prepared:
            self._prepared[function, args] = function(self, *args)
        value: T = self._prepared[function, args]
        return value

    def tensor(self, values: ArrayLike) -> Tensor:
        """A copy on the device, as float32 or int64."""
        array = np.asarray(values)
        return torch.from_numpy(array.astype(np.int64 if array.dtype.kind in "iu" else np.float32)).to(
            self.device
        )

    def sparse(self, matrix: Sparse) -> SparseMatrix:
        return SparseMatrix(matrix, self.device)
