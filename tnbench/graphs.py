"""Sparse operations that many models share."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from tnbench.arrays import Floats, Sparse


def decayed_sum(snapshots: Sequence[Sparse], decay: float = 1.0) -> Sparse:
    """The sum of the snapshots, with the last at full weight and each earlier one `decay` times the next."""
    parts = [snapshot.tocoo() for snapshot in snapshots]
    weights = np.concatenate([part.data * decay**age for age, part in enumerate(parts[::-1])][::-1])
    ends = np.concatenate([part.coords for part in parts], axis=1)
    total = sparse.csr_array((weights, tuple(ends)), shape=snapshots[0].shape)
    total.eliminate_zeros()
    return total


def inverse_degrees(matrix: Sparse, power: float = 1.0) -> Floats:
    """Each row's sum to the power of ``-power``; 0 for an empty row."""
    degrees = np.asarray(matrix.sum(axis=1), dtype=np.float64)
    inverse: Floats = np.power(degrees, -power, out=np.zeros_like(degrees), where=degrees > 0)
    return inverse


def transitions(matrix: Sparse) -> Sparse:
    """``D^-1 A``: the steps of a random walk. Empty rows stay empty."""
    return sparse.diags_array(inverse_degrees(matrix)) @ matrix


def normalised(matrix: Sparse) -> Sparse:
    """``D^-1/2 A D^-1/2`` of a symmetric matrix."""
    scale = sparse.diags_array(inverse_degrees(matrix, 0.5))
    return scale @ matrix @ scale


def standardised(features: Floats) -> Floats:
    """Features of shape (..., nodes, D) with zero mean and unit variance across nodes.

    Each step is scaled by itself, so no step learns of a later one.
    """
    centred = features - features.mean(axis=-2, keepdims=True, dtype=np.float64)
    spread = np.sqrt(np.square(centred).mean(axis=-2, keepdims=True))
    # The floor is relative, so that a constant column's rounding error is not blown up to unit variance.
    floor = 1e-7 * np.abs(features).max(axis=-2, keepdims=True)
    scaled: Floats = np.divide(centred, spread, out=np.zeros_like(centred), where=spread > floor)
    return scaled.astype(np.float32)
